package audit

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"sync"
)

const (
	maxLineBytes = 16 << 20
	blockBytes   = 256 << 10
)

// A hashedLine is a whole line of the log, with its newline.
type hashedLine struct {
	text []byte
	// head is the chain's head after this line. matched is how many bytes of that its sum gives, or 0 if it is wrong.
	head    head
	hasSum  bool
	matched int
}

// A block is a stretch of lines.
type block struct {
	text  []byte
	lines []hashedLine
	// err is why no more follow: io.EOF, or a failure.
	err error
}

// A lineReader reads and hashes a log that may still grow.
type lineReader struct {
	source  *bufio.Reader
	partial []byte
	head    head
}

func newLineReader(source io.Reader) *lineReader {
	return &lineReader{source: bufio.NewReaderSize(source, blockBytes)}
}

// drain visits the whole lines that are there now. An overlong one is cut, and
// so fails its hash. Hashing runs a block ahead of parsing.
func (r *lineReader) drain(visit func(*hashedLine) error) error {
	current, next := &block{}, &block{}
	var ahead sync.WaitGroup
	defer ahead.Wait()
	r.fill(current)
	for {
		if current.err == nil {
			ahead.Go(func() { r.fill(next) })
		}
		for i := range current.lines {
			if err := visit(&current.lines[i]); err != nil {
				return err
			}
		}
		if errors.Is(current.err, io.EOF) {
			return nil
		} else if current.err != nil {
			return fmt.Errorf("cannot read the log: %w", current.err)
		}
		ahead.Wait()
		current, next = next, current
	}
}

func (r *lineReader) fill(b *block) {
	b.text, b.lines = b.text[:0], b.lines[:0]
	for b.err == nil && len(b.text) < blockBytes {
		piece, err := r.source.ReadSlice('\n')
		if len(r.partial) < maxLineBytes {
			r.partial = append(r.partial, piece...)
		}
		if err == nil {
			start := len(b.text)
			b.text = append(b.text, r.partial...)
			r.partial = r.partial[:0]
			b.lines = append(b.lines, r.hash(b.text[start:]))
		} else if !errors.Is(err, bufio.ErrBufferFull) {
			b.err = err
		}
	}
}

func (r *lineReader) hash(text []byte) hashedLine {
	body, digits, hasSum := splitLine(text)
	r.head = r.head.next(body)
	line := hashedLine{text: text, head: r.head, hasSum: hasSum}
	if sum := r.head[:min(len(digits)/2, len(r.head))]; isHexOf(digits, sum) {
		line.matched = len(sum)
	}
	return line
}

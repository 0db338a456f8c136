package client

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Text returns a settings file without the byte order mark that some editors write. It does not
// decode UTF-16, since a rule in a file that the client cannot read is no control.
func Text(content []byte) []byte { return bytes.TrimPrefix(content, []byte("\ufeff")) }

const (
	maxLineBytes = 128 << 20
	bufferBytes  = 256 << 10
)

// EachLine visits the lines of a transcript that are not blank, without their
// ends. A line is only valid during its visit.
func EachLine(source io.Reader, visit func(row int, line []byte)) error {
	// The decoder reads and delivers 4 KiB at a time. A bufio.Scanner would search a long line anew after each.
	decoded := transform.NewReader(bufio.NewReaderSize(source, bufferBytes), unicode.BOMOverride(transform.Nop))
	text := bufio.NewReaderSize(decoded, bufferBytes)
	var line bytes.Buffer
	for row := 1; ; {
		part, err := text.ReadSlice('\n')
		if line.Len()+len(part) > maxLineBytes {
			return fmt.Errorf("line %d is longer than %d MiB", row, maxLineBytes>>20)
		}
		line.Write(part)
		if errors.Is(err, bufio.ErrBufferFull) {
			continue
		}
		if trimmed := bytes.TrimSpace(line.Bytes()); len(trimmed) > 0 {
			visit(row, trimmed)
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		line.Reset()
		row++
	}
}

// A Sniffer stops reading a file that has begun with too many rows in another format.
type Sniffer struct {
	Source io.Reader
	// Recognised says that there has been a row in the right format. Foreign counts the others before it.
	Recognised bool
	Foreign    int
}

func (s *Sniffer) Read(buffer []byte) (int, error) {
	const maxForeign = 32
	if !s.Recognised && s.Foreign >= maxForeign {
		return 0, ErrNotTranscript
	}
	return s.Source.Read(buffer)
}

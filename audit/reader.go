package audit

import (
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

const (
	maxLineBytes = 16 << 20
	followEvery  = 50 * time.Millisecond
)

// A Run is what a log says about itself.
type Run struct {
	Header
	Folder string
	Lines  int
	// Files are the stored files that the log vouches for, relative to Folder.
	Files []string
	// LaterWarnings are those that came after the Header's.
	LaterWarnings []string
	// Leftovers are the temporaries that were still staged at the end.
	Leftovers []Leftover
	// Overflow is nil unless the log reached its cap.
	Overflow *Overflow
	// Scan is nil unless the run got as far as comparing the tree with its start.
	Scan *Scan
	// Live says that the run was still going when the log was read.
	Live bool
	// Seal is the head of the chain. It, Ended and Exit come from the last line.
	Seal  string
	Ended time.Time
	Exit  *int
	// Damage is nil if the evidence is whole, or whole so far for a live run.
	Damage *Damage
}

// A Leftover is a temporary that never reached the tree.
type Leftover struct {
	// Path is relative to the guarded folder. Kept is where its content is,
	// relative to the run's folder, or "" for an empty folder.
	Path, Kept string
}

// Read verifies the run in folder and calls each, if it is not nil, for every
// event in order. Damage is not an error: it is reported in the Run, and the
// events that can still be read are delivered. The run may be live.
func Read(folder string, each func(Event) error) (Run, error) {
	return read(folder, each, func() bool { return false })
}

// Follow is Read, but waits for more until the run ends or ctx is done.
func Follow(ctx context.Context, folder string, each func(Event) error) (Run, error) {
	return read(folder, each, func() bool {
		select {
		case <-ctx.Done():
			return false
		case <-time.After(followEvery):
			return true
		}
	})
}

func read(folder string, each func(Event) error, waitForMore func() bool) (Run, error) {
	file, err := os.Open(filepath.Join(folder, LogName))
	if err != nil {
		return Run{}, fmt.Errorf("cannot read the log: %w", err)
	}
	defer file.Close()
	dir, err := os.Open(folder)
	if err != nil {
		dir = file
	}
	defer dir.Close()
	p, lines := newParser(each), newLineReader(file)
	for {
		// Asked before reading: if the run is over by now, what follows is all there is.
		live := isLocked(file) || isLocked(dir)
		if err := lines.drain(p.line); err != nil {
			return Run{}, err
		}
		if !live || !waitForMore() {
			if err := p.end(live, len(lines.partial) > 0); err != nil {
				return Run{}, err
			}
			break
		}
	}
	p.run.Folder = folder
	for _, name := range p.run.Files {
		if p.run.Damage == nil {
			p.run.Damage = checkFile(folder, name, p.digests[name])
		}
	}
	return p.run, nil
}

func isLocked(file *os.File) bool {
	err := flock(file, unix.LOCK_SH|unix.LOCK_NB)
	if err == nil {
		_ = flock(file, unix.LOCK_UN) // closing the file releases it too
	}
	return errors.Is(err, unix.EWOULDBLOCK)
}

func checkFile(folder, name, digest string) *Damage {
	hash := sha256.New()
	file, err := os.OpenInRoot(folder, name)
	if err == nil {
		defer file.Close()
		_, err = io.Copy(hash, file)
	}
	switch {
	case err != nil:
		return &Damage{File: name, Problem: "the log lists this file, but it is missing or unreadable"}
	case hex.EncodeToString(hash.Sum(nil)) != digest:
		return &Damage{File: name, Problem: "does not match its hash in the log; the file was changed"}
	}
	return nil
}

// idOf returns the id on the first line of folder's log.
func idOf(folder string) (id string, known bool) {
	file, err := os.Open(filepath.Join(folder, LogName))
	if err != nil {
		return "", false
	}
	defer file.Close()
	var first record
	err = json.NewDecoder(io.LimitReader(file, maxLineBytes)).Decode(&first)
	return first.Run, err == nil && first.Run != ""
}

// A lineReader reads a file that may still grow.
type lineReader struct {
	source  *bufio.Reader
	partial []byte
}

func newLineReader(source io.Reader) *lineReader {
	return &lineReader{source: bufio.NewReaderSize(source, 256<<10)}
}

// drain visits the whole lines that are there now. An overlong one is cut, and
// so fails its hash.
func (r *lineReader) drain(visit func([]byte) error) error {
	for {
		piece, err := r.source.ReadSlice('\n')
		if len(r.partial) < maxLineBytes {
			r.partial = append(r.partial, piece...)
		}
		switch {
		case err == nil:
			if err := visit(r.partial); err != nil {
				return err
			}
			r.partial = r.partial[:0]
		case errors.Is(err, io.EOF):
			return nil
		case !errors.Is(err, bufio.ErrBufferFull):
			return fmt.Errorf("cannot read the log: %w", err)
		}
	}
}

package custody

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"os"
	"path"
	"slices"
	"time"

	"github.com/roguard/roguard/internal/lib/realfs"
)

const (
	maxSources = 4
	maxBreaks  = 64
	tailBytes  = 4 << 10
)

// A transcript is a file of a client's, and its copy. That has each row that the file ever had, in the order in
// which they came.
type transcript struct {
	// number is its place among the Keeper's. main is the transcript of its conversation's main agent.
	number int
	main   *transcript
	place  place
	// name is the one to store it under, and path where it is now.
	name, path string
	since      time.Time
	store      *store

	// sources are the files that have had its name, the latest last. A client may go on writing to a replaced one.
	sources []*source
	copy    *os.File
	// isNamed says that the gate has shown the run writing it, so that the copy may have a name.
	isNamed bool
	rows    int
	// failure is why no more is copied.
	failure error

	// breaks are the first times that the file did other than grow. From the first on, known has the copy's rows,
	// so that none is taken twice.
	breaks []moment
	known  rowSet
	// isMissing says that the last look found no regular file of its name.
	isMissing bool

	// These are what the gate has shown. intrusions are the changes by others than the file's writer, and forged the
	// rows that came of them. rewrites are the changes but for appends by a writer that is no client.
	intrusions, rewrites []uint64
	forged               []span
	// isTidied says that the client itself has changed more than the file's end.
	isTidied bool

	account *account
}

// A moment is a time, and how many rows the copy had by then.
type moment struct {
	at   time.Time
	rows int
}

// A span is the rows of a copy from one number up to another, counted from 0.
type span struct{ from, to int }

// A source is an open file, and how far it has been read.
type source struct {
	*os.File
	offset int64
	// tail is what it had just before offset.
	tail []byte
	// info is from the last read.
	info os.FileInfo
}

func (t *transcript) begin() (err error) {
	if err := t.reopen(); err != nil {
		return err
	}
	if t.copy, err = t.store.unnamed(); err != nil {
		t.close()
		return err
	}
	t.follow()
	return nil
}

func (t *transcript) close() {
	for _, s := range t.sources {
		_ = s.Close() // It was only read.
	}
	_ = t.copy.Close() // It is no longer needed.
}

func (t *transcript) hasRows() bool { return t != nil && t.rows > 0 }

func (t *transcript) isIntact() bool { return t.breaks == nil && !t.isGone() }

// loggedPath is path as the gate knows it.
func (t *transcript) loggedPath() string { return t.place.logged(t.path) }

func (t *transcript) nameCopy() {
	if t.isNamed {
		return
	}
	t.isNamed = true
	// Without a name, the copy still serves a run that ends in order.
	if named, err := t.store.named(path.Base(t.name), t.copy); err == nil {
		_ = t.copy.Close() // It has been read back.
		t.copy = named
	}
}

func (t *transcript) open() (*os.File, error) { return openBelow(t.place.folder(), t.path, t.since) }

func (t *transcript) reopen() error {
	file, err := t.open()
	if err != nil {
		return err
	}
	if len(t.sources) == maxSources {
		// The first is the one that the client may still have open.
		_ = t.sources[1].Close() // It was only read.
		t.sources = slices.Delete(t.sources, 1, 2)
	}
	t.sources = append(t.sources, &source{File: file})
	return nil
}

// follow copies the new rows. A line without its end is left for later.
func (t *transcript) follow() { t.take(false) }

// drain is follow for when no more of a line will come.
func (t *transcript) drain() { t.take(true) }

func (t *transcript) take(isAll bool) {
	// This comes first, so that the old file is read after its replacement.
	now, err := os.Lstat(t.path)
	for _, s := range t.sources {
		t.read(s, isAll)
	}
	isSame := func(s *source) bool { return s.info != nil && os.SameFile(s.info, now) }
	switch {
	case t.failure != nil:
	case err == nil && slices.ContainsFunc(t.sources, isSame):
		t.isMissing = false
	case t.reopen() == nil:
		t.noteBreak()
		t.read(t.sources[len(t.sources)-1], isAll)
	case !t.isMissing:
		t.isMissing = true
		t.noteBreak()
	}
}

func (t *transcript) noteBreak() {
	if len(t.breaks) < maxBreaks {
		t.breaks = append(t.breaks, moment{t.sources[len(t.sources)-1].changedAt(), t.rows})
	}
	if t.known == nil {
		var err error
		t.known, err = rowsOf(whole(t.copy))
		t.failure = cmp.Or(t.failure, err)
	}
}

var errRewritten = errors.New("the file no longer has what was read")

func (t *transcript) read(s *source, isAll bool) {
	before := s.info
	info, err := s.Stat()
	if t.failure = cmp.Or(t.failure, err); t.failure != nil {
		return
	}
	s.info = info
	if before != nil && before.Size() == info.Size() {
		if !before.ModTime().Equal(info.ModTime()) {
			t.noteBreak()
		} else if !isAll || s.offset == info.Size() {
			return
		}
	}
	err = t.readOn(s, isAll)
	if errors.Is(err, errRewritten) {
		t.noteBreak()
		s.rewind()
		err = t.readOn(s, isAll)
	}
	t.failure = cmp.Or(t.failure, err)
}

// changedAt is nearer to the time of a break than the time at which that is noticed.
func (s *source) changedAt() time.Time {
	stat, err := realfs.File(s.Fd()).Stat()
	if err != nil {
		return time.Now()
	}
	return time.Unix(stat.Ctim.Unix())
}

func (s *source) rewind() { s.offset, s.tail = 0, nil }

func (t *transcript) readOn(s *source, isAll bool) error {
	if s.info.Size() > maxBytes {
		return errFull
	}
	start := s.offset - int64(len(s.tail))
	rest := io.NewSectionReader(s, start, max(s.info.Size()-start, 0))
	// One read gets the tail and what follows it, so that no rewrite comes between the two.
	head := make([]byte, min(rest.Size(), 16*tailBytes))
	n, _ := io.ReadFull(rest, head) // A failure makes it look rewritten, and shows again then.
	head, isSame := bytes.CutPrefix(head[:n], s.tail)
	if !isSame {
		return errRewritten
	}
	return eachRow(io.MultiReader(bytes.NewReader(head), rest), func(row []byte, size int64) error {
		if !isWhole(row) && !isAll {
			return nil
		}
		s.offset += size
		s.tail = append(s.tail[:0], row[max(len(row)-tailBytes, 0):]...)
		if len(row) == maxRowBytes {
			s.tail = nil
		}
		return t.add(row)
	})
}

func (t *transcript) add(row []byte) error {
	if t.known != nil {
		if t.known.has(row) {
			return nil
		}
		t.known.add(row)
	}
	if !isWhole(row) {
		row = append(row, '\n')
	}
	if int64(len(row)) > t.store.room {
		return errFull
	}
	t.store.room -= int64(len(row))
	t.rows++
	_, err := t.copy.Write(row)
	return err
}

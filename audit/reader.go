package audit

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

const followEvery = 50 * time.Millisecond

// A Run is what a log says about itself.
type Run struct {
	Header
	Folder string
	// Version is that of the log's format.
	Version int
	Lines   int
	// Files are the stored files that the log vouches for, relative to Folder.
	Files []string
	// LaterWarnings are those that came after the Header's.
	LaterWarnings []string
	// AddedRules came into force after the Header's, in this order.
	AddedRules []AddedRule
	// Leftovers are the temporaries that were still staged at the end.
	Leftovers []Leftover
	// Checks are in the order of their end.
	Checks []Check
	// Terminated are the processes that were left running, in the order of their end.
	Terminated []Termination
	// Exits are those of the test runners, linters, builds and tasks, in their order.
	Exits []Exit
	// Caches is empty until the command has ended.
	Caches Caches
	// Overflow is nil unless the log reached its cap.
	Overflow *Overflow
	// Scan is nil unless the run got as far as comparing the tree with its start.
	Scan *Scan
	// Live says that the run was still going when the log was read.
	Live bool
	// Seal is the head of the chain. It, Ended, Exit and Ending come from the last line.
	Seal   string
	Ended  time.Time
	Exit   *int
	Ending Ending
	// Damage is nil if the evidence is whole, or whole so far for a live run.
	Damage *Damage

	// checked has the Files that were found to be whole.
	checked digests
}

// digests has the SHA-256 of stored files, by name.
type digests map[string]string

// A Leftover is a temporary that never reached the tree.
type Leftover struct {
	// Path is named as Root describes. Kept is where its content is,
	// relative to the run's folder, or "" for an empty folder.
	Path string `json:"left,omitempty"`
	Kept string `json:"kept,omitempty"`
}

// Read verifies the run in folder and calls each, if it is not nil, for every
// event in order. Damage is not an error: it is reported in the Run, and the
// events that can still be read are delivered. The run may be live.
func Read(folder string, each func(Event) error) (Run, error) {
	return Run{Folder: folder}.Events(each)
}

// Events is Read for a run that has been read before. It verifies the whole log
// again, which may have grown or changed, but not the stored files that r found
// whole, as long as the log still gives them the same hash.
func (r Run) Events(each func(Event) error) (Run, error) {
	return r.read(newParser(each), nil)
}

// Follow is Read, but waits for more until the run ends or ctx is done.
func Follow(ctx context.Context, folder string, each func(Event) error) (Run, error) {
	return Run{Folder: folder}.read(newParser(each), func() bool { return pause(ctx) })
}

// pause gives a log time to grow, and reports whether to go on following it.
func pause(ctx context.Context) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(followEvery):
		return true
	}
}

// read stops at the log's present end if waitForMore is nil.
func (r Run) read(p *parser, waitForMore func() bool) (Run, error) {
	file, err := os.Open(filepath.Join(r.Folder, LogName))
	if err != nil {
		return Run{}, fmt.Errorf("cannot read the log: %w", err)
	}
	defer file.Close()
	dir, err := os.Open(r.Folder)
	if err != nil {
		dir = file
	}
	defer dir.Close()
	lines := newLineReader(file)
	var live bool
	for more := true; more; {
		// This is asked before reading: if the run is over by now, what follows is all there is.
		live = isLocked(file) || isLocked(dir)
		last := !live || waitForMore == nil
		if last {
			p.queue.late = sync.OnceValues(func() (results, error) { return lateResults(file) })
		}
		if err := lines.drain(p.line); err != nil {
			return Run{}, err
		}
		more = !last && waitForMore()
	}
	if err := p.end(live, len(lines.partial) > 0); err != nil {
		return Run{}, err
	}
	p.run.Folder = r.Folder
	p.run.checkFiles(p.digests, r.checked)
	return p.run, nil
}

func (r *Run) checkFiles(logged, checkedBefore digests) {
	r.checked = digests{}
	for _, name := range r.Files {
		if digest, known := checkedBefore[name]; r.Damage == nil && (!known || digest != logged[name]) {
			r.Damage = checkFile(r.Folder, name, logged[name])
		}
		if r.Damage == nil {
			r.checked[name] = logged[name]
		}
	}
}

func isLocked(file *os.File) bool {
	err := flock(file, unix.LOCK_SH|unix.LOCK_NB)
	if err == nil {
		_ = flock(file, unix.LOCK_UN) // Closing the file releases it too.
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

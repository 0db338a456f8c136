package scan

import (
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/realfs"
)

// This file lets the first scan of a large tree finish beside the command. No change passes the gate until it has,
// so whatever it finds with a ctime after the start was changed from outside, though it cannot tell from what.

// headStart is how many names are noted before Start returns. It is a count and not a time, so that a small tree gets
// the same account on a busy machine.
const headStart = 4000

// datesChanges reports whether each change there, a rename too, gets a fine ctime from this machine's clock.
// It also takes folders to keep their inode numbers, as those of an overlay do not.
func datesChanges(root realfs.File, stat *realfs.Stat) bool {
	const ext4, xfs, btrfs, tmpfs, f2fs = 0xef53, 0x58465342, 0x9123683e, 0x01021994, 0xf2f52010
	return stat.Ctim.Nsec != 0 && slices.Contains([]uint32{ext4, xfs, btrfs, tmpfs, f2fs}, filesystemOf(root))
}

// A place is a folder that is yet to be noted, as the one above it was found to have it.
type place struct {
	path string
	entry
}

func placesIn(dir string, entries []entry) (below []place) {
	for _, e := range entries {
		if e.inside != nil && !e.isOpaque() {
			below = append(below, place{join(dir, e.name), e})
		}
	}
	return below
}

// noteTop notes the folders nearest to the root, up to most names. It returns the scan of the rest, which may be none.
func (t *Tracker) noteTop(most int) *lateScan {
	rest := &lateScan{walker: t.newWalker(), tracker: t, began: time.Now()}
	rest.since = rest.began.UnixNano()
	rest.todo = []place{{".", *t.top.get(".")}}
	s := snapshot{walker: t.newWalker()}
	for ; len(rest.todo) > 0; rest.todo = rest.todo[1:] {
		at := rest.todo[0]
		entries, err := s.readAtMost(at.path, most)
		if errors.Is(err, errTooMany) {
			s.settle(rest.since)
			break
		}
		most -= len(entries)
		// This puts .git early, whose index an editor may refresh at any moment.
		slices.SortFunc(entries, func(a, b entry) int { return strings.Compare(a.name, b.name) })
		rest.todo = append(rest.todo, placesIn(at.path, entries)...)
		s.keep(at.inside, entries, err)
	}
	s.wait()
	return rest
}

// A lateScan notes folders that may have changed since the start.
type lateScan struct {
	*walker
	tracker *Tracker
	todo    []place
	// began is the walker's since, by the clock that is never set.
	began time.Time
}

// spareHalf leaves half of the CPUs to the command, until hurry is called.
func (s *lateScan) spareHalf() (hurry func()) {
	idle := cap(s.spare) - max(cap(s.spare)/2-1, 0) // run's own goroutine is a worker too.
	for range idle {
		s.spare <- struct{}{}
	}
	return sync.OnceFunc(func() {
		for range idle {
			<-s.spare
		}
	})
}

func (s *lateScan) run() {
	defer close(s.tracker.noted)
	s.noteAll(s.todo)
	s.running.Wait()
	// While the clock was behind, a change may have got a ctime from before the start.
	if setBack := time.Since(s.began) - time.Duration(time.Now().UnixNano()-s.since); setBack > tick {
		s.doubt(".")
	}
}

func (s *lateScan) noteAll(places []place) {
	for _, at := range places {
		s.start(func() { s.note(at) })
	}
}

func (s *lateScan) note(at place) {
	entries, isAsAtStart, err := s.readLate(at)
	if !isAsAtStart {
		s.doubt(at.path)
	}
	below := placesIn(at.path, entries)
	at.inside.fill(entries, err)
	s.noteAll(below)
}

// readLate also tells whether the folder has its names from the start, or else could not be read then either.
func (s *lateScan) readLate(at place) (entries []entry, isAsAtStart bool, err error) {
	isAsAtStart = at.state.content == 0 // See markIfChanged.
	in, err := s.tree.OpenFolder(at.path)
	if err != nil {
		return nil, isAsAtStart && !realfs.IsGone(err), err
	}
	defer in.Close()
	entries, err = s.describe(at.path, in, noLimit)
	// This comes last, so that it covers the listing. The path may lead elsewhere, if a folder above has been moved.
	stat, statErr := in.Stat()
	isSame := statErr == nil && identityOf(&stat) == at.id
	return entries, isAsAtStart && isSame && !s.isChanged(&stat), err
}

func (s *lateScan) doubt(dir string) {
	s.tracker.mu.Lock()
	defer s.tracker.mu.Unlock()
	s.tracker.noteEarlyLocked(finding{path: dir, difference: audit.Unknown, fileType: unix.S_IFDIR})
}

// isChanged is false for a ctime from the future, which no change of just now has.
func (w *walker) isChanged(stat *realfs.Stat) bool {
	ctime := stat.Ctim.Nano()
	return w.since != 0 && ctime > w.since && ctime <= time.Now().UnixNano()
}

// markIfChanged stands in for a state that is lost with one that the file does not have. From then on the tracker
// takes it for changed from outside, just as if it had seen that happen.
func (w *walker) markIfChanged(e entry, stat *realfs.Stat) entry {
	if w.isChanged(stat) {
		e.state.content = ^e.state.content
	}
	return e
}

// Noted returns a channel that is closed once the first scan is over. A change waits for that in any case, so this is
// for a caller who may have to give up.
func (t *Tracker) Noted() <-chan struct{} {
	t.hurry()
	return t.noted
}

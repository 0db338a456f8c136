// Package scan finds what changed in the real tree without passing the gate. A
// Tracker notes the state of every name at the start, follows each change that
// the gate lets through, and at the end holds the tree against what it expects.
package scan

import (
	"sync"
	"time"

	"github.com/roguard/roguard/internal/lib/realfs"
	"github.com/roguard/roguard/policy"
)

// A Tracker is what a tree should look like. It is safe for concurrent use.
type Tracker struct {
	// Immutable.
	rules      *policy.Scope
	tree       *realfs.Tree
	rootStat   realfs.Stat
	keepsInode bool
	streams    []identity
	// isWhole is false for a root without a scan, of which it knows only what requests were about.
	isWhole bool
	// isDated says that the first scan may finish beside the command.
	isDated bool
	// noted is closed once that scan is over. Until then the folders beneath top are its alone.
	noted chan struct{}
	hurry func()

	// mu guards the rest. A request never holds it across I/O: see statLocked.
	mu sync.Mutex
	// clock counts the changes to files that have ended.
	clock uint64
	// top holds one name, ".".
	top folder
	// files overrides the entries' states. It goes by identity, because a change
	// shows under all of a file's names, and a descriptor has none.
	files map[identity]*file
	// busy counts the changes under way for each path.
	busy map[string]int
	// early has what was noticed just before a change through the gate covered it up.
	early map[string]finding
	// edited has the files whose content was found to have come from outside, until TakeEdited is asked.
	edited map[identity]bool
	// received has the paths to which such a file was moved, and differing those that the last Compare found.
	received, differing map[string]bool
}

// Start notes the state of the guarded folder. Call it before anything is mounted
// there. The content of streams, if they are in the tree, is free to change.
// In a large tree it goes on in the background, yet no change that follows its return is missed.
func Start(rules *policy.Scope, streams ...realfs.File) (*Tracker, error) {
	t, err := open(rules, streams)
	switch {
	case err != nil:
		return nil, err
	case !t.isWhole:
		t.top.get(".").inside.isPartial = true
	case !t.isDated:
		s := snapshot{walker: t.newWalker()}
		s.note(".", t.top.get(".").inside)
		s.wait()
	default:
		if rest := t.noteTop(headStart); len(rest.todo) > 0 {
			t.hurry = rest.spareHalf()
			go rest.run()
			return t, nil
		}
	}
	close(t.noted)
	return t, nil
}

func open(rules *policy.Scope, streams []realfs.File) (*Tracker, error) {
	tree, err := realfs.Open(rules.Now().Dir())
	if err != nil {
		return nil, err
	}
	t := &Tracker{
		rules: rules, tree: tree, isWhole: rules.Now().Root().Scanned, noted: make(chan struct{}), hurry: func() {},
		files: map[identity]*file{}, busy: map[string]int{},
		early: map[string]finding{}, edited: map[identity]bool{}, received: map[string]bool{},
	}
	for _, stream := range streams {
		if stat, err := stream.Stat(); err == nil {
			t.streams = append(t.streams, identityOf(&stat))
		}
	}
	root, err := tree.Pin(".")
	if err == nil {
		t.keepsInode = keepsInodes(root)
		t.rootStat, err = root.Stat()
		t.isDated = datesChanges(root, &t.rootStat)
		root.Close()
	}
	if err != nil {
		tree.Close()
		return nil, err
	}
	t.top.list([]entry{entryOf(".", &t.rootStat)})
	return t, nil
}

// Close releases the tree.
func (t *Tracker) Close() {
	<-t.Noted()
	t.tree.Close()
}

// IsWhole is false for a root without a scan. Compare then finds only what befell the paths that the run changed.
func (t *Tracker) IsWhole() bool { return t.isWhole }

// A snapshot is a walk whose findings are to be compared with later ones.
type snapshot struct {
	*walker
	mu sync.Mutex
	// settled is when a further change to any file would give it another ctime. Guarded by mu.
	settled time.Time
}

func (s *snapshot) note(dir string, f *folder) {
	entries, err := s.read(dir)
	for _, below := range placesIn(dir, entries) {
		s.start(func() { s.note(below.path, below.inside) })
	}
	s.keep(f, entries, err)
}

func (s *snapshot) keep(f *folder, entries []entry, err error) {
	for _, e := range entries {
		s.settle(e.state.ctime)
	}
	f.fill(entries, err)
}

func (s *snapshot) settle(ctime int64) {
	now := time.Now()
	if settled := settledAt(ctime, now); settled.After(now) {
		s.mu.Lock()
		defer s.mu.Unlock()
		if settled.After(s.settled) {
			s.settled = settled
		}
	}
}

func (s *snapshot) wait() {
	s.running.Wait()
	time.Sleep(time.Until(s.settled))
}

// tick allows for the kernel's clock, which moves in ticks of up to 10 ms.
const tick = 15 * time.Millisecond

// settledAt also allows for filesystems that keep whole seconds. A ctime from the future is another machine's.
func settledAt(ctime int64, now time.Time) time.Time {
	changed := time.Unix(0, ctime)
	switch {
	case changed.After(now):
		return time.Time{}
	case changed.Nanosecond() == 0:
		return changed.Add(time.Second + tick)
	}
	return changed.Add(tick)
}

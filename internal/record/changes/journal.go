package changes

import (
	"errors"
	"math"
	"sync"
	"syscall"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/realfs"
	"github.com/roguard/roguard/policy"
)

// AtEnd is the offset of a change that overwrites none of a file's content.
const AtEnd = math.MaxInt64

// A Journal saves what a run is about to change. The log keeps its own errors, so the journal passes over those.
//
// It is safe for concurrent use, as long as the caller keeps apart the changes to one path, and those to a folder's
// name from those beneath it. A change then waits only for another that is saving the same file.
type Journal struct {
	// Immutable.
	root        audit.Root
	rules       *policy.Policy
	isGenerated func(path string) bool
	tracker     Tracker
	log         audit.RootWriter
	tree        *realfs.Tree
	store       *Store
	secrets     *secrets

	// Each has its own lock.
	index
	saving     fileLocks
	checkedOut checkedOut
	// refused has each errno that a Refusal has had.
	refused sync.Map
}

// A Tracker tells a Journal what has changed without passing the gate.
type Tracker interface {
	// Expect has it follow a path that no request is about.
	Expect(name string)
	// TakeEdited tells, once, that a file which a request is about has been written from outside.
	TakeEdited(*realfs.Stat) bool
	// ChangedOutside is asked at the end of the run.
	ChangedOutside(name string) bool
}

// Start opens one root. Call it before anything is mounted there.
func Start(scope *policy.Scope, log audit.RootWriter, store *Store, tracker Tracker) (*Journal, error) {
	rules := scope.Now() // The journal asks only what a rule that is added later cannot alter.
	tree, err := realfs.Open(rules.Dir())
	if err != nil {
		return nil, err
	}
	return &Journal{
		root: rules.Root(), rules: rules, isGenerated: rules.Generated(), tracker: tracker,
		log: log, tree: tree, store: store, secrets: newSecrets(rules, tree),
		index: newIndex(rules.Disposable()), saving: fileLocks{held: map[realfs.ID]chan struct{}{}},
		checkedOut: checkedOut{names: map[string]bool{}},
	}, nil
}

// Close releases the root.
func (j *Journal) Close() { j.tree.Close() }

// Stat describes a file as if the run's folder had no link to it.
func (j *Journal) Stat(file realfs.File) (realfs.Stat, error) { return j.store.stat(file) }

// An Edit is what a request does to a file that it holds.
type Edit struct {
	File realfs.File
	// Offset is the first that it overwrites or cuts off, or AtEnd.
	Offset int64
}

// Before saves and logs what e is about to change. edit is nil unless e is about a file rather than about names.
// Call it before e is recorded, which puts it all in the log's file, and then tell the Change how e ended.
// The error is a *Refusal, or EINTR if interrupt, which may be nil, has ended a long save or a wait for one.
func (j *Journal) Before(interrupt realfs.Interrupt, e *audit.Event, edit *Edit) (*Change, error) {
	c := &Change{journal: j, interrupt: interrupt, event: e, current: e.Path}
	j.keepCheckedOut(e)
	err := c.begin(edit)
	if err == nil {
		return c, nil
	}
	c.End(false)
	if errors.Is(err, syscall.EINTR) {
		return nil, syscall.EINTR
	}
	return nil, j.refuse(c.current, err)
}

// fileLocks has a lock for each file, which is held while the file is noted or saved. Nobody holds two.
type fileLocks struct {
	mu sync.Mutex
	// held has a channel to close at unlock, or nil if nobody waits. Guarded by mu.
	held map[realfs.ID]chan struct{}
}

// lock fails with EINTR if interrupt, which may be nil, is done first.
func (l *fileLocks) lock(interrupt realfs.Interrupt, file realfs.ID) error {
	for {
		unlocked := l.try(file)
		if unlocked == nil {
			return nil
		}
		var done <-chan struct{}
		if interrupt != nil {
			done = interrupt.Done()
		}
		select {
		case <-unlocked:
		case <-done:
			return syscall.EINTR
		}
	}
}

// try returns nil if it has got the lock.
func (l *fileLocks) try(file realfs.ID) (unlocked chan struct{}) {
	l.mu.Lock()
	defer l.mu.Unlock()
	unlocked, isHeld := l.held[file]
	if isHeld && unlocked == nil {
		unlocked = make(chan struct{})
	}
	l.held[file] = unlocked
	return unlocked
}

func (l *fileLocks) unlock(file realfs.ID) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if unlocked := l.held[file]; unlocked != nil {
		close(unlocked)
	}
	delete(l.held, file)
}

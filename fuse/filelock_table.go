package fuse

import (
	"errors"
	"maps"
	"slices"
	"sync"
	"syscall"

	"github.com/roguard/roguard/internal/lib/realfs"
)

// A lockTable settles locks among the mount's users, and has the real files locked on their behalf.
type lockTable struct {
	// Immutable.
	nodes *nodeTable
	// ended is closed once no lock will be granted any more.
	ended <-chan struct{}

	mu   sync.Mutex // guards the rest
	sets map[lockKey]*lockSet
	// waits has the requests for record locks that are waiting.
	waits []*lockWait
}

// Locks belong to a file, whichever of its names they were taken by.
type lockKey struct {
	file realfs.ID
	kind lockKind
}

// A lockSet lasts for as long as its file has a lock of its kind, or a request about one.
type lockSet struct {
	// Immutable.
	table *lockTable
	kind  lockKind

	// Guarded by lockTable.mu.
	file     realfs.ID
	requests int

	// mu guards the rest. To change held takes lockTable.mu too, so that either will do to read it.
	mu   sync.Mutex
	held lockList
	real realLock
	// changed is closed when held changes. It is nil if nobody waits.
	changed chan struct{}
	// seen has the content that the kernel's cache was last made true to, since the file was last unlocked.
	seen map[*node]version
	// descriptors is for the owners that may close the file without a FLUSH.
	descriptors map[lockOwner]*descriptorList
	isPolled    bool

	// refreshing is held while the cache is made true, so that no lock is granted before it is.
	refreshing sync.Mutex
}

type lockWait struct {
	set  *lockSet
	want fileLock
}

func (s *lockSet) with(use func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	use()
}

// find returns nil unless someone in the mount has, or wants, a lock of that kind on n's file.
func (t *lockTable) find(n *node, kind lockKind) *lockSet {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.sets) == 0 {
		return nil
	}
	return t.sets[lockKey{t.nodes.fileOf(n), kind}]
}

// enter returns the set for a request about n's file, which must leave it.
func (t *lockTable) enter(n *node, kind lockKind) *lockSet {
	t.mu.Lock()
	defer t.mu.Unlock()
	key := lockKey{t.nodes.fileOf(n), kind}
	s := t.sets[key]
	if s == nil {
		s = &lockSet{table: t, kind: kind, file: key.file, real: realLock{kind: kind, file: -1}}
		t.sets[key] = s
	}
	s.requests++
	return s
}

func (s *lockSet) leave() {
	s.table.mu.Lock()
	s.requests--
	s.table.mu.Unlock()
	s.with(s.pruneLocked)
}

// A lockRefusal says that a lock is in the way.
type lockRefusal struct {
	// isInside says that it is held in the mount.
	isInside bool
	// changed is closed at the next change to the mount's own locks on the file.
	changed <-chan struct{}
}

func (*lockRefusal) Error() string { return syscall.EAGAIN.Error() }
func (*lockRefusal) Unwrap() error { return syscall.EAGAIN }

// try takes, changes or gives up a lock without waiting.
func (s *lockSet) try(want fileLock) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if isClosed(s.table.ended) {
		return errStopped
	}
	defer s.pruneLocked()
	if s.kind == flockLock && want.mode == writeLocked {
		// As on the disk, the shared lock goes first, or two who convert theirs would wait for each other.
		s.dropLocked(func(l fileLock) bool { return l.owner == want.owner && l.mode == readLocked })
	}
	_, isInside := s.held.conflict(want)
	if !isInside {
		if err := s.grantLocked(want); !errors.Is(err, syscall.EAGAIN) {
			return err
		}
	}
	if s.changed == nil {
		s.changed = make(chan struct{})
	}
	return &lockRefusal{isInside: isInside, changed: s.changed}
}

func (s *lockSet) grantLocked(want fileLock) error {
	if want.mode == unlocked {
		return s.setLocked(s.held.with(want))
	}
	want.via.hasLocked.Store(true)
	before := s.held
	want.insideOnly = s.canExcludeLocked(want)
	if err := s.real.prepare(want.via.file, want.realMode(), s.held); err != nil {
		return err
	}
	if err := s.setLocked(before.with(want)); err != nil {
		return err
	}
	// Until it was locked, someone outside could still change the database's journal mode.
	if want.insideOnly || !s.canExcludeLocked(want) {
		return nil
	}
	want.insideOnly = true
	err := s.setLocked(before.with(want))
	if err != nil {
		_ = s.setLocked(before) // Giving a lock up does not fail.
	}
	return err
}

// canExcludeLocked reports whether want must keep those outside away, and has got the means to.
// A user who may not write the file has none, and cannot commit to it either.
func (s *lockSet) canExcludeLocked(want fileLock) bool {
	return s.kind == recordLock && sharesWALIndex(want) &&
		s.real.prepare(want.via.file, writeLocked, s.held) == nil
}

func (s *lockSet) setLocked(next lockList) error {
	if err := s.real.change(s.held, next); err != nil {
		return err
	}
	s.table.mu.Lock()
	s.held = next
	s.table.mu.Unlock()
	if s.changed != nil {
		close(s.changed)
		s.changed = nil
	}
	return nil
}

func (s *lockSet) dropLocked(drops func(fileLock) bool) {
	if slices.ContainsFunc(s.held, drops) {
		_ = s.setLocked(s.held.without(drops)) // Giving a lock up does not fail.
	}
}

func (s *lockSet) pruneLocked() {
	if len(s.held) > 0 {
		return
	}
	s.real.close()
	s.seen = nil
	s.descriptors = nil
	t := s.table
	t.mu.Lock()
	defer t.mu.Unlock()
	if key := (lockKey{s.file, s.kind}); s.requests == 0 && t.sets[key] == s {
		delete(t.sets, key)
	}
}

// conflict returns a record lock that stands in want's way, or else one that is unlocked.
func (s *lockSet) conflict(want fileLock) (held fileLock, isInside bool, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	held, isInside = s.held.conflict(want)
	if !isInside {
		held, err = s.real.conflict(want)
	}
	return held, isInside, err
}

// drop gives up some of the locks of one kind on h's file.
func (t *lockTable) drop(h *handle, kind lockKind, drops func(fileLock) bool) {
	if s := t.find(h.node, kind); s != nil {
		s.drop(drops)
	}
}

func (s *lockSet) drop(drops func(fileLock) bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.dropLocked(drops)
	s.pruneLocked()
}

// dropAll is for when ended has been closed.
func (t *lockTable) dropAll() {
	t.mu.Lock()
	sets := slices.Collect(maps.Values(t.sets))
	t.mu.Unlock()
	for _, s := range sets {
		s.drop(func(fileLock) bool { return true })
	}
}

// beginWait notes that w waits, and reports whether that is for its own owner, by way of others.
// Either way endWait is due.
func (t *lockTable) beginWait(w *lockWait) (deadlocks bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if w.set.kind != recordLock {
		return false
	}
	t.waits = append(t.waits, w)
	next := w
	for range t.waits {
		held, isInside := next.set.held.conflict(next.want)
		at := slices.IndexFunc(t.waits, func(other *lockWait) bool { return other.want.owner == held.owner })
		if !isInside || at < 0 {
			return false
		}
		if held.owner == w.want.owner {
			t.waits = t.waits[:len(t.waits)-1] // Only one of those in the circle is to give up.
			return true
		}
		next = t.waits[at]
	}
	return false
}

func (t *lockTable) endWait(w *lockWait) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.waits = slices.DeleteFunc(t.waits, func(other *lockWait) bool { return other == w })
}

// follow hands the locks on a node's file to its copy. swap must make the node stand for the copy.
// No lock on the file is taken or given up meanwhile.
func (t *lockTable) follow(made copied, swap func()) {
	if made.file < 0 {
		swap() // A node that is not open has no locks.
		return
	}
	sets := [...]*lockSet{t.enter(made.of, recordLock), t.enter(made.of, flockLock)}
	for _, s := range sets {
		defer s.leave()
		s.mu.Lock()
		defer s.mu.Unlock()
		s.real.close()
		if len(s.held) > 0 {
			// If someone outside has locked the copy already, the locks still hold among the mount's users.
			_ = s.real.prepare(made.file, unlocked, s.held)
		}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	swap()
	for _, s := range sets {
		if s.requests > 1 || len(s.held) > 0 {
			delete(t.sets, lockKey{s.file, s.kind})
			s.file = made.id
			t.sets[lockKey{s.file, s.kind}] = s
		}
	}
}

package fuse

import (
	"slices"
	"sync"
	"syscall"

	"github.com/roguard/roguard/internal/lib/realfs"
)

// A lockTable settles locks among the mount's users, and has the real files locked on their behalf.
// Nothing waits while it holds mu, which comes before nodeTable.mu.
type lockTable struct {
	// Immutable.
	nodes *nodeTable
	// ended is closed once no lock will be granted any more.
	ended chan struct{}
	end   func()

	mu   sync.Mutex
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
	// Guarded by lockTable.mu.
	key      lockKey
	held     lockList
	real     realLock
	requests int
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

func newLockTable(nodes *nodeTable) *lockTable {
	t := &lockTable{nodes: nodes, ended: make(chan struct{}), sets: map[lockKey]*lockSet{}}
	t.end = sync.OnceFunc(func() { close(t.ended) })
	return t
}

func (t *lockTable) with(use func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	use()
}

func (t *lockTable) hasEnded() bool {
	select {
	case <-t.ended:
		return true
	default:
		return false
	}
}

func (t *lockTable) keyLocked(h *handle, kind lockKind) lockKey {
	key := lockKey{kind: kind}
	t.nodes.with(func() { key.file = h.node.file })
	return key
}

// enter returns the set for a request through h, which must leave it.
func (t *lockTable) enter(h *handle, kind lockKind) *lockSet {
	t.mu.Lock()
	defer t.mu.Unlock()
	key := t.keyLocked(h, kind)
	s := t.sets[key]
	if s == nil {
		s = &lockSet{key: key, real: realLock{kind: kind, file: -1}}
		t.sets[key] = s
	}
	s.requests++
	return s
}

func (t *lockTable) leave(s *lockSet) {
	t.mu.Lock()
	defer t.mu.Unlock()
	s.requests--
	t.pruneLocked(s)
}

// hasRecordLocks reports whether anyone in the mount has, or wants, a record lock on h's file.
func (t *lockTable) hasRecordLocks(h *handle) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return len(t.sets) > 0 && t.sets[t.keyLocked(h, recordLock)] != nil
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
func (t *lockTable) try(s *lockSet, want fileLock) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.hasEnded() {
		return errStopped
	}
	defer t.pruneLocked(s)
	if s.key.kind == flockLock && want.mode == writeLocked {
		// As on the disk, the shared lock goes first, or two who convert theirs would wait for each other.
		s.dropLocked(func(l fileLock) bool { return l.owner == want.owner && l.mode == readLocked })
	}
	_, isInside := s.held.conflict(want)
	if !isInside {
		if err := s.grantLocked(want); err != syscall.EAGAIN { //nolint:errorlint // It comes straight from a system call.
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
	return s.key.kind == recordLock && sharesWALIndex(want) && s.real.prepare(want.via.file, writeLocked, s.held) == nil
}

func (s *lockSet) setLocked(next lockList) error {
	if err := s.real.change(s.held, next); err != nil {
		return err
	}
	s.held = next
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

func (t *lockTable) pruneLocked(s *lockSet) {
	if len(s.held) > 0 {
		return
	}
	s.real.close()
	s.seen, s.descriptors = nil, nil
	if s.requests == 0 && t.sets[s.key] == s {
		delete(t.sets, s.key)
	}
}

// conflict returns a record lock that stands in want's way, or else one that is unlocked.
func (t *lockTable) conflict(s *lockSet, want fileLock) (held fileLock, isInside bool, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	held, isInside = s.held.conflict(want)
	if !isInside {
		held, err = s.real.conflict(want)
	}
	return held, isInside, err
}

// drop gives up some of the locks of one kind on h's file.
func (t *lockTable) drop(h *handle, kind lockKind, drops func(fileLock) bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if s := t.sets[t.keyLocked(h, kind)]; s != nil {
		s.dropLocked(drops)
		t.pruneLocked(s)
	}
}

// dropAll follows end.
func (t *lockTable) dropAll() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, s := range t.sets {
		s.held = nil
		t.pruneLocked(s)
	}
}

// beginWait notes that w waits, and reports whether that is for its own owner, by way of others.
// Either way endWait is due.
func (t *lockTable) beginWait(w *lockWait) (deadlocks bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if w.set.key.kind != recordLock {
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
	t.with(func() { t.waits = slices.DeleteFunc(t.waits, func(other *lockWait) bool { return other == w }) })
}

// follow hands the locks on a node's file to its copy. No lock is taken or given up until done is called,
// by when the node must stand for the copy.
func (t *lockTable) follow(made copied) (done func()) {
	t.mu.Lock()
	was := t.nodes.locate(made.of).file
	for _, kind := range [...]lockKind{recordLock, flockLock} {
		s := t.sets[lockKey{file: was, kind: kind}]
		if s == nil {
			continue
		}
		delete(t.sets, s.key)
		s.key.file = made.id
		t.sets[s.key] = s
		s.real.close()
		// If someone outside has locked the copy already, the locks still hold among the mount's users.
		_ = s.real.prepare(made.file, unlocked, s.held)
	}
	return t.mu.Unlock
}

package fuse

import (
	"bytes"
	"errors"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/roguard/roguard/internal/lib/realfs"
)

// A pathMode says what a request does at a path, and so which others it keeps away.
type pathMode uint8

const (
	// toUse keeps the path's meaning as it is. So do all the others.
	toUse pathMode = iota
	// toList does that for the names directly in a folder too.
	toList
	// toChange also keeps other changes to that path away, so that they land in the order of the log.
	toChange
	// toBeAlone keeps every other request at that path away.
	toBeAlone
	// toRename is for giving a name another meaning, or none. It keeps away every request at or beneath the path.
	toRename
)

// self is the name under which a node is its own child.
const self = "."

// A pathLock is on the path that a name has beneath a node, at the moment when the lock is granted.
type pathLock struct {
	node *node
	name string
	mode pathMode
	// file, if set, also keeps away any other lock that has it set.
	file realfs.ID

	// path has a slash before each name, and so is empty for the root. It is set by the table.
	path []byte
}

func (l *pathLock) excludes(other *pathLock) bool {
	switch l.mode {
	case toChange:
		return other.mode == toChange && bytes.Equal(l.path, other.path)
	case toBeAlone:
		return bytes.Equal(l.path, other.path)
	case toRename:
		if rest, ok := bytes.CutPrefix(other.path, l.path); ok && (len(rest) == 0 || rest[0] == '/') {
			return true
		}
		folder := l.path[:max(bytes.LastIndexByte(l.path, '/'), 0)]
		return other.mode == toList && bytes.Equal(other.path, folder) || l.file != realfs.ID{} && l.file == other.file
	default:
		return false
	}
}

func conflict(these, those []pathLock) bool {
	return excludeAny(these, those) || excludeAny(those, these)
}

func excludeAny(these, those []pathLock) bool {
	for i := range these {
		// Two readers of a file with thousands of names must not be compared pair by pair.
		if these[i].mode < toChange {
			continue
		}
		for j := range those {
			if these[i].excludes(&those[j]) {
				return true
			}
		}
	}
	return false
}

type holderState uint8

const (
	// A queued holder waits, and so do later ones that are in its way, or they could starve it.
	queued holderState = iota
	// A yielding holder waits for a request that is slow, and lets later ones overtake it meanwhile.
	yielding
	holding
)

// A holder is a request, as the pathTable knows it.
type holder struct {
	// A wait ends with EINTR once interrupt is closed, and with errStopped once ended is. Either may be nil.
	interrupt, ended <-chan struct{}

	// The rest is guarded by pathTable.mu while the holder is in the table. Only its own request changes locks.
	locks  []pathLock
	paths  []byte // backs the locks' paths
	state  holderState
	serial uint64
	// isOverdue says that awaitEarlier has given up on it.
	isOverdue bool
}

// wait returns once done is closed, or with errTimeout after a value on timeout. Either may be nil.
func (h *holder) wait(done <-chan struct{}, timeout <-chan time.Time) error {
	select {
	case <-done:
		return nil
	case <-timeout:
		return errTimeout
	case <-h.interrupt:
		return syscall.EINTR
	case <-h.ended:
		return errStopped
	}
}

// patience is how long a request may take before others stop queueing behind those who wait for it.
const patience = 50 * time.Millisecond

var (
	errTimeout = errors.New("the wait has timed out")
	// errRestart unwinds a handler that needs a lock which another request has. It then runs again, with that lock.
	errRestart = errors.New("the request must wait for a further lock")
)

// A pathTable grants path locks. It has only the requests that are under way, so a list will do.
type pathTable struct {
	// Immutable.
	nodes *nodeTable
	// afterOverdue is run in the background whenever a holder that awaitEarlier gave up on is released.
	afterOverdue func()

	mu         sync.Mutex // guards the rest
	holders    []*holder  // in the order of their serials
	lastSerial uint64
	// changed is closed when a waiting holder should try again. It is nil if none waits.
	changed chan struct{}
}

// acquire gets all of h's locks at once. Whatever it returns, release is due.
func (t *pathTable) acquire(h *holder) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.lastSerial++
	h.serial = t.lastSerial
	h.state = queued
	t.holders = append(t.holders, h)
	// The limit grows, so that h gets its turn even among requests that are all slow.
	for limit := patience; t.tryLocked(h) != nil; limit *= 2 {
		h.state = queued
		err := t.waitLocked(h, time.After(limit), func() bool { return t.tryLocked(h) == nil })
		if errors.Is(err, errTimeout) {
			h.state = yielding
			t.wakeLocked()
			lastSlow := t.lastSerial
			err = t.waitLocked(h, nil, func() bool {
				blocker := t.tryLocked(h)
				return blocker == nil || blocker.serial > lastSlow
			})
		}
		if err != nil || h.state == holding {
			return err
		}
	}
	return nil
}

// tryLocked grants h its locks, or else returns the earliest holder that is in the way.
func (t *pathTable) tryLocked(h *holder) (blocker *holder) {
	h.paths = h.paths[:0]
	t.resolveLocked(h, h.locks)
	for _, other := range t.holders {
		counts := other.state == holding || other.state == queued && other.serial < h.serial
		if counts && conflict(h.locks, other.locks) {
			return other
		}
	}
	h.state = holding
	return nil
}

// resolveLocked sets the locks' paths. A rename that could change them is a holder until it has.
func (t *pathTable) resolveLocked(h *holder, locks []pathLock) {
	t.nodes.mu.Lock()
	defer t.nodes.mu.Unlock()
	for i := range locks {
		start := len(h.paths)
		h.paths = locks[i].node.appendPathLocked(h.paths)
		if name := locks[i].name; name != self {
			h.paths = append(append(h.paths, '/'), name...)
		}
		locks[i].path = h.paths[start:]
	}
}

// extend gives a holder further locks, or returns errRestart. It never waits, which could deadlock.
func (t *pathTable) extend(h *holder, more []pathLock) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	h.locks = append(h.locks, more...)
	added := h.locks[len(h.locks)-len(more):]
	t.resolveLocked(h, added)
	for _, other := range t.holders {
		if other != h && other.state == holding && conflict(added, other.locks) {
			return errRestart
		}
	}
	return nil
}

// tryAlone raises the first lock of a holder that only uses its path to toBeAlone, unless another is there.
func (t *pathTable) tryAlone(h *holder) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	h.locks[0].mode = toBeAlone
	isShared := slices.ContainsFunc(t.holders, func(other *holder) bool {
		return other != h && other.state == holding && conflict(h.locks[:1], other.locks)
	})
	if isShared {
		h.locks[0].mode = toUse
	}
	return !isShared
}

func (t *pathTable) release(h *holder) {
	t.mu.Lock()
	defer t.mu.Unlock()
	at := slices.Index(t.holders, h)
	t.holders = slices.Delete(t.holders, at, at+1)
	t.wakeLocked()
	if h.isOverdue {
		h.isOverdue = false
		go t.afterOverdue()
	}
}

// awaitEarlier waits for the requests that hold locks now, and reports whether they have all ended.
// It holds up none, and waits for a slow one only once, and only briefly.
func (t *pathTable) awaitEarlier() (allEnded bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	last := t.lastSerial
	isEarlier := func(h *holder) bool { return h.state == holding && h.serial <= last }
	_ = t.waitLocked(&holder{}, time.After(patience), func() bool { // What is left tells of a timeout.
		return !slices.ContainsFunc(t.holders, func(h *holder) bool { return isEarlier(h) && !h.isOverdue })
	})
	allEnded = true
	for _, h := range t.holders {
		if isEarlier(h) {
			h.isOverdue = true
			allEnded = false
		}
	}
	return allEnded
}

// waitLocked gives the lock up until isReady, which it asks after each change.
func (t *pathTable) waitLocked(h *holder, timeout <-chan time.Time, isReady func() bool) (err error) {
	for err == nil && !isReady() {
		if t.changed == nil {
			t.changed = make(chan struct{})
		}
		changed := t.changed
		t.mu.Unlock()
		err = h.wait(changed, timeout)
		t.mu.Lock()
	}
	return err
}

func (t *pathTable) wakeLocked() {
	if t.changed != nil {
		close(t.changed)
		t.changed = nil
	}
}

package fuse

import (
	"slices"
	"sync/atomic"
	"syscall"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/realfs"
)

// A handle is one open file.
type handle struct {
	// Immutable, though file becomes the copy if its node leaves or enters the stage.
	node *node
	file realfs.File
	// opener answers for later writes: the kernel does not say who dirtied a mapping.
	opener  *audit.Process
	openSeq uint64
	// fills says that it was opened only to write an empty file. uncached is set by addHandle.
	fills, uncached bool
	writes          bool
	// compares says that its writes are likely to be refused, so the kernel's cache must not keep them.
	compares bool
	// content, if not nil, is read in place of the file's.
	content []byte
	// isCheckout says that a worktree's checkout made the file through it, and isBackdated that it may not be read.
	isCheckout, isBackdated bool
	// isSQLiteSidecar goes by the name under which it was opened. It is set by addHandle.
	isSQLiteSidecar bool
	// sharesIndex says that it is a database, or its log, that is in use on both sides of the mount at once.
	sharesIndex bool

	// skipsFlush says that the kernel does not tell when it is closed, but for the last time.
	skipsFlush atomic.Bool
	// hasLocked says that a lock was asked for through it, and descriptors is the list last made for one.
	hasLocked   atomic.Bool
	descriptors atomic.Pointer[descriptorList]
	// settled is a version that the kernel's cache was made true to, so late that any change gives another.
	settled atomic.Uint64

	// isReleased says that its RELEASE has come, which may not have been handled yet.
	isReleased atomic.Bool

	// changed says that the log holds a recent change through this handle.
	changed atomic.Bool
	history writeHistory
}

// fills reports whether an open of an empty file with these flags may bypass the kernel's cache.
func (fs *filesystem) fills(flags uint32) bool {
	return flags&syscall.O_ACCMODE == syscall.O_WRONLY && fs.device.Offers(capUncached)
}

// addHandle takes over h, whose file has the given identity.
//
// Filling a file past the cache saves a copy and several round trips. It would leave the
// pages of another open file stale, so meanwhile the file is open in no other way.
func (t *nodeTable) addHandle(h *handle, file realfs.ID, writes bool) (uint64, error) {
	t.mu.Lock()
	if h.node.file != file {
		t.mu.Unlock()
		h.file.Close()
		return 0, syscall.ESTALE // The node has followed its name to another file.
	}
	defer t.mu.Unlock()
	h.node.hadWriter = writes || h.node.hadWriter && len(h.node.handles) > 0
	t.opens.Add(1)
	h.writes = writes
	if writes {
		h.history.recorded = t.now()
	}
	h.isSQLiteSidecar = isSQLiteSidecar(h.node.name)
	if h.isSQLiteSidecar && len(h.node.handles) == 0 {
		h.node.opened = outdated // Two commits within a tick of the clock can leave the same size and times.
	}
	h.node.isShared = h.sharesIndex
	h.uncached = h.sharesIndex || h.compares || h.content != nil || h.fills && len(h.node.handles) == 0 ||
		slices.ContainsFunc(h.node.handles, func(other *handle) bool { return other.uncached && other.writes })
	t.lastID++
	t.handles[t.lastID] = h
	h.node.handles = append(h.node.handles, h)
	return t.lastID, nil
}

// handle returns an open file. The kernel does not release one while it waits for a request about it.
// A read or a sync that it has stopped waiting for may outlast the handle, but then its answer is dropped.
func (t *nodeTable) handle(id uint64) (*handle, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if h := t.handles[id]; h != nil {
		return h, nil
	}
	return nil, syscall.EBADF
}

func (t *nodeTable) closeHandle(id uint64) {
	var h *handle
	t.with(func() {
		h = t.handles[id]
		if h != nil {
			delete(t.handles, id)
			h.node.handles = slices.DeleteFunc(h.node.handles, func(other *handle) bool { return other == h })
			t.retireLocked(h.node)
		}
	})
	if h != nil {
		h.file.Close() // It is slow if it frees a large file.
	}
}

// closeAll is for when no request can come any more.
func (t *nodeTable) closeAll() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, h := range t.handles {
		h.file.Close()
	}
	clear(t.handles)
	for n := range t.removed.pins {
		t.removed.dropLocked(n)
	}
	for _, pin := range t.removed.unused {
		pin.Close()
	}
	t.removed.unused = nil
}

func (t *nodeTable) dupOpenFile(n *node) (realfs.File, location, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	held, kept := t.removed.pins[n]
	if len(n.handles) > 0 {
		held = n.handles[0].file
	} else if !kept {
		return -1, location{}, syscall.ESTALE
	}
	file, err := held.Dup()
	return file, n.locationLocked(), err
}

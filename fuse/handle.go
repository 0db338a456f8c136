package fuse

import (
	"slices"
	"sync"
	"syscall"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/realfs"
)

// A handle is one open file.
type handle struct {
	// Immutable.
	node *node
	file realfs.File
	// opener answers for later writes: the kernel does not say who dirtied a mapping.
	opener  *audit.Process
	openSeq uint64

	mu sync.Mutex
	// changed says that the log holds a change through this handle. Guarded by mu.
	changed bool
}

func (t *nodeTable) addHandle(h *handle) uint64 {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.lastID++
	t.handles[t.lastID] = h
	h.node.handles = append(h.node.handles, h)
	return t.lastID
}

// handle returns an open file. The kernel does not release one while it has a request about it.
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
		if h = t.handles[id]; h != nil {
			delete(t.handles, id)
			h.node.handles = slices.DeleteFunc(h.node.handles, func(other *handle) bool { return other == h })
		}
	})
	if h != nil {
		h.file.Close() // slow if it frees a large file, so outside the lock
	}
}

func (t *nodeTable) closeAll() {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, h := range t.handles {
		h.file.Close()
	}
	clear(t.handles)
}

func (t *nodeTable) dupOpenFile(n *node) (realfs.File, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(n.handles) == 0 {
		return -1, syscall.ESTALE
	}
	return n.handles[0].file.Dup()
}

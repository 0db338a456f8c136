package fuse

import (
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	gofuse "github.com/hanwen/go-fuse/v2/fuse"

	"github.com/roguard/roguard/internal/realfs"
)

// A node is one name that the kernel knows. Hard links are separate nodes.
type node struct {
	// Immutable.
	id       uint64
	file     realfs.ID
	fileType uint32

	// Guarded by nodeTable.mu.
	parent   *node // nil for the root
	name     string
	detached bool // the name is gone, or is another file's; parent and name stay, as its last
	children map[string]*node
	lookups  uint64 // the kernel's references
	handles  []*handle
	shown    gofuse.Attr // what the kernel was last told
	opened   version     // the content that the kernel may have cached
	renewed  time.Time   // when the kernel last asked for a folder's entries
	listing  listing     // kept while a folder is being read
}

// is reports whether stat describes n's file. A folder is known by its path
// alone: overlay filesystems do not keep folders' inode numbers.
func (n *node) is(stat *realfs.Stat) bool {
	return stat.Type() == n.fileType && (stat.IsFolder() || stat.ID() == n.file)
}

// nodeTable holds the nodes and the open files. Ids are never reused.
type nodeTable struct {
	mu      sync.Mutex
	lastID  uint64
	nodes   map[uint64]*node
	handles map[uint64]*handle
}

func newNodeTable() *nodeTable {
	root := &node{id: gofuse.FUSE_ROOT_ID, fileType: syscall.S_IFDIR, name: "."}
	return &nodeTable{lastID: root.id, nodes: map[uint64]*node{root.id: root}, handles: map[uint64]*handle{}}
}

func (t *nodeTable) get(id uint64) (*node, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if n := t.nodes[id]; n != nil {
		return n, nil
	}
	return nil, syscall.ESTALE
}

// path returns n's path, which is only its last one unless attached is true.
func (t *nodeTable) path(n *node) (path string, attached bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if n.parent == nil {
		return ".", true
	}
	names := make([]string, 0, 16)
	attached = true
	for ; n.parent != nil; n = n.parent {
		names, attached = append(names, n.name), attached && !n.detached
	}
	slices.Reverse(names)
	return strings.Join(names, "/"), attached
}

// child returns the node for the file that was found under name, and counts a
// reference to it by the kernel.
func (t *nodeTable) child(parent *node, name string, stat *realfs.Stat, shown gofuse.Attr) *node {
	t.mu.Lock()
	defer t.mu.Unlock()
	n := parent.children[name]
	if n == nil || !n.is(stat) {
		t.lastID++
		n = &node{id: t.lastID, file: stat.ID(), fileType: stat.Type()}
		t.nodes[n.id] = n
		parent.release(name)
		parent.adopt(name, n)
	}
	n.lookups++
	n.shown = shown
	return n
}

func (t *nodeTable) forget(id, lookups uint64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	n := t.nodes[id]
	if n == nil {
		return
	}
	n.lookups -= min(lookups, n.lookups)
	for ; n.parent != nil && n.lookups == 0 && len(n.children) == 0; n = n.parent {
		delete(t.nodes, n.id)
		if !n.detached {
			n.parent.release(n.name)
		}
	}
}

func (t *nodeTable) remove(parent *node, name string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	parent.release(name)
}

func (t *nodeTable) rename(from, to *place, exchange bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	moved, replaced := from.parent.release(from.name), to.parent.release(to.name)
	to.parent.adopt(to.name, moved)
	if exchange {
		from.parent.adopt(from.name, replaced)
	}
}

// with runs use under the lock that guards the nodes' fields.
func (t *nodeTable) with(use func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	use()
}

func (n *node) release(name string) *node {
	child := n.children[name]
	if child != nil {
		child.detached = true
		delete(n.children, name)
	}
	return child
}

func (n *node) adopt(name string, child *node) {
	if child == nil {
		return
	}
	if n.children == nil {
		n.children = map[string]*node{}
	}
	child.parent, child.name, child.detached = n, name, false
	n.children[name] = child
}

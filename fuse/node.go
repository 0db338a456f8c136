package fuse

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	gofuse "github.com/hanwen/go-fuse/v2/fuse"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/realfs"
)

// A node is one name that the kernel knows, or that is staged. Hard links are
// separate nodes. There is one for every file that was ever walked past, so it is small.
type node struct {
	// Immutable.
	id       uint64
	fileType uint32
	folder   *folderState // nil unless it is a folder

	// Guarded by nodeTable.mu.
	detached  bool // the name is gone, or is another file's; parent and name stay, as its last
	hadWriter bool // since it last had no handle
	isShared  bool // its last handle had sharesIndex
	suspected bool // a watch has reported a change to it
	file      realfs.ID
	parent    *node // nil for the root
	name      string
	role      *role  // nil for an ordinary name
	lookups   uint64 // the kernel's references
	handles   []*handle
	shownSize uint64       // what the kernel was last told
	opened    version      // the content that the kernel may have cached
	lastAttr  *gofuse.Attr // what it was when we removed it
}

// Guarded by nodeTable.mu.
type folderState struct {
	children   map[string]*node
	negative   map[string]struct{} // the names for which the kernel may keep a negative entry for long
	listing    listing             // kept while the folder is being read
	watch      folderWatch
	lastBackup *backup
	folding    folding
	spellings  map[string]bool // the names as last listed, on a disk that folds them
}

// is reports whether stat describes the file of the given identity. A folder is
// known by its path alone: overlay filesystems do not keep folders' inode numbers.
func (n *node) is(file realfs.ID, stat *realfs.Stat) bool {
	return stat.Type() == n.fileType && (stat.IsFolder() || stat.ID() == file)
}

// followLocked makes n stand for what is now under its name, if it can. A new node
// would make the kernel drop whatever a nested sandbox has mounted on the name.
// But a file that is open keeps its node, and with it its own cached content.
func (n *node) followLocked(stat *realfs.Stat) bool {
	if !n.is(n.file, stat) {
		if !n.canFollowLocked(stat) {
			return false
		}
		n.opened = outdated
	}
	if n.folder != nil && n.file != stat.ID() {
		n.folder.folding = unexamined
	}
	n.file = stat.ID()
	return true
}

func (n *node) canFollowLocked(stat *realfs.Stat) bool {
	return n.is(n.file, stat) || stat.Type() == n.fileType && n.fileType == syscall.S_IFREG && len(n.handles) == 0
}

// nodeTable holds the nodes and the open files. Ids are never reused.
type nodeTable struct {
	// Immutable.
	log  *audit.Writer
	root *node

	opens atomic.Uint64

	mu        sync.Mutex // guards the rest
	lastID    uint64
	nodes     map[uint64]*node
	handles   map[uint64]*handle
	negatives int // counts the folders' negative entries
	watches   watches
	removed   removedFiles
	staged    stagedUse
}

func newNodeTable(root realfs.ID, log *audit.Writer) *nodeTable {
	t := &nodeTable{
		log: log, lastID: gofuse.FUSE_ROOT_ID - 1, nodes: map[uint64]*node{}, handles: map[uint64]*handle{},
		removed: removedFiles{pins: map[*node]realfs.File{}, shared: map[realfs.ID]int{}},
		staged:  stagedUse{nodes: map[*node]struct{}{}},
	}
	t.root = t.newNodeLocked(root, syscall.S_IFDIR)
	return t
}

func (t *nodeTable) newNodeLocked(file realfs.ID, fileType uint32) *node {
	t.lastID++
	n := &node{id: t.lastID, file: file, fileType: fileType}
	if fileType == syscall.S_IFDIR {
		n.folder = &folderState{}
	}
	t.nodes[n.id] = n
	return n
}

func (t *nodeTable) get(id uint64) (*node, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if n := t.nodes[id]; n != nil {
		return n, nil
	}
	return nil, syscall.ESTALE
}

// A location is where a node's file is at one moment.
type location struct {
	// path is only the last one unless attached is true.
	path     string
	attached bool
	file     realfs.ID
	role     *role
}

func (t *nodeTable) locate(n *node) location {
	t.mu.Lock()
	defer t.mu.Unlock()
	return n.locationLocked()
}

func (n *node) locationLocked() location {
	at := location{path: ".", attached: true, file: n.file, role: n.role}
	if n.parent == nil {
		return at
	}
	names := make([]string, 0, 16)
	for ; n.parent != nil; n = n.parent {
		names = append(names, n.name)
		at.attached = at.attached && !n.detached
	}
	slices.Reverse(names)
	at.path = strings.Join(names, "/")
	return at
}

// appendPathLocked appends each name on the way to n, after a slash.
func (n *node) appendPathLocked(path []byte) []byte {
	if n.parent == nil {
		return path
	}
	return append(append(n.parent.appendPathLocked(path), '/'), n.name...)
}

func (t *nodeTable) fileOf(n *node) realfs.ID {
	t.mu.Lock()
	defer t.mu.Unlock()
	return n.file
}

// childLocked returns the node for the file that was found under name, and counts a
// reference to it by the kernel.
func (t *nodeTable) childLocked(parent *node, name string, stat *realfs.Stat) *node {
	n := parent.folder.children[name]
	if n == nil || !n.followLocked(stat) {
		n = t.newNodeLocked(stat.ID(), stat.Type())
		t.adoptLocked(parent, name, n)
	}
	n.lookups++
	return n
}

// childAt returns the node of a name, if it has one.
func (t *nodeTable) childAt(at *dentry) (*node, *role) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if n := at.parent.folder.children[at.name]; n != nil {
		return n, n.role
	}
	return nil, nil
}

func (t *nodeTable) forget(id, lookups uint64) {
	t.mu.Lock()
	if n := t.nodes[id]; n != nil {
		n.lookups -= min(lookups, n.lookups)
		t.pruneLocked(n)
	}
	unused := t.removed.unused
	t.removed.unused = nil
	t.mu.Unlock()
	for _, pin := range unused {
		pin.Close() // It frees the file, which may be slow.
	}
}

// pruneLocked frees n and the folders above it, as far as nothing needs them.
func (t *nodeTable) pruneLocked(n *node) {
	for ; n.parent != nil && n.lookups == 0 && (n.detached || !n.role.isStaged()); n = n.parent {
		if n.folder != nil {
			if len(n.folder.children) > 0 {
				return
			}
			t.unwatchLocked(n, n.folder.watch)
			n.folder.watch = folderWatch{}
			t.negatives -= len(n.folder.negative)
			n.folder.negative = nil
		}
		delete(t.nodes, n.id)
		t.removed.dropLocked(n)
		if !n.detached {
			n.parent.detachLocked(n.name)
		}
	}
}

// remove detaches the node of a name. lastAttr may be nil.
func (t *nodeTable) remove(at *dentry, lastAttr *gofuse.Attr) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if n := at.parent.detachLocked(at.name); n != nil {
		n.lastAttr = lastAttr
	}
}

func (t *nodeTable) rename(from, to *dentry, exchange bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	moved := from.parent.detachLocked(from.name)
	replaced := to.parent.detachLocked(to.name)
	t.adoptLocked(to.parent, to.name, moved)
	if exchange {
		t.adoptLocked(from.parent, from.name, replaced)
	}
}

// with runs use under the lock that guards the nodes' fields.
func (t *nodeTable) with(use func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	use()
}

func (n *node) detachLocked(name string) *node {
	delete(n.folder.spellings, name)
	child := n.folder.children[name]
	if child != nil {
		child.detached = true
		delete(n.folder.children, name)
	}
	return child
}

func (t *nodeTable) adoptLocked(parent *node, name string, child *node) {
	t.dropNegativeLocked(parent, name)
	parent.detachLocked(name)
	if child == nil {
		return
	}
	if parent.folder.children == nil {
		parent.folder.children = map[string]*node{}
	}
	child.parent = parent
	child.name = name
	child.detached = false
	parent.folder.children[name] = child
}

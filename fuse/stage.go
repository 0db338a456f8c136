package fuse

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/realfs"
	"github.com/roguard/roguard/internal/record/changes"
)

// A staged name exists in the node table alone. Its file is in the run's folder,
// named after the event that made it, so that the log leads to it after a crash.

const (
	stagedRule = "staged"

	maxStagedBytes = 512 << 20
	maxStagedNames = 4096
)

type stage struct {
	tree *realfs.Tree // the run's folder
	root realfs.Folder
}

func openStage(runFolder string) (*stage, error) {
	tree, err := realfs.Open(runFolder)
	if err != nil {
		return nil, err
	}
	root, err := tree.Folder(".")
	if err != nil {
		tree.Close()
		return nil, err
	}
	return &stage{tree, root}, nil
}

func (s *stage) close() {
	s.root.Close()
	s.tree.Close()
}

// fill has create make the file of a staged role, in the slot of event seq.
func (s *stage) fill(r *role, seq uint64, create func(in realfs.Folder, name string) error) error {
	if err := s.root.Mkdir(changes.StagingFolder, 0o700); err != nil && !errors.Is(err, syscall.EEXIST) {
		return err
	}
	folder, err := s.tree.Folder(changes.StagingFolder)
	if err != nil {
		return err
	}
	defer folder.Close()
	name := strconv.FormatUint(seq, 10)
	r.slot, r.usage = path.Join(changes.StagingFolder, name), &usage{}
	if err = create(folder, name); err != nil {
		s.discard(r)
	}
	return err
}

// discard removes a staged role's file. One that stays is in nobody's way.
func (s *stage) discard(r *role) {
	if folder, err := s.tree.Folder(changes.StagingFolder); err == nil {
		_ = folder.RemoveAll(path.Base(r.slot))
		folder.Close()
	}
}

// usage is what one staged file counts for. Guarded by nodeTable.mu.
type usage struct {
	size, xattrs int64
	synced       bool // its maker asked for it to be on the disk
}

func (u *usage) bytes() int64 { return u.size + u.xattrs }

// Guarded by nodeTable.mu.
type stagedUse struct {
	// nodes includes those that have lost their name but are still open.
	nodes map[*node]struct{}
	bytes int64
}

// setRole also keeps count of what is staged.
func (t *nodeTable) setRole(n *node, r *role) {
	if n.role.isStaged() {
		t.staged.bytes -= n.role.usage.bytes()
		delete(t.staged.nodes, n)
	}
	if n.role = r; r.isStaged() {
		if t.staged.nodes == nil {
			t.staged.nodes = map[*node]struct{}{}
		}
		t.staged.bytes += r.usage.bytes()
		t.staged.nodes[n] = struct{}{}
	}
}

// retire stops counting a staged file that has neither name nor handle.
func (t *nodeTable) retire(n *node) {
	if n.role.isStaged() && n.detached && len(n.handles) == 0 {
		t.setRole(n, nil)
		t.prune(n)
	}
}

// unstage takes a staged name away.
func (fs *filesystem) unstage(at *place, gone *entry) {
	fs.nodes.remove(at, fs.remainsOf(&gone.stat))
	fs.nodes.with(func() { fs.nodes.retire(gone.node) })
	fs.stage.discard(gone.role)
}

// A member is a staged node, under a name that is relative to some folder.
type member struct {
	name string
	node *node
	role *role
}

// stagedIn returns the staged names directly in n, in order.
func (t *nodeTable) stagedIn(n *node) (members []member) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for staged := range t.staged.nodes {
		if staged.parent == n && !staged.detached {
			members = append(members, member{staged.name, staged, staged.role})
		}
	}
	slices.SortFunc(members, func(a, b member) int { return strings.Compare(a.name, b.name) })
	return members
}

// stagedBeneath returns all that is in the staged folder n, each folder before its contents.
func (t *nodeTable) stagedBeneath(n *node) (members []member) {
	if n.folder == nil {
		return nil
	}
	for _, child := range t.stagedIn(n) {
		members = append(members, child)
		for _, below := range t.stagedBeneath(child.node) {
			members = append(members, member{child.name + "/" + below.name, below.node, below.role})
		}
	}
	return members
}

// holdsStaged reports whether a folder is not as empty as the disk has it.
func (fs *filesystem) holdsStaged(e *entry) bool {
	return e != nil && e.node != nil && e.node.folder != nil && len(fs.nodes.stagedIn(e.node)) > 0
}

// examineRoom states the need for one more staged name, of the given size.
func (fs *filesystem) examineRoom(r *ruling, name string, size int64) {
	r.allow(stagedRule)
	fs.nodes.with(func() {
		if !fs.hasRoom(size) || len(fs.nodes.staged.nodes) >= maxStagedNames && !fs.rules.Now().Observe() {
			r.refuseWith(syscall.ENOSPC, name, stagingFull)
		}
	})
}

var stagingFull = fmt.Sprintf("staging is full (%d MiB or %d names); allow the folder instead", maxStagedBytes>>20, maxStagedNames)

func (fs *filesystem) hasRoom(bytes int64) bool {
	return bytes <= 0 || bytes <= maxStagedBytes-fs.nodes.staged.bytes || fs.rules.Now().Observe()
}

// reserve lets n grow, unless it is staged and staging is full. e is logged then.
func (fs *filesystem) reserve(n *node, e audit.Event, grow func(*usage)) error {
	var full *location
	fs.nodes.with(func() {
		if !n.role.isStaged() {
			return
		}
		wanted := *n.role.usage
		grow(&wanted)
		wanted.size = min(wanted.size, maxStagedBytes+1) // so that sums cannot overflow
		if more := wanted.bytes() - n.role.usage.bytes(); fs.hasRoom(more) {
			*n.role.usage, fs.nodes.staged.bytes = wanted, fs.nodes.staged.bytes+more
		} else {
			full = new(n.location())
		}
	})
	if full == nil {
		return nil
	}
	full.role.describe(&e)
	e.Path, e.Change = full.path, false
	return fs.gate(&e, func(r *ruling) { r.refuseWith(syscall.ENOSPC, e.Path, stagingFull) }, func() error { return syscall.ENOSPC })
}

// resize prepares for a truncation of the request's node.
func (fs *filesystem) resize(req request, size uint64) error {
	if size > 0 && fs.nodes.locate(req.node).role.isPlaceholder() {
		return fs.realiseIfAllowed(req.node, req.caller)
	}
	return fs.reserve(req.node, audit.Event{Op: audit.OpTruncate, Process: req.caller}, func(u *usage) { u.size = int64(size) })
}

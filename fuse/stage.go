package fuse

import (
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/fuse/internal/tempname"
	"github.com/roguard/roguard/internal/lib/realfs"
	"github.com/roguard/roguard/internal/record/changes"
	"github.com/roguard/roguard/policy"
)

// A stage keeps out of the tree the names that tools make for their own use: a temporary that the rules would
// refuse though they allow the save that it is for, and a placeholder that a sandbox mounts on.
//
// A staged name exists in the node table alone. Its file is in the run's folder, named after the event that made
// it, so that the log leads to it after a crash. A handler knows no more than which of the stage's methods to
// call, and those do nothing for an ordinary name. The stage passes the gate as a handler does.
type stage struct {
	// Immutable.
	fs   *filesystem
	tree *realfs.Tree // the run's folder
	root realfs.Folder

	recent   recentOpens
	keepOnce sync.Once
}

func openStage(fs *filesystem) (*stage, error) {
	tree, err := realfs.Open(fs.log.Folder())
	if err != nil {
		return nil, err
	}
	root, err := tree.Folder(".")
	if err != nil {
		tree.Close()
		return nil, err
	}
	return &stage{fs: fs, tree: tree, root: root}, nil
}

func (s *stage) close() {
	s.root.Close()
	s.tree.Close()
}

// whereIs returns the tree that has a node's file, and its path there.
func (s *stage) whereIs(at location) (*realfs.Tree, string) {
	if at.role.isStaged() {
		return s.tree, at.role.slot
	}
	return s.fs.tree, at.path
}

// find completes what was found for a staged name. If the disk has that name too, found.stat describes that file.
func (s *stage) find(at *dentry, found *fileInfo, isOnDisk bool) (err error) {
	if isOnDisk && found.role.isPlaceholder() {
		s.dropPlaceholder(found.node, &found.stat)
		found.node, found.role = s.fs.nodes.childAt(at)
		return nil
	}
	found.stat, err = s.tree.Stat(found.role.slot)
	return err
}

// create is filesystem.create for a name that is staged, or in a staged folder.
func (s *stage) create(req *request, c *creation, at *dentry, as *role) (stat realfs.Stat, err error) {
	if !as.isStaged() {
		if err := s.materialiseParent(req, at, c.fileType()); err != nil {
			return stat, err
		}
		if at.parentRole.isStaged() {
			// This is the answer for any type of file that a filesystem lacks.
			c.act = func(realfs.Folder, string, uint32) error { return syscall.EPERM }
		}
		return s.fs.create(req, c, at, as)
	}
	if found, err := s.fs.findIfAny(at); err != nil {
		return stat, err
	} else if found != nil {
		return stat, syscall.EEXIST
	}
	mode := c.mode &^ c.umask
	err = s.fs.gate(req, &c.event, func(d *decider) { s.needRoom(d, at.path, 0) }, func() error {
		return s.fill(as, &c.event, func(in realfs.Folder, name string) error {
			err := s.fs.asCaller(req, func() error { return c.act(in, name, mode) })
			if err == nil {
				_, err = finishMode(in, name, mode)
			}
			if err == nil {
				in.Inherit(name, at.Folder, c.mode)
				stat, err = in.StatOf(name)
			}
			return err
		})
	})
	return stat, err
}

// fill has create make the file of a staged role, in the slot of the event that makes it.
func (s *stage) fill(r *role, e *audit.Event, create func(in realfs.Folder, name string) error) error {
	folder, err := s.tree.MakeFolders(changes.StagingFolder)
	if err != nil {
		return err
	}
	defer folder.Close()
	name := strconv.FormatUint(e.Seq, 10)
	r.slot = path.Join(changes.StagingFolder, name)
	r.usage = &usage{maker: e.Process}
	err = create(folder, name)
	if err != nil {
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

// needStagedFile is the rest of needFile for a staged one.
func (d *decider) needStagedFile(e *audit.Event, file *pinnedFile) {
	e.Change = false
	if !file.role.isPlaceholder() {
		return
	}
	// A sandbox never gives its mount points content, so whoever does is after the real name.
	seeksContent := e.Op == audit.OpTruncate && e.Detail != audit.DetailTimes
	if e.Op == audit.OpWrite {
		seeksContent = e.Open != 0 || !tempname.IsPlaceholder(tempname.Creation{Path: e.Path, By: e.Process})
	}
	if seeksContent {
		d.need(policy.Write, file.path)
	}
}

// opened is told of each open. emptied says that it has cut off the file's content.
func (s *stage) opened(req *request, file *pinnedFile, emptied bool) {
	if file.role == nil {
		s.recent.note(req.caller, file.path)
	} else if emptied {
		_ = s.resize(req, 0) // Shrinking always fits.
	}
}

// postponesSync reports whether n is staged. It is then the copy in the tree that must last.
func (s *stage) postponesSync(n *node) (isStaged bool) {
	s.fs.nodes.with(func() {
		isStaged = n.role.isStaged()
		if isStaged {
			n.role.usage.synced = true
		}
	})
	return isStaged
}

// holds reports whether a name, which may be nil, is staged or has staged names in it.
func (s *stage) holds(found *fileInfo) bool {
	return found != nil && (found.role.isStaged() || s.hasNamesIn(found))
}

// hasNamesIn reports whether a folder is not as empty as the disk has it.
func (s *stage) hasNamesIn(found *fileInfo) bool {
	return found != nil && found.node != nil && found.node.folder != nil && len(s.namesIn(found.node)) > 0
}

// removal completes e, which removes a name that the stage holds, and returns its act.
func (s *stage) removal(e *audit.Event, gone *fileInfo) (act func() error) {
	e.Change = !gone.role.isStaged()
	if s.hasNamesIn(gone) {
		return func() error { return syscall.ENOTEMPTY }
	}
	return noAct
}

// detached is told of each name that has gone.
func (s *stage) detached(gone *fileInfo) {
	if gone.role.isStaged() {
		s.fs.nodes.with(func() { s.fs.nodes.retireLocked(gone.node) })
		s.discard(gone.role)
	}
}

// A stagedName is a staged node, under a name that is relative to some folder.
type stagedName struct {
	name string
	node *node
	role *role
}

func byName(a, b stagedName) int { return strings.Compare(a.name, b.name) }

// namesIn returns the staged names directly in n, in order.
func (s *stage) namesIn(n *node) (names []stagedName) {
	s.fs.nodes.with(func() {
		for staged := range s.fs.nodes.staged.nodes {
			if staged.parent == n && !staged.detached {
				names = append(names, stagedName{staged.name, staged, staged.role})
			}
		}
	})
	slices.SortFunc(names, byName)
	return names
}

// namesBeneath returns all that is in the staged folder n, each folder before its contents.
func (s *stage) namesBeneath(n *node) (names []stagedName) {
	if n.folder == nil {
		return nil
	}
	for _, child := range s.namesIn(n) {
		names = append(names, child)
		for _, below := range s.namesBeneath(child.node) {
			names = append(names, stagedName{child.name + "/" + below.name, below.node, below.role})
		}
	}
	return names
}

// readable pins a staged file and lets us read it, whatever mode it was given. stat has that mode.
func (s *stage) readable(r *role) (file realfs.File, stat realfs.Stat, err error) {
	file, err = s.tree.Pin(r.slot)
	if err != nil {
		return -1, stat, err
	}
	stat, err = file.Stat()
	if err == nil && stat.Mode&0o400 == 0 {
		err = file.Chmod(uint32(stat.Mode)&0o7777 | 0o400)
	}
	if err != nil {
		file.Close()
	}
	return file, stat, err
}

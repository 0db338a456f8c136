package fuse

import (
	"errors"
	"math"

	"github.com/roguard/roguard/internal/lib/realfs"
)

// A transfer takes files from the stage to the tree, or back. It never renames: the two may be on
// different filesystems, and a file inherits its group and ACL from the folder that it is made in.
// The request must have locked the source toRename, which keeps writes to it away.
type transfer struct {
	*stage
	copies []copied
}

type copied struct {
	of   *node
	id   realfs.ID
	file realfs.File // for the node's handles, or -1 if it has none
}

// intoTree copies a staged file, and if deep is true what is staged in it.
func (t *transfer) intoTree(from stagedName, into realfs.Folder, name string, deep bool) error {
	file, stat, err := t.readable(from.role)
	if err != nil {
		return err
	}
	defer file.Close()
	if mode := uint32(stat.Mode) & 0o7777; mode&0o400 == 0 {
		defer func() { _ = file.Chmod(mode) }() // It matters only if the file stays staged.
	}
	if t.fs.oneUser {
		stat.Uid, stat.Gid = math.MaxUint32, math.MaxUint32 // Nobody can have chosen them.
	}
	source := copySource{node: from.node, file: file, stat: &stat}
	t.fs.nodes.with(func() { source.sync = from.role.usage.synced })
	if deep && from.node.folder != nil {
		source.contents = t.namesIn(from.node)
	}
	return t.copy(source, into, name)
}

type copySource struct {
	node     *node
	file     realfs.File
	stat     *realfs.Stat
	contents []stagedName
	// sync says that the copy must reach the disk.
	sync bool
}

func (t *transfer) copy(source copySource, into realfs.Folder, name string) error {
	file, err := into.Copy(name, source.file, source.node.fileType)
	if err != nil {
		return err
	}
	defer file.Close()
	for _, inner := range source.contents {
		if err := t.intoTree(inner, realfs.Folder{File: file}, inner.name, true); err != nil {
			return err
		}
	}
	if err := file.Resemble(source.file, source.stat); err != nil {
		return err
	}
	if source.sync && source.stat.IsRegular() {
		if err := file.Sync(); err != nil {
			return err
		}
	}
	stat, err := file.Stat()
	made := copied{source.node, stat.ID(), -1}
	var isOpen bool
	t.fs.nodes.with(func() { isOpen = len(source.node.handles) > 0 })
	if err == nil && isOpen {
		made.file, err = file.Dup()
	}
	t.copies = append(t.copies, made)
	return err
}

// commit makes each node, with its open files and their locks, stand for its copy, in the given role.
func (t *transfer) commit(as *role) (err error) {
	nodes := t.fs.nodes
	for _, made := range t.copies {
		n := made.of
		var was *role
		t.fs.fileLocks.follow(made, func() {
			nodes.mu.Lock()
			defer nodes.mu.Unlock()
			was = n.role
			n.file = made.id
			nodes.setRoleLocked(n, as)
			for _, h := range n.handles {
				h.changed.Store(false) // Its next write is another file's first.
				err = errors.Join(err, h.file.Become(made.file))
			}
			nodes.pruneLocked(n)
		})
		if was.isStaged() {
			t.discard(was)
		}
		t.fs.expireAttr(n)
	}
	if err != nil {
		return t.fs.server.stop(err) // Writes would go astray otherwise.
	}
	return nil
}

func (t *transfer) close() {
	for _, made := range t.copies {
		made.file.Close()
	}
}

package fuse

import (
	"errors"
	"math"
	"slices"

	"github.com/roguard/roguard/internal/lib/realfs"
)

// A copying takes files from the stage to the tree, or back. It never renames: the
// two may be on different filesystems, and a file inherits its group and ACL from
// the folder that it is made in. Writes to what it has copied wait until it ends.
type copying struct {
	fs     *filesystem
	paused []*handle
	copies []copied
}

type copied struct {
	of   *node
	id   realfs.ID
	file realfs.File // for the node's handles, or -1 if it has none
}

// intoTree copies a staged file, and if deep is true what is staged in it.
func (c *copying) intoTree(m member, into realfs.Folder, name string, deep bool) error {
	source, stat, err := c.fs.stage.readable(m.role)
	if err != nil {
		return err
	}
	defer source.Close()
	if mode := uint32(stat.Mode) & 0o7777; mode&0o400 == 0 {
		defer func() { _ = source.Chmod(mode) }() // it matters only if the file stays staged
	}
	if c.fs.oneUser {
		stat.Uid, stat.Gid = math.MaxUint32, math.MaxUint32 // nobody can have chosen them
	}
	var synced bool
	c.fs.nodes.with(func() { synced = m.role.usage.synced })
	var contents []member
	if deep && m.node.folder != nil {
		contents = c.fs.nodes.stagedIn(m.node)
	}
	return c.copy(m.node, source, &stat, into, name, synced, contents)
}

func (c *copying) copy(n *node, source realfs.File, like *realfs.Stat, into realfs.Folder, name string, sync bool, contents []member) error {
	var handles []*handle
	c.fs.nodes.with(func() { handles = slices.Clone(n.handles) })
	for _, h := range handles {
		h.writing.Lock()
	}
	c.paused = append(c.paused, handles...)

	file, err := into.Copy(name, source, n.fileType)
	if err != nil {
		return err
	}
	defer file.Close()
	for _, m := range contents {
		if err := c.intoTree(m, realfs.Folder{File: file}, m.name, true); err != nil {
			return err
		}
	}
	if err := file.Resemble(source, like); err != nil {
		return err
	}
	if sync && like.IsRegular() {
		if err := file.Sync(); err != nil {
			return err
		}
	}
	stat, err := file.Stat()
	made := copied{n, stat.ID(), -1}
	if err == nil && like.IsRegular() && (len(handles) > 0 || len(c.copies) == 0) {
		// A placeholder is copied beside other requests, and may yet gain a handle.
		made.file, err = file.Dup()
	}
	c.copies = append(c.copies, made)
	return err
}

// settle makes each node, and its open files, stand for its copy, in the given role.
func (c *copying) settle(as *role) (err error) {
	for _, made := range c.copies {
		n := made.of
		var was *role
		done := c.fs.locks.follow(made)
		c.fs.nodes.with(func() {
			was, n.file = n.role, made.id
			c.fs.nodes.setRole(n, as)
			for _, h := range n.handles {
				h.changed.Store(false) // its next write is another file's first
				err = errors.Join(err, h.file.Become(made.file))
			}
			c.fs.nodes.prune(n)
		})
		done()
		if was.isStaged() {
			c.fs.stage.discard(was)
		}
		c.fs.expireAttr(n)
	}
	if err != nil {
		return c.fs.server.stop(err) // or writes would go astray
	}
	return nil
}

func (c *copying) end() {
	for _, h := range c.paused {
		h.writing.Unlock()
	}
	for _, made := range c.copies {
		made.file.Close()
	}
}

package fuse

import (
	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/realfs"
	"github.com/roguard/roguard/policy"
)

// A placeholder is staged even where the rules allow its name. This file has the
// ways in which it becomes real.

// realiseIfAllowed makes a placeholder real, because it is about to get content.
func (fs *filesystem) realiseIfAllowed(n *node, by *audit.Process) error {
	if at := fs.nodes.locate(n); !at.role.isPlaceholder() || !at.attached || !fs.goesAhead(policy.Write, at.path) {
		return nil
	}
	fs.realising.Lock()
	defer fs.realising.Unlock()
	return fs.realise(n, by)
}

// prepare makes the placeholders above a place real, if a real name is about to be made there.
func (fs *filesystem) prepare(at *place, fileType uint32, by *audit.Process) error {
	if !at.parentRole.isPlaceholder() || !fs.goesAhead(accessToName(fileType), at.path) {
		return nil
	}
	fs.realising.Lock()
	defer fs.realising.Unlock()
	if err := fs.realise(at.parent, by); err != nil {
		return err
	}
	again, err := fs.placeOf(at.parent, at.name)
	if err == nil {
		*at = *again
	}
	return err
}

func (fs *filesystem) goesAhead(access policy.Access, path string) bool {
	return fs.rules.Now().Observe() || fs.rules.Allows(access, path)
}

func (fs *filesystem) realise(n *node, by *audit.Process) error {
	var self member
	var parent *node
	fs.nodes.with(func() { self, parent = member{n.name, n, n.role}, n.parent })
	if !self.role.isPlaceholder() {
		return nil
	}
	if err := fs.realise(parent, by); err != nil {
		return err
	}
	at, err := fs.placeOf(parent, self.name)
	if err != nil {
		return err
	}
	defer at.Close()
	e := audit.Event{Op: audit.OpCreate, Path: at.path, Change: true, Process: by}
	if n.folder != nil {
		e.Op, e.Folder = audit.OpMkdir, true
	}
	c := copying{fs: fs}
	defer c.end()
	err = fs.gate(&e,
		func(r *ruling) { r.need(accessToName(n.fileType), at.path) },
		func() error { return c.intoTree(self, at.Folder, at.name, false) })
	if err != nil {
		return err
	}
	return c.settle(nil)
}

// giveWay ends a placeholder whose name has appeared on the disk. If it can, its
// node goes on to stand for the real file, and keeps what is mounted on it.
func (fs *filesystem) giveWay(n *node, onDisk *realfs.Stat) {
	var was *role
	fs.nodes.with(func() {
		if !n.role.isPlaceholder() || n.detached {
			return
		}
		if was = n.role; n.follow(onDisk) {
			fs.nodes.setRole(n, nil)
		} else {
			n.parent.release(n.name)
			fs.nodes.retire(n)
		}
	})
	if was != nil {
		fs.stage.discard(was)
	}
}

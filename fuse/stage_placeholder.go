package fuse

import (
	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/realfs"
	"github.com/roguard/roguard/policy"
)

// A placeholder is staged even where the rules allow its name. This file has the
// ways in which it becomes real.

// materialiseIfAllowed makes the request's node real if it is a placeholder, because it is about to get content.
func (s *stage) materialiseIfAllowed(req *request) error {
	at := s.fs.nodes.locate(req.node)
	if !at.role.isPlaceholder() || !at.attached || !req.goesAhead(policy.Write, at.path) {
		return nil
	}
	return s.materialise(req, req.node)
}

// materialiseParent makes the placeholders above a name real, if a real file is about to get that name.
func (s *stage) materialiseParent(req *request, at *dentry, fileType uint32) error {
	if !at.parentRole.isPlaceholder() || !req.goesAhead(accessToName(fileType), at.path) {
		return nil
	}
	if err := s.materialise(req, at.parent); err != nil {
		return err
	}
	again, err := s.fs.dentryOf(req, at.parent, at.name, toUse)
	if err == nil {
		*at = *again
	}
	return err
}

func (req *request) goesAhead(access policy.Access, path string) bool {
	return req.policy.Observe() || req.forecast(access, path).Allowed
}

// materialise locks the placeholders from n upwards, and only then makes them real, from the top down.
func (s *stage) materialise(req *request, n *node) error {
	var placeholder stagedName
	var parent *node
	s.fs.nodes.with(func() {
		placeholder = stagedName{n.name, n, n.role}
		parent = n.parent
	})
	if !placeholder.role.isPlaceholder() {
		return nil
	}
	if err := req.lock(n, self, toRename); err != nil {
		return err
	}
	if !s.fs.nodes.locate(n).role.isPlaceholder() {
		return nil // Another request was quicker.
	}
	if err := s.materialise(req, parent); err != nil {
		return err
	}
	return s.enterTree(req, placeholder, parent)
}

// enterTree gates the making of a staged name, without what is in it, in its real folder.
func (s *stage) enterTree(req *request, staged stagedName, parent *node) error {
	n := staged.node
	at, err := s.fs.dentryOf(req, parent, staged.name, toRename)
	if err != nil {
		return err
	}
	defer at.Close()
	e := audit.Event{Op: audit.OpCreate, Path: at.path, Folder: n.folder != nil, Change: true}
	if e.Folder {
		e.Op = audit.OpMkdir
	}
	t := transfer{stage: s}
	defer t.close()
	err = s.fs.gate(req, &e,
		func(d *decider) { d.need(accessToName(n.fileType), at.path) },
		func() error { return t.intoTree(staged, at.Folder, at.name, false) })
	if err != nil {
		return err
	}
	return t.commit(nil)
}

// dropPlaceholder ends a placeholder whose name has appeared on the disk. If it can, its
// node goes on to stand for the real file, and keeps what is mounted on it.
func (s *stage) dropPlaceholder(n *node, onDisk *realfs.Stat) {
	var was *role
	nodes := s.fs.nodes
	nodes.with(func() {
		if !n.role.isPlaceholder() || n.detached {
			return
		}
		was = n.role
		if n.followLocked(onDisk) {
			nodes.setRoleLocked(n, nil)
		} else {
			n.parent.detachLocked(n.name)
			nodes.retireLocked(n)
		}
	})
	if was != nil {
		s.discard(was)
	}
}

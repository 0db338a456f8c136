package fuse

import (
	"path"
	"syscall"

	gofuse "github.com/hanwen/go-fuse/v2/fuse"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/realfs"
	"github.com/roguard/roguard/policy"
)

// A move is one rename.
type move struct {
	event    audit.Event
	from, to *dentry
	flags    uint32
	moved    *fileInfo
	replaced *fileInfo // nil if the new name is free
	role     *role     // of the new name
}

func (fs *filesystem) Rename(signal interrupt, in *gofuse.RenameIn, oldName, newName string) gofuse.Status {
	if in.Flags&^renameFlags != 0 {
		return gofuse.EINVAL
	}
	return fs.gated(signal, &in.InHeader, oldName, toRename, func(req *request) error {
		newParent, err := fs.nodes.get(in.Newdir)
		if err != nil {
			return err
		}
		from, err := fs.dentryOf(req, req.node, oldName, toRename)
		if err != nil {
			return err
		}
		defer from.Close()
		to, err := fs.dentryOf(req, newParent, newName, toRename)
		if err != nil {
			return err
		}
		defer to.Close()
		m := move{from: from, to: to, flags: in.Flags}
		if err := fs.findEnds(req, &m, newName); err != nil {
			return err
		}
		defer fs.pinWhileInUse(to, m.replaced)()
		m.role = fs.stage.roleAfter(req, &m)
		if anyStaged(m.moved.role, m.role, to.parentRole) || fs.stage.holds(m.replaced) {
			err = fs.stage.rename(req, &m)
		} else {
			err = fs.rename(req, &m, m.act)
		}
		if err == nil {
			fs.noteMove(&m)
		}
		return err
	})
}

// findEnds completes m with what its two names stand for. newName is spelled as the caller did.
func (fs *filesystem) findEnds(req *request, m *move, newName string) (err error) {
	m.moved, err = fs.find(m.from)
	if err != nil {
		return err
	}
	if m.moved.node == nil {
		return syscall.ESTALE
	}
	if m.to.path == m.from.path && m.to.name != newName {
		// Only the spelling changes.
		m.to.name = newName
		m.to.path = join(path.Dir(m.to.path), newName)
	} else {
		m.replaced, err = fs.findIfAny(m.to)
		if err != nil {
			return err
		}
	}
	m.event = audit.Event{
		Op: audit.OpRename, Path: m.from.path, To: m.to.path, Folder: m.moved.stat.IsFolder(),
		Replaces: m.replaced != nil && !m.replaced.role.isStaged(), Exchange: m.flags&renameExchange != 0,
	}
	m.moved.role.describe(&m.event)
	return req.lockIfLinked(m.to, m.replaced)
}

func (m *move) act() error { return m.from.Rename(m.from.name, m.to.Folder, m.to.name, m.flags) }

func (fs *filesystem) rename(req *request, m *move, act func() error) error {
	e := &m.event
	// Renaming one name of a file onto another does nothing.
	e.Change = !e.Replaces || m.replaced.stat.ID() != m.moved.stat.ID()
	return fs.gate(req, e, func(d *decider) {
		if m.moved.role.isTemporary() {
			d.need(accessToName(m.moved.stat.Type()), m.to.path) // It is first, so that a refusal names the target.
		}
		if fs.movesWorktree(req, e) {
			e.Purpose = audit.Checkout
			d.need(policy.Folder, m.to.path)
			return
		}
		fs.examinePruning(req, d)
		fs.examineMove(d, &m.moved.stat, m.from.path, m.to.path)
		switch {
		case e.Replaces && e.Exchange:
			fs.examineMove(d, &m.replaced.stat, m.to.path, m.from.path)
		case e.Replaces:
			d.need(accessToName(m.replaced.stat.Type()), m.to.path)
		}
	}, func() error {
		if m.moved.role.isTemporary() && !e.Exchange {
			fs.keepGroup(m.from.Folder, m.from.name, m.to, m.replaced)
		}
		return fs.links.rename(m, act)
	})
}

// examineMove judges both ends of a move, for the name and everything beneath it.
func (fs *filesystem) examineMove(d *decider, moved *realfs.Stat, from, to string) {
	fs.examineMovedName(d, moved, from, to)
	if d.isSettled() || !moved.IsFolder() {
		return
	}
	for below, err := range fs.tree.Walk(from) {
		if err != nil {
			d.refuse(below.Path, "undecidable: the folder cannot be read: "+err.Error())
		}
		fs.examineMovedName(d, &below.Stat, below.Path, to+below.Path[len(from):])
		if d.isSettled() {
			return
		}
	}
}

func (fs *filesystem) examineMovedName(d *decider, moved *realfs.Stat, from, to string) {
	d.need(accessToName(moved.Type()), from)
	d.need(accessToName(moved.Type()), to)
	d.noteMoved(from, to)
	switch {
	case d.refused:
	case moved.IsFolder():
		fs.examineMovedFolder(d, from)
	case d.policy.IsConfigLock(to):
		d.needContent(to, policy.Content{})
	case d.policy.Vets(to):
		d.needContent(to, fs.contentChange(to, contentOf(fs.tree, from)))
	}
}

// noteMove brings the nodes up to date.
func (fs *filesystem) noteMove(m *move) {
	if m.moved.role == nil && m.role.isTemporary() && m.moved.stat.IsRegular() {
		fs.noteBackup(m.from, &m.moved.stat)
	}
	if m.replaced != nil && !m.event.Exchange {
		fs.detach(m.to, m.replaced)
	}
	fs.nodes.rename(m.from, m.to, m.event.Exchange)
	fs.nodes.with(func() {
		if m.event.Exchange && m.replaced.node != nil {
			m.replaced.node.role = m.moved.role
		}
		fs.nodes.setRoleLocked(m.moved.node, m.role)
	})
}

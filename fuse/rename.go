package fuse

import (
	"path"
	"syscall"

	gofuse "github.com/hanwen/go-fuse/v2/fuse"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/realfs"
)

// A move is one rename.
type move struct {
	event    audit.Event
	from, to *place
	flags    uint32
	moved    *entry
	replaced *entry // nil if the new name is free
	as       *role  // of the new name
}

func (fs *filesystem) Rename(_ interrupt, in *gofuse.RenameIn, oldName, newName string) gofuse.Status {
	if in.Flags&^renameFlags != 0 {
		return gofuse.EINVAL
	}
	if in.Flags&renameExchange == 0 {
		fs.preserveName(in.Newdir, newName)
		if fs.mayBeStaged(in.Newdir, newName) {
			fs.preserveName(in.NodeId, oldName)
		}
	}
	defer fs.lockForVetting(oldName, newName)()
	return fs.exclusive(&in.InHeader, func(req request) (err error) {
		m := move{flags: in.Flags}
		if m.from, m.moved, err = fs.existing(req.node, oldName); err != nil {
			return err
		}
		defer m.from.Close()
		newParent, err := fs.nodes.get(in.Newdir)
		if err != nil {
			return err
		}
		if m.to, err = fs.placeOf(newParent, newName); err != nil {
			return err
		}
		defer func() { m.to.Close() }()
		if m.replaced, err = fs.findIfAny(m.to); err != nil {
			return err
		}
		if m.to.path == m.from.path && m.to.name != newName {
			// Only the spelling changes.
			m.to.name, m.to.path, m.replaced = newName, join(path.Dir(m.to.path), newName), nil
		}
		defer fs.outlive(m.to, m.replaced)()
		return fs.rename(&m, req.caller)
	})
}

func (fs *filesystem) rename(m *move, by *audit.Process) error {
	m.event = audit.Event{
		Op: audit.OpRename, Path: m.from.path, To: m.to.path, Folder: m.moved.stat.IsFolder(), Process: by,
		Replaces: m.replaced != nil && !m.replaced.role.isStaged(), Exchange: m.flags&renameExchange != 0,
	}
	m.moved.role.describe(&m.event)
	m.as = fs.roleAfter(m)
	var err error
	switch {
	case m.moved.node == nil:
		return syscall.ESTALE
	case m.event.Exchange && (m.event.Staged || !m.event.Replaces && m.replaced != nil):
		return fs.declineExchange(m)
	case !m.event.Exchange && fs.holdsStaged(m.replaced):
		return syscall.ENOTEMPTY
	case m.event.Staged && m.as.isStaged():
		m.event.ToStaged, m.as.slot, m.as.usage = true, m.moved.role.slot, m.moved.role.usage
		err = fs.gate(&m.event, func(r *ruling) { r.allow(stagedRule) }, func() error { return nil })
	case m.as.isStaged():
		err = fs.backUp(&m.event, m.moved.node, m.as, m.from)
	case fs.restates(m):
		err = fs.restate(m)
	default:
		err = fs.moveIntoTree(m)
	}
	if err == nil {
		fs.noteMove(m)
	}
	return err
}

func (fs *filesystem) noteMove(m *move) {
	if m.moved.role == nil && m.as.isTemporary() && m.moved.stat.IsRegular() {
		fs.noteDisplaced(m.from, &m.moved.stat)
	}
	if m.replaced != nil && !m.event.Exchange {
		fs.dismiss(m.to, m.replaced)
	}
	fs.nodes.rename(m.from, m.to, m.event.Exchange)
	fs.nodes.with(func() {
		if m.event.Exchange && m.replaced.node != nil {
			m.replaced.node.role = m.moved.role
		}
		fs.nodes.setRole(m.moved.node, m.as)
	})
}

func (fs *filesystem) roleAfter(m *move) *role {
	as := fs.roleAt(m.to, m.moved.stat.Type(), m.event.Process)
	if m.replaced != nil && m.replaced.role.isTemporary() {
		as = new(*m.replaced.role)
	}
	// A real name is never hidden, and a real folder or FIFO is not copied out of the tree.
	isCopyable := m.moved.stat.IsRegular() || m.moved.stat.Type() == syscall.S_IFLNK
	if as.isStaged() && (m.event.Replaces || !m.event.Staged && !isCopyable) {
		return &role{purpose: as.purpose, target: as.target, draft: as.draft}
	}
	return as
}

// declineExchange answers as a filesystem without the flag does, so that the caller falls back.
func (fs *filesystem) declineExchange(m *move) error {
	m.event.ToStaged = !m.event.Replaces
	return fs.gate(&m.event, func(r *ruling) {
		r.allow(stagedRule)
		if !m.event.Staged {
			r.need(accessToName(m.moved.stat.Type()), m.from.path)
		}
		if !m.event.ToStaged {
			r.need(accessToName(m.moved.stat.Type()), m.to.path)
		}
	}, func() error { return syscall.EINVAL })
}

func (fs *filesystem) moveIntoTree(m *move) error {
	e := &m.event
	if err := fs.prepare(m.to, m.moved.stat.Type(), e.Process); err != nil {
		return err
	}
	if e.Staged {
		return fs.publish(e, member{node: m.moved.node, role: m.moved.role}, m.to, m.replaced, m.flags)
	}
	// Renaming one name of a file onto another does nothing.
	e.Change = !e.Replaces || m.replaced.stat.ID() != m.moved.stat.ID()
	err := fs.gate(e, func(r *ruling) {
		if m.moved.role.isTemporary() {
			r.need(accessToName(m.moved.stat.Type()), m.to.path) // first, so that a refusal names the real target
		}
		fs.examineMove(r, &m.moved.stat, m.from.path, m.to.path)
		switch {
		case e.Replaces && e.Exchange:
			fs.examineMove(r, &m.replaced.stat, m.to.path, m.from.path)
		case e.Replaces:
			r.need(accessToName(m.replaced.stat.Type()), m.to.path)
		}
	}, func() error {
		if m.to.parentRole.isStaged() {
			return syscall.EXDEV
		}
		if m.moved.role.isTemporary() && !e.Exchange {
			fs.keepGroup(m.from.Folder, m.from.name, m.to, m.replaced)
		}
		return m.from.Rename(m.from.name, m.to.Folder, m.to.name, m.flags)
	})
	if err == nil && e.Change {
		fs.links.moved(&m.moved.stat, m.from.path, m.to.path)
	}
	return err
}

// examineMove judges both ends of a move, for the name and everything beneath it.
func (fs *filesystem) examineMove(r *ruling, moved *realfs.Stat, from, to string) {
	r.need(accessToName(moved.Type()), from)
	r.need(accessToName(moved.Type()), to)
	fs.vetMove(r, moved, from, to)
	if r.refused || !moved.IsFolder() {
		return
	}
	fs.examineMovedFolder(r, from)
	for below, err := range fs.tree.Walk(from) {
		if err != nil {
			r.refuse(below.Path, "undecidable: the folder cannot be read: "+err.Error())
		}
		r.need(accessToName(below.Stat.Type()), below.Path)
		r.need(accessToName(below.Stat.Type()), to+below.Path[len(from):])
		fs.vetMove(r, &below.Stat, below.Path, to+below.Path[len(from):])
		if r.refused {
			return
		}
		if below.Stat.IsFolder() {
			fs.examineMovedFolder(r, below.Path)
		}
	}
}

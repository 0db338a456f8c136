package fuse

import (
	"crypto/rand"
	"path"
	"slices"
	"syscall"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/realfs"
	"github.com/roguard/roguard/internal/record/changes"
	"github.com/roguard/roguard/policy"
)

// This file has the renames and links that lead into the stage, out of it, or about in it.

// rename is filesystem.rename for a move that involves a staged name.
func (s *stage) rename(req *request, m *move) error {
	e := &m.event
	switch {
	case e.Exchange && (e.Staged || !e.Replaces && m.replaced != nil):
		return s.declineExchange(req, m)
	case !e.Exchange && s.hasNamesIn(m.replaced):
		return syscall.ENOTEMPTY
	case e.Staged && m.role.isStaged():
		e.ToStaged = true
		m.role.slot = m.moved.role.slot
		m.role.usage = m.moved.role.usage
		return s.fs.gate(req, e, (*decider).allowStaged, noAct)
	case m.role.isStaged():
		return s.backUp(req, e, m.moved.node, m.role, m.from)
	}
	if err := s.materialiseParent(req, m.to, m.moved.stat.Type()); err != nil {
		return err
	}
	switch {
	case e.Staged:
		return s.publish(req, m)
	case m.to.parentRole.isStaged():
		return s.fs.rename(req, m, crossDevice)
	}
	return s.fs.rename(req, m, m.act)
}

// link is filesystem.link for a link that involves a staged name. It makes a copy instead.
func (s *stage) link(req *request, l *linking) (stat realfs.Stat, err error) {
	if l.role.isStaged() {
		if found, _ := s.fs.findIfAny(l.to); found != nil {
			return stat, syscall.EEXIST
		}
		if err := s.backUp(req, &l.event, l.old, l.role, nil); err != nil {
			return stat, err
		}
		return s.tree.Stat(l.role.slot)
	}
	if err := s.materialiseParent(req, l.to, l.old.fileType); err != nil {
		return stat, err
	}
	switch {
	case l.file.role.isStaged():
		m := move{event: l.event, to: l.to, flags: renameNoReplace, moved: &fileInfo{node: l.old, role: l.file.role}}
		if err := s.publish(req, &m); err != nil {
			return stat, err
		}
		return l.to.StatOf(l.to.name)
	case l.to.parentRole.isStaged():
		return s.fs.link(req, l, crossDevice)
	}
	return s.fs.link(req, l, l.act)
}

// crossDevice is the act for taking a real file into a staged folder. It makes the caller fall back to copying.
func crossDevice() error { return syscall.EXDEV }

// declineExchange answers as a filesystem without the flag does, so that the caller falls back.
func (s *stage) declineExchange(req *request, m *move) error {
	m.event.ToStaged = !m.event.Replaces
	return s.fs.gate(req, &m.event, func(d *decider) {
		d.allowStaged()
		if !m.event.Staged {
			d.need(accessToName(m.moved.stat.Type()), m.from.path)
		}
		if !m.event.ToStaged {
			d.need(accessToName(m.moved.stat.Type()), m.to.path)
		}
	}, func() error { return syscall.EINVAL })
}

// publish gates a staged file's way into the tree, and with it that of everything in a staged folder.
// It enters under a name of ours and is then renamed, so that it appears whole or not at all.
func (s *stage) publish(req *request, m *move) error {
	t := transfer{stage: s}
	defer t.close()
	e, to := &m.event, m.to
	e.Change = true
	e.Interim = changes.StrayPrefix + rand.Text()[:10]
	source := stagedName{node: m.moved.node, role: m.moved.role}
	act := func() error {
		err := t.intoTree(source, to.Folder, e.Interim, true)
		if err == nil {
			s.fs.keepGroup(to.Folder, e.Interim, to, m.replaced)
			err = to.Rename(e.Interim, to.Folder, to.name, m.flags)
		}
		if err != nil {
			_ = to.RemoveAll(e.Interim) // If it stays, the log names it.
		}
		return err
	}
	examine := func(d *decider, staged stagedName) {
		d.need(accessToName(staged.node.fileType), path.Join(to.path, staged.name))
		if staged.node.folder == nil {
			d.needContent(path.Join(to.path, staged.name), policy.Content{})
		}
	}
	contents := s.namesBeneath(source.node)
	for _, staged := range slices.Backward(contents) {
		rest := act
		act = func() error {
			inner := audit.Event{
				Op: e.Op, Path: path.Join(e.Path, staged.name), To: path.Join(to.path, staged.name),
				Folder: staged.node.folder != nil, Change: true,
			}
			staged.role.describe(&inner)
			return s.fs.gate(req, &inner, func(d *decider) { examine(d, staged) }, rest)
		}
	}
	err := s.fs.gate(req, e, func(d *decider) {
		examine(d, source)
		if e.Replaces {
			d.need(accessToName(m.replaced.stat.Type()), to.path)
		}
		for _, staged := range contents {
			examine(d, staged)
		}
	}, act)
	if err != nil || e.Op == audit.OpLink {
		return err
	}
	return t.commit(nil)
}

// backUp gates, as e, the copying of a real file to a staged name. moved, if not
// nil, is the real name to remove once the copy is safe.
func (s *stage) backUp(req *request, e *audit.Event, n *node, as *role, moved *dentry) error {
	file, err := s.fs.pin(n)
	if err != nil {
		return err
	}
	defer file.Close()
	// The copy is readable, so all of the file's names must be.
	read := &audit.Event{Op: audit.OpRead}
	if err := s.fs.findAliases(req, read, file); err != nil {
		return err
	}
	if moved != nil {
		if err := req.lockIfLinked(moved, &fileInfo{stat: file.stat}); err != nil {
			return err
		}
	}
	t := transfer{stage: s}
	defer t.close()
	e.ToStaged = true
	e.Change = moved != nil
	err = s.fs.gate(req, e, func(d *decider) {
		d.needAs(file.role, accessToName(n.fileType), file.path)
		d.needFile(read, file)
		s.needRoom(d, e.To, file.stat.Size)
	}, func() error {
		return s.fill(as, e, func(folder realfs.Folder, name string) error {
			as.usage.size = file.stat.Size
			// If the real name goes, this is the only copy.
			err := t.copy(copySource{node: n, file: file.File, stat: &file.stat, sync: moved != nil}, folder, name)
			if err == nil && moved != nil {
				err = moved.Remove(moved.name, false)
			}
			return err
		})
	})
	if err != nil || moved == nil {
		return err
	}
	s.fs.links.unlinked(&file.stat, moved.path)
	return t.commit(as)
}

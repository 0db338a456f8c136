package fuse

import (
	"syscall"

	gofuse "github.com/hanwen/go-fuse/v2/fuse"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/realfs"
	"github.com/roguard/roguard/policy"
)

func (fs *filesystem) Link(signal interrupt, in *gofuse.LinkIn, name string, out *gofuse.EntryOut) gofuse.Status {
	return fs.gated(signal, &in.InHeader, name, toChange, func(req *request) error {
		old, err := fs.nodes.get(in.Oldnodeid)
		if err != nil {
			return err
		}
		// A request that has found the file to have one name must not go on once it has two.
		if err := req.lock(old, self, toRename); err != nil {
			return err
		}
		to, err := fs.dentryOf(req, req.node, name, toChange)
		if err != nil {
			return err
		}
		defer to.Close()
		file, err := fs.pin(old)
		if err != nil {
			return err
		}
		defer file.Close()
		l := linking{old: old, file: file, to: to, role: fs.stage.roleOfOld(req, to, old.fileType)}
		l.event = audit.Event{Op: audit.OpLink, Path: file.path, To: to.path}
		file.role.describe(&l.event)
		var stat realfs.Stat
		if anyStaged(file.role, l.role, to.parentRole) {
			stat, err = fs.stage.link(req, &l)
		} else {
			stat, err = fs.link(req, &l, l.act)
		}
		if err == nil {
			fs.enterNew(to, &stat, l.role, out)
		}
		return err
	})
}

// A linking is one request for a hard link.
type linking struct {
	event audit.Event
	old   *node
	file  *pinnedFile
	to    *dentry
	role  *role // of the new name
}

func (l *linking) act() error {
	if l.file.stat.Nlink == 0 {
		return syscall.ENOENT // The disk would allow it, since the run's folder still has the file.
	}
	return l.to.Link(l.to.name, l.file.File)
}

func (fs *filesystem) link(req *request, l *linking, act func() error) (realfs.Stat, error) {
	e := &l.event
	if err := fs.prepareLinks(req, e, l.old, l.file); err != nil {
		return realfs.Stat{}, err
	}
	err := fs.gate(req, e, func(d *decider) {
		d.needFile(e, l.file)
		d.need(accessToName(l.old.fileType), l.to.path)
		d.needContent(l.file.path, policy.Content{})
		d.needContent(l.to.path, policy.Content{})
		e.Change = true
		e.Aliases = nil
	}, func() error { return fs.links.link(l.file, l.to.path, act) })
	if err != nil {
		return realfs.Stat{}, err
	}
	fs.expireAttr(l.old)
	return l.to.StatOf(l.to.name)
}

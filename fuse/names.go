package fuse

import (
	"syscall"

	gofuse "github.com/hanwen/go-fuse/v2/fuse"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/fuse/internal/tempname"
)

// The handlers in this file give an existing file another name, or take one away.

func (fs *filesystem) Link(_ interrupt, in *gofuse.LinkIn, name string, out *gofuse.EntryOut) gofuse.Status {
	return fs.exclusive(&in.InHeader, func(req request) error {
		old, err := fs.nodes.get(in.Oldnodeid)
		if err != nil {
			return err
		}
		to, err := fs.placeOf(req.node, name)
		if err != nil {
			return err
		}
		defer func() { to.Close() }()
		as := fs.roleAt(to, old.fileType, req.caller)
		if err := fs.link(req, old, to, as); err != nil {
			return err
		}
		stat, err := to.StatOf(name)
		if as.isStaged() {
			stat, err = fs.stage.tree.Stat(as.slot)
		}
		if err == nil {
			fs.enterNew(to, &stat, as, out)
		}
		return err
	})
}

// roleAt returns the role that an existing file would have under a new name.
func (fs *filesystem) roleAt(at *place, fileType uint32, by *audit.Process) *role {
	return fs.temporaryRole(at, fileType, tempname.Creation{Path: at.path, Folder: fileType == syscall.S_IFDIR, By: by})
}

// link makes a copy instead if either name is staged.
func (fs *filesystem) link(req request, old *node, to *place, as *role) error {
	file, err := fs.pin(old)
	if err != nil {
		return err
	}
	defer file.Close()
	e := audit.Event{Op: audit.OpLink, Path: file.path, To: to.path, Process: req.caller}
	file.role.describe(&e)
	if as.isStaged() {
		if found, _ := fs.findIfAny(to); found != nil {
			return syscall.EEXIST
		}
		return fs.backUp(&e, old, as, nil)
	}
	if err := fs.prepare(to, old.fileType, req.caller); err != nil {
		return err
	}
	if file.role.isStaged() {
		return fs.publish(&e, member{node: old, role: file.role}, to, nil, renameNoReplace)
	}
	err = fs.gate(&e, func(r *ruling) {
		fs.examineFile(r, &e, file)
		r.need(accessToName(old.fileType), to.path)
		r.needContent(file.path, nil)
		r.needContent(to.path, nil)
		e.Change, e.Aliases = true, nil
	}, func() error {
		if to.parentRole.isStaged() {
			return syscall.EXDEV
		}
		if file.stat.Nlink == 0 {
			return syscall.ENOENT // The disk would allow it, since the run's folder still has the file.
		}
		return to.Link(to.name, file.File)
	})
	if err == nil {
		fs.links.linked(file, to.path)
		fs.expireAttr(old)
	}
	return err
}

func (fs *filesystem) Unlink(_ interrupt, header *gofuse.InHeader, name string) gofuse.Status {
	fs.preserveName(header.NodeId, name)
	return fs.remove(header, name, false)
}

func (fs *filesystem) Rmdir(_ interrupt, header *gofuse.InHeader, name string) gofuse.Status {
	return fs.remove(header, name, true)
}

func (fs *filesystem) remove(header *gofuse.InHeader, name string, isFolder bool) gofuse.Status {
	return fs.exclusive(header, func(req request) error {
		at, gone, err := fs.existing(req.node, name)
		if err != nil {
			return err
		}
		defer at.Close()
		defer fs.outlive(at, gone)()
		e := audit.Event{Op: audit.OpRemove, Path: at.path, Folder: isFolder, Change: !gone.role.isStaged(), Process: req.caller}
		gone.role.describe(&e)
		err = fs.gate(&e, func(r *ruling) { r.needAs(gone.role, accessToName(gone.stat.Type()), at.path) }, func() error {
			switch {
			case fs.holdsStaged(gone):
				return syscall.ENOTEMPTY
			case gone.role.isStaged():
				return nil
			}
			return at.Remove(name, isFolder)
		})
		if err == nil {
			fs.dismiss(at, gone)
		}
		return err
	})
}

// dismiss notes that a name no longer stands for what it did.
func (fs *filesystem) dismiss(at *place, gone *entry) {
	if gone.role.isStaged() {
		fs.unstage(at, gone)
		return
	}
	fs.nodes.remove(at, fs.remainsOf(&gone.stat))
	fs.links.unlinked(&gone.stat)
}

// existing is placeOf for a name that the kernel believes to exist.
func (fs *filesystem) existing(parent *node, name string) (*place, *entry, error) {
	at, err := fs.placeOf(parent, name)
	if err != nil {
		return nil, nil, err
	}
	found, err := fs.find(at)
	if err != nil {
		at.Close()
	}
	return at, found, err
}

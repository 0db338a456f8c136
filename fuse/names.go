package fuse

import (
	"errors"
	"syscall"

	gofuse "github.com/hanwen/go-fuse/v2/fuse"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/realfs"
)

// The handlers in this file change which names an existing file has.

func (fs *filesystem) Link(_ interrupt, in *gofuse.LinkIn, name string, out *gofuse.EntryOut) gofuse.Status {
	return fs.exclusive(&in.InHeader, func(req request) error {
		old, err := fs.nodes.get(in.Oldnodeid)
		if err != nil {
			return err
		}
		file, err := fs.pin(old)
		if err != nil {
			return err
		}
		defer file.Close()
		to, err := fs.placeOf(req.node, name)
		if err != nil {
			return err
		}
		defer to.Close()

		e := audit.Event{Op: audit.OpLink, To: to.path, Process: req.caller}
		err = fs.gate(&e, func(r *ruling) {
			fs.examineFile(r, &e, file)
			r.need(accessToName(file.stat.Type()), to.path)
			e.Change, e.Aliases = true, nil
		}, func() error { return to.Link(name, file.File) })
		if err != nil {
			return err
		}
		fs.links.linked(file, to.path)
		fs.expireAttr(old)
		stat, err := to.StatOf(name)
		if err == nil {
			fs.enter(req.node, name, &stat, out)
		}
		return err
	})
}

func (fs *filesystem) Unlink(_ interrupt, header *gofuse.InHeader, name string) gofuse.Status {
	return fs.remove(header, name, false)
}

func (fs *filesystem) Rmdir(_ interrupt, header *gofuse.InHeader, name string) gofuse.Status {
	return fs.remove(header, name, true)
}

func (fs *filesystem) remove(header *gofuse.InHeader, name string, isFolder bool) gofuse.Status {
	return fs.exclusive(header, func(req request) error {
		at, stat, err := fs.existing(req.node, name)
		if err != nil {
			return err
		}
		defer at.Close()
		e := audit.Event{Op: audit.OpRemove, Path: at.path, Folder: isFolder, Change: true, Process: req.caller}
		err = fs.gate(&e,
			func(r *ruling) { r.need(accessToName(stat.Type()), at.path) },
			func() error { return at.Remove(name, isFolder) })
		if err == nil {
			fs.nodes.remove(req.node, name)
			fs.links.unlinked(&stat)
		}
		return err
	})
}

// existing is placeOf for a name that the kernel believes to exist.
func (fs *filesystem) existing(parent *node, name string) (*place, realfs.Stat, error) {
	at, err := fs.placeOf(parent, name)
	if err != nil {
		return nil, realfs.Stat{}, err
	}
	stat, err := at.StatOf(name)
	if err != nil {
		at.Close()
	}
	return at, stat, err
}

func (fs *filesystem) Rename(_ interrupt, in *gofuse.RenameIn, oldName, newName string) gofuse.Status {
	if in.Flags&^renameFlags != 0 {
		return gofuse.EINVAL
	}
	return fs.exclusive(&in.InHeader, func(req request) error {
		from, moved, err := fs.existing(req.node, oldName)
		if err != nil {
			return err
		}
		defer from.Close()
		newParent, err := fs.nodes.get(in.Newdir)
		if err != nil {
			return err
		}
		to, err := fs.placeOf(newParent, newName)
		if err != nil {
			return err
		}
		defer to.Close()
		return fs.rename(req, from, to, &moved, in.Flags)
	})
}

func (fs *filesystem) rename(req request, from, to *place, moved *realfs.Stat, flags uint32) error {
	replaced, err := to.StatOf(to.name)
	if err != nil && !errors.Is(err, syscall.ENOENT) {
		return err
	}
	e := audit.Event{
		Op: audit.OpRename, Path: from.path, To: to.path, Folder: moved.IsFolder(), Process: req.caller,
		Replaces: err == nil, Exchange: flags&renameExchange != 0,
		// Renaming one name of a file onto another does nothing.
		Change: err != nil || replaced.ID() != moved.ID(),
	}
	err = fs.gate(&e, func(r *ruling) {
		fs.examineMove(r, moved, from.path, to.path)
		switch {
		case e.Replaces && e.Exchange:
			fs.examineMove(r, &replaced, to.path, from.path)
		case e.Replaces:
			r.need(accessToName(replaced.Type()), to.path)
		}
	}, func() error { return from.Rename(from.name, to.Folder, to.name, flags) })
	if err != nil {
		return err
	}
	fs.nodes.rename(from, to, e.Exchange)
	if e.Change {
		fs.links.moved(moved, from.path, to.path)
	}
	return nil
}

// examineMove judges both ends of a move, for the name and everything beneath it.
func (fs *filesystem) examineMove(r *ruling, moved *realfs.Stat, from, to string) {
	r.need(accessToName(moved.Type()), from)
	r.need(accessToName(moved.Type()), to)
	if r.refused || !moved.IsFolder() {
		return
	}
	for entry, err := range fs.tree.Walk(from) {
		if err != nil {
			r.refuse(entry.Path, "undecidable: the folder cannot be read: "+err.Error())
		}
		r.need(accessToName(entry.Stat.Type()), entry.Path)
		r.need(accessToName(entry.Stat.Type()), to+entry.Path[len(from):])
		if r.refused {
			return
		}
	}
}

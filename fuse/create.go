package fuse

import (
	"errors"
	"syscall"

	gofuse "github.com/hanwen/go-fuse/v2/fuse"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/realfs"
)

// makeName gates the making of a new file of the given mode, and tells the kernel of it.
func (fs *filesystem) makeName(req request, e *audit.Event, name string, mode uint32, out *gofuse.EntryOut, act func(realfs.Folder) error) (*node, error) {
	at, err := fs.placeOf(req.node, name)
	if err != nil {
		return nil, err
	}
	defer at.Close()
	fileType := mode & syscall.S_IFMT
	e.Path, e.Folder, e.Change, e.Process = at.path, fileType == syscall.S_IFDIR, true, req.caller
	err = fs.gate(e, func(r *ruling) {
		r.need(accessToName(fileType), at.path)
		if fileType == syscall.S_IFBLK || fileType == syscall.S_IFCHR {
			r.refuse(at.path, "device nodes are never made")
		}
	}, func() error {
		return fs.asCaller(req, func() error { return act(at.Folder) })
	})
	if err != nil {
		return nil, err
	}
	stat, err := at.StatOf(name)
	if err != nil {
		return nil, err
	}
	stat = at.UndoUmask(name, stat, mode)
	return fs.enter(req.node, name, &stat, out), nil
}

func (fs *filesystem) Create(_ interrupt, in *gofuse.CreateIn, name string, out *gofuse.CreateOut) gofuse.Status {
	return fs.shared(&in.InHeader, func(req request) error {
		file := realfs.File(-1)
		e := audit.Event{Op: audit.OpCreate}
		n, err := fs.makeName(req, &e, name, syscall.S_IFREG|in.Mode&0o7777, &out.EntryOut, func(folder realfs.Folder) (err error) {
			file, err = folder.Create(name, int(in.Flags)&syscall.O_ACCMODE, in.Mode)
			return err
		})
		if err == nil {
			out.Fh = fs.nodes.addHandle(&handle{node: n, file: file, opener: req.caller, openSeq: e.Seq, changed: true})
			return nil
		}
		if file >= 0 {
			file.Close()
		}
		// The file appeared from outside. The kernel's retry opens it, and is judged as such.
		if errors.Is(err, syscall.EEXIST) && in.Flags&syscall.O_EXCL == 0 {
			return syscall.ESTALE
		}
		return err
	})
}

func (fs *filesystem) Mkdir(_ interrupt, in *gofuse.MkdirIn, name string, out *gofuse.EntryOut) gofuse.Status {
	return fs.makeUnopened(&in.InHeader, audit.Event{Op: audit.OpMkdir}, name, syscall.S_IFDIR|in.Mode&0o7777, out,
		func(folder realfs.Folder) error { return folder.Mkdir(name, in.Mode) })
}

func (fs *filesystem) Mknod(_ interrupt, in *gofuse.MknodIn, name string, out *gofuse.EntryOut) gofuse.Status {
	return fs.makeUnopened(&in.InHeader, audit.Event{Op: audit.OpMknod}, name, in.Mode, out,
		func(folder realfs.Folder) error { return folder.Mknod(name, in.Mode, in.Rdev) })
}

func (fs *filesystem) Symlink(_ interrupt, header *gofuse.InHeader, target, name string, out *gofuse.EntryOut) gofuse.Status {
	return fs.makeUnopened(header, audit.Event{Op: audit.OpSymlink, Detail: target}, name, syscall.S_IFLNK, out,
		func(folder realfs.Folder) error { return folder.Symlink(name, target) })
}

func (fs *filesystem) makeUnopened(header *gofuse.InHeader, e audit.Event, name string, mode uint32, out *gofuse.EntryOut, act func(realfs.Folder) error) gofuse.Status {
	return fs.shared(header, func(req request) error {
		_, err := fs.makeName(req, &e, name, mode, out, act)
		return err
	})
}

package fuse

import (
	"cmp"
	"errors"
	"syscall"

	gofuse "github.com/hanwen/go-fuse/v2/fuse"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/fuse/internal/tempname"
	"github.com/roguard/roguard/internal/lib/realfs"
)

// A making is a request for a new name.
type making struct {
	event audit.Event
	name  string
	mode  uint32 // with the file's type
	umask uint32
	asked uint32 // mode, before the umask
	// flags are open(2)'s. What is not made by opening is always exclusive.
	flags uint32
	// act may be given another name, in the stage.
	act func(in realfs.Folder, name string, mode uint32) error
}

func (m *making) creation(by *audit.Process) tempname.Creation {
	exclusive := m.flags&syscall.O_EXCL != 0 || m.event.Op != audit.OpCreate
	return tempname.Creation{
		Exclusive: exclusive, By: by,
		Private: exclusive && m.mode&0o077 == 0 && (m.event.Op == audit.OpMkdir || m.flags&syscall.O_ACCMODE == syscall.O_RDWR),
	}
}

// makeName gates the making of a new file, and tells the kernel of it.
func (fs *filesystem) makeName(req request, m *making, out *gofuse.EntryOut) (*node, realfs.ID, error) {
	at, err := fs.placeOf(req.node, m.name)
	if err != nil {
		return nil, realfs.ID{}, err
	}
	defer func() { at.Close() }()
	as := fs.newRole(at, m.mode&syscall.S_IFMT, m.creation(req.caller))
	m.event.Path, m.event.Folder, m.event.Process = at.path, m.mode&syscall.S_IFMT == syscall.S_IFDIR, req.caller
	as.describe(&m.event)
	m.asked = m.mode
	if m.mode&m.umask != 0 && (as.isStaged() || !at.HasDefaultACL()) {
		m.mode &^= m.umask
	}
	var stat realfs.Stat
	act := func(in realfs.Folder, name string) error {
		return fs.asCaller(req, func() error { return m.act(in, name, m.mode) })
	}
	if as.isStaged() {
		stat, err = fs.makeStaged(m, at, as, act)
	} else {
		stat, err = fs.makeReal(m, at, as, act)
	}
	if err != nil {
		return nil, realfs.ID{}, err
	}
	return fs.enterNew(at, &stat, as, out), stat.ID(), nil
}

// enterNew is enter for a name that we have just made.
func (fs *filesystem) enterNew(at *place, stat *realfs.Stat, as *role, out *gofuse.EntryOut) *node {
	fs.nodes.remove(at, nil)
	n := fs.enter(at, stat, out)
	fs.nodes.with(func() { fs.nodes.setRole(n, as) })
	return n
}

func (fs *filesystem) makeReal(m *making, at *place, as *role, act func(realfs.Folder, string) error) (realfs.Stat, error) {
	fileType := m.mode & syscall.S_IFMT
	if err := fs.prepare(at, fileType, m.event.Process); err != nil {
		return realfs.Stat{}, err
	}
	m.event.Change = true
	var stat realfs.Stat
	var statErr error
	err := fs.gate(&m.event, func(r *ruling) {
		if fileType == syscall.S_IFBLK || fileType == syscall.S_IFCHR {
			r.refuse(at.path, "device nodes are never made")
			r.binds = true // The mount is nodev, but the real folder need not be.
		}
		r.needAs(as, accessToName(fileType), at.path)
	}, func() error {
		if at.parentRole.isStaged() {
			return syscall.EPERM // as for any type of file that a filesystem lacks
		}
		err := act(at.Folder, at.name)
		if err == nil && fileType == syscall.S_IFREG {
			fs.keepGroup(at.Folder, at.name, at, nil)
		}
		if err == nil {
			stat, statErr = madeAs(at.Folder, at.name, m.mode) // it may set the mode, which is part of the change
		}
		return err
	})
	return stat, cmp.Or(err, statErr)
}

func (fs *filesystem) makeStaged(m *making, at *place, as *role, act func(realfs.Folder, string) error) (stat realfs.Stat, err error) {
	if found, err := fs.findIfAny(at); err != nil {
		return stat, err
	} else if found != nil {
		return stat, syscall.EEXIST
	}
	err = fs.gate(&m.event, func(r *ruling) { fs.examineRoom(r, at.path, 0) }, func() error {
		return fs.stage.fill(as, m.event.Seq, func(in realfs.Folder, name string) (err error) {
			if err = act(in, name); err == nil {
				_, err = madeAs(in, name, m.mode)
			}
			if err == nil {
				in.Inherit(name, at.Folder, m.asked)
				stat, err = in.StatOf(name)
			}
			return err
		})
	})
	return stat, err
}

func madeAs(in realfs.Folder, name string, mode uint32) (realfs.Stat, error) {
	stat, err := in.StatOf(name)
	if err != nil {
		return stat, err
	}
	return in.UndoUmask(name, stat, mode), nil
}

func (fs *filesystem) Create(_ interrupt, in *gofuse.CreateIn, name string, out *gofuse.CreateOut) gofuse.Status {
	return fs.shared(&in.InHeader, func(req request) error {
		h := &handle{file: -1, opener: req.caller, fills: fs.fills(in.Flags)}
		m := making{event: audit.Event{Op: audit.OpCreate}, name: name, mode: syscall.S_IFREG | in.Mode&0o7777, umask: in.Umask, flags: in.Flags}
		m.act = func(folder realfs.Folder, name string, mode uint32) (err error) {
			h.file, err = folder.Create(name, int(in.Flags)&syscall.O_ACCMODE, mode)
			return err
		}
		n, made, err := fs.makeName(req, &m, &out.EntryOut)
		if err == nil {
			h.node, h.openSeq = n, m.event.Seq
			h.changed.Store(m.event.Purpose != audit.Placeholder)
			out.Fh, err = fs.nodes.addHandle(h, made, true)
			out.OpenFlags = fs.flushFlag(h, in.Flags)
			if h.uncached {
				out.OpenFlags |= gofuse.FOPEN_DIRECT_IO
			}
			return err
		}
		h.file.Close()
		// The file appeared from outside. The kernel's retry opens it, and is judged as such.
		if errors.Is(err, syscall.EEXIST) && in.Flags&syscall.O_EXCL == 0 {
			return syscall.ESTALE
		}
		return err
	})
}

func (fs *filesystem) Mkdir(_ interrupt, in *gofuse.MkdirIn, name string, out *gofuse.EntryOut) gofuse.Status {
	return fs.makeUnopened(&in.InHeader, out, &making{
		event: audit.Event{Op: audit.OpMkdir}, name: name, mode: syscall.S_IFDIR | in.Mode&0o7777, umask: in.Umask,
		act: func(folder realfs.Folder, name string, mode uint32) error { return folder.Mkdir(name, mode) },
	})
}

func (fs *filesystem) Mknod(_ interrupt, in *gofuse.MknodIn, name string, out *gofuse.EntryOut) gofuse.Status {
	return fs.makeUnopened(&in.InHeader, out, &making{
		event: audit.Event{Op: audit.OpMknod}, name: name, mode: in.Mode, umask: in.Umask,
		act: func(folder realfs.Folder, name string, mode uint32) error { return folder.Mknod(name, mode, in.Rdev) },
	})
}

func (fs *filesystem) Symlink(_ interrupt, header *gofuse.InHeader, target, name string, out *gofuse.EntryOut) gofuse.Status {
	return fs.makeUnopened(header, out, &making{
		event: audit.Event{Op: audit.OpSymlink, LinkTarget: target}, name: name, mode: syscall.S_IFLNK,
		act: func(folder realfs.Folder, name string, _ uint32) error { return folder.Symlink(name, target) },
	})
}

func (fs *filesystem) makeUnopened(header *gofuse.InHeader, out *gofuse.EntryOut, m *making) gofuse.Status {
	return fs.shared(header, func(req request) error {
		_, _, err := fs.makeName(req, m, out)
		return err
	})
}

package fuse

import (
	"cmp"
	"errors"
	"syscall"

	gofuse "github.com/hanwen/go-fuse/v2/fuse"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/realfs"
	"github.com/roguard/roguard/policy"
)

// A creation is a request for a new file of any type.
type creation struct {
	event audit.Event
	name  string
	mode  uint32 // with the file's type
	umask uint32
	// flags are open(2)'s. What is not made by opening is always exclusive.
	flags uint32
	// act makes the file, which may be in another place than was asked for.
	act func(in realfs.Folder, name string, mode uint32) error
}

func (c *creation) fileType() uint32 { return c.mode & syscall.S_IFMT }

func (fs *filesystem) Create(signal interrupt, in *gofuse.CreateIn, name string, out *gofuse.CreateOut) gofuse.Status {
	return fs.gated(signal, &in.InHeader, name, toChange, func(req *request) error {
		h := &handle{file: -1, opener: req.caller, fills: fs.fills(in.Flags)}
		c := creation{
			event: audit.Event{Op: audit.OpCreate}, name: name,
			mode: syscall.S_IFREG | in.Mode&0o7777, umask: in.Umask, flags: in.Flags,
			act: func(folder realfs.Folder, name string, mode uint32) (err error) {
				h.file, err = folder.Create(name, int(in.Flags)&syscall.O_ACCMODE, mode)
				return err
			},
		}
		n, made, err := fs.makeName(req, &c, &out.EntryOut)
		if err != nil {
			h.file.Close()
			if errors.Is(err, syscall.EEXIST) && in.Flags&syscall.O_EXCL == 0 {
				return syscall.ESTALE // The file appeared from outside. The kernel's retry is judged as an open.
			}
			return err
		}
		h.node = n
		h.openSeq = c.event.Seq
		h.isCheckout = c.event.Purpose == audit.Checkout
		h.isBackdated = h.isCheckout && !req.policy.Decide(policy.Read, c.event.Path).Allowed
		// Making a placeholder changes nothing.
		h.changed.Store(c.event.Purpose != audit.Placeholder && !req.isWitnessed)
		out.Fh, err = fs.nodes.addHandle(h, made, true)
		out.OpenFlags = fs.flushFlag(h, in.Flags)
		if h.uncached {
			out.OpenFlags |= gofuse.FOPEN_DIRECT_IO
		}
		return err
	})
}

func (fs *filesystem) Mkdir(signal interrupt, in *gofuse.MkdirIn, name string, out *gofuse.EntryOut) gofuse.Status {
	return fs.makeUnopened(signal, &in.InHeader, out, &creation{
		event: audit.Event{Op: audit.OpMkdir}, name: name, mode: syscall.S_IFDIR | in.Mode&0o7777, umask: in.Umask,
		act: realfs.Folder.Mkdir,
	})
}

func (fs *filesystem) Mknod(signal interrupt, in *gofuse.MknodIn, name string, out *gofuse.EntryOut) gofuse.Status {
	return fs.makeUnopened(signal, &in.InHeader, out, &creation{
		event: audit.Event{Op: audit.OpMknod}, name: name, mode: in.Mode, umask: in.Umask,
		act: func(folder realfs.Folder, name string, mode uint32) error { return folder.Mknod(name, mode, in.Rdev) },
	})
}

func (fs *filesystem) Symlink(
	signal interrupt, header *gofuse.InHeader, target, name string, out *gofuse.EntryOut,
) gofuse.Status {
	return fs.makeUnopened(signal, header, out, &creation{
		event: audit.Event{Op: audit.OpSymlink, LinkTarget: target}, name: name, mode: syscall.S_IFLNK,
		act: func(folder realfs.Folder, name string, _ uint32) error { return folder.Symlink(name, target) },
	})
}

func (fs *filesystem) makeUnopened(
	signal interrupt, header *gofuse.InHeader, out *gofuse.EntryOut, c *creation,
) gofuse.Status {
	return fs.gated(signal, header, c.name, toChange, func(req *request) error {
		_, _, err := fs.makeName(req, c, out)
		return err
	})
}

// makeName gates the making of a new file, and tells the kernel of it.
func (fs *filesystem) makeName(req *request, c *creation, out *gofuse.EntryOut) (*node, realfs.ID, error) {
	at, err := fs.dentryOf(req, req.node, c.name, toChange)
	if err != nil {
		return nil, realfs.ID{}, err
	}
	defer at.Close()
	c.event.Path = at.path
	c.event.Folder = c.fileType() == syscall.S_IFDIR
	fs.describeCreation(req, &c.event)
	var as *role
	if c.event.Purpose != audit.Checkout {
		as = fs.stage.roleOfNew(req, at, c)
	}
	as.describe(&c.event)
	var stat realfs.Stat
	if anyStaged(as, at.parentRole) {
		stat, err = fs.stage.create(req, c, at, as)
	} else {
		stat, err = fs.create(req, c, at, as)
	}
	if err != nil {
		return nil, realfs.ID{}, err
	}
	return fs.enterNew(at, &stat, as, out), stat.ID(), nil
}

func (fs *filesystem) create(req *request, c *creation, at *dentry, as *role) (realfs.Stat, error) {
	mode := c.mode
	if mode&c.umask != 0 && !at.HasDefaultACL() {
		mode &^= c.umask
	}
	c.event.Change = true
	var stat realfs.Stat
	var statErr error
	err := fs.gate(req, &c.event, func(d *decider) {
		if c.fileType() == syscall.S_IFBLK || c.fileType() == syscall.S_IFCHR {
			d.refuse(at.path, "device nodes are never made")
			d.binds = true // The mount is nodev, but the real folder need not be.
		}
		d.folder = &at.Folder
		d.needAs(as, accessToName(c.fileType()), at.path)
	}, func() error {
		if err := fs.asCaller(req, func() error { return c.act(at.Folder, at.name, mode) }); err != nil {
			return err
		}
		if c.fileType() == syscall.S_IFREG {
			fs.keepGroup(at.Folder, at.name, at, nil)
		}
		stat, statErr = finishMode(at.Folder, at.name, mode)
		return nil
	})
	return stat, cmp.Or(err, statErr)
}

// finishMode describes a new file, once it has the mode that was asked for.
func finishMode(in realfs.Folder, name string, mode uint32) (realfs.Stat, error) {
	stat, err := in.StatOf(name)
	if err != nil {
		return stat, err
	}
	return in.UndoUmask(name, stat, mode), nil
}

// enterNew is enter for a name that we have just made.
func (fs *filesystem) enterNew(at *dentry, stat *realfs.Stat, as *role, out *gofuse.EntryOut) *node {
	fs.nodes.remove(at, nil)
	n := fs.enter(at, stat, out)
	fs.nodes.with(func() { fs.nodes.setRoleLocked(n, as) })
	return n
}

package fuse

import (
	"errors"
	"hash/maphash"
	"syscall"

	gofuse "github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"github.com/roguard/roguard/internal/lib/realfs"
)

func (fs *filesystem) Lookup(
	signal interrupt, header *gofuse.InHeader, name string, out *gofuse.EntryOut,
) gofuse.Status {
	return fs.inspect(signal, header.NodeId, name, toUse, func(req *request) error {
		at, err := fs.dentryOf(req, req.node, name, toUse)
		if err != nil {
			return err
		}
		defer at.Close()
		switch found, err := fs.findIfAny(at); {
		case err != nil:
			return err
		case found != nil:
			fs.enter(at, &found.stat, out)
		default:
			fs.nodes.remove(at, nil)
			out.SetEntryTimeout(fs.nodes.noteNegative(req.node, name)) // Node 0 makes a negative entry.
		}
		return nil
	})
}

// enter tells the kernel of a name.
func (fs *filesystem) enter(at *dentry, stat *realfs.Stat, out *gofuse.EntryOut) (n *node) {
	out.Attr = fs.attrOf(stat)
	fs.nodes.with(func() {
		n = fs.nodes.childLocked(at.parent, at.name, stat)
		n.shownSize = out.Size
		out.NodeId = n.id
		out.SetEntryTimeout(at.parent.nameTimeLocked(at.name))
		out.SetAttrTimeout(fs.nodes.attrTimeLocked(n, stat))
	})
	return n
}

func (fs *filesystem) Forget(nodeID, lookups uint64) { fs.nodes.forget(nodeID, lookups) }

func (fs *filesystem) GetAttr(signal interrupt, in *gofuse.GetAttrIn, out *gofuse.AttrOut) gofuse.Status {
	return fs.inspect(signal, in.NodeId, self, toUse, func(req *request) error {
		n := req.node
		file, err := fs.pinToInspect(n)
		if err != nil && !realfs.PinsAnything && fs.showByName(n, out) {
			return nil
		} else if err != nil {
			return fs.showLastAttr(n, out, err)
		}
		defer file.Close()
		if n.folder != nil && fs.watchFolder(n, realfs.Folder{File: file.File}) {
			file.stat, err = file.Stat() // It may have changed before the watch began.
		}
		fs.show(n, &file.stat, out)
		return err
	})
}

// showByName is for a file that cannot be pinned, and reports whether it is there.
func (fs *filesystem) showByName(n *node, out *gofuse.AttrOut) bool {
	at := fs.nodes.locate(n)
	stat, err := fs.tree.Stat(at.path)
	isThere := err == nil && at.attached && n.is(at.file, &stat)
	if isThere {
		fs.show(n, &stat, out)
	}
	return isThere
}

// showLastAttr is for a removed working directory, or FIFO, which is in use without a handle.
func (fs *filesystem) showLastAttr(n *node, out *gofuse.AttrOut, otherwise error) (err error) {
	fs.nodes.with(func() {
		switch {
		case n.lastAttr != nil:
			out.Attr = *n.lastAttr
		case n.locationLocked().attached:
			err = otherwise
		default:
			out.Attr = gofuse.Attr{
				Ino: fs.tree.Inode(n.file), Mode: n.fileType | 0o700, Size: n.shownSize, Owner: fs.self,
			}
		}
	})
	return err
}

// lastAttrOf returns what to show of a file that is losing a name.
func (fs *filesystem) lastAttrOf(stat *realfs.Stat) *gofuse.Attr {
	attr := fs.attrOf(stat)
	attr.Nlink--
	if stat.IsFolder() {
		attr.Nlink = 0
	}
	return &attr
}

// pinToInspect is pin, but an open file also answers after it was replaced from
// outside: fstat(2) looks like stat(2) to us, and cannot retry.
func (fs *filesystem) pinToInspect(n *node) (*pinnedFile, error) {
	file, err := fs.pin(n)
	if errors.Is(err, syscall.ESTALE) {
		file, err = fs.pin(n) // n may have followed its name
	}
	if err != nil {
		if open, handleErr := fs.pinByHandle(n); handleErr == nil {
			return open, nil
		}
	}
	return file, err
}

func (fs *filesystem) show(n *node, stat *realfs.Stat, out *gofuse.AttrOut) {
	out.Attr = fs.attrOf(stat)
	fs.nodes.with(func() {
		n.shownSize = out.Size
		out.SetTimeout(fs.nodes.attrTimeLocked(n, stat))
	})
}

// expireAttr makes the kernel ask for n's attributes again.
func (fs *filesystem) expireAttr(n *node) {
	if fs.device != nil {
		fs.device.Expire(n.id, false)
	}
}

func (fs *filesystem) attrOf(s *realfs.Stat) gofuse.Attr {
	attr := gofuse.Attr{
		Ino: fs.tree.Inode(s.ID()), Size: uint64(s.Size), Blocks: uint64(s.Blocks), Blksize: uint32(s.Blksize),
		Mode: uint32(s.Mode), Nlink: uint32(s.Nlink), Rdev: uint32(s.Rdev),
		Owner: gofuse.Owner{Uid: s.Uid, Gid: s.Gid},
		Atime: uint64(s.Atim.Sec), Atimensec: uint32(s.Atim.Nsec),
		Mtime: uint64(s.Mtim.Sec), Mtimensec: uint32(s.Mtim.Nsec),
		Ctime: uint64(s.Ctim.Sec), Ctimensec: uint32(s.Ctim.Nsec),
	}
	if fs.oneUser {
		attr.Owner = fs.self
	}
	return attr
}

// A version changes whenever a file's content does.
type version uint64

const (
	neverOpened version = iota
	outdated
)

func versionOf(s *realfs.Stat) version {
	return version(maphash.Comparable(hashSeed, [...]unix.Timespec{s.Mtim, s.Ctim}) + uint64(s.Size))
}

func (fs *filesystem) StatFs(signal interrupt, header *gofuse.InHeader, out *gofuse.StatfsOut) gofuse.Status {
	return fs.inspect(signal, header.NodeId, self, toUse, func(req *request) error {
		n := req.node
		if fs.nodes.locate(n).role.isStaged() {
			n = fs.nodes.root // Its file is on another disk than its name.
		}
		file, err := fs.pinToInspect(n)
		if err != nil {
			return err
		}
		defer file.Close()
		var stat syscall.Statfs_t
		err = syscall.Fstatfs(int(file.File), &stat)
		out.FromStatfsT(&stat)
		return err
	})
}

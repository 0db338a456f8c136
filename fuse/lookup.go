package fuse

import (
	"errors"
	"hash/maphash"
	"syscall"

	gofuse "github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"github.com/roguard/roguard/internal/lib/realfs"
)

func (fs *filesystem) Lookup(_ interrupt, header *gofuse.InHeader, name string, out *gofuse.EntryOut) gofuse.Status {
	return fs.inspect(header.NodeId, func(parent *node) error {
		at, err := fs.placeOf(parent, name)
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
			out.SetEntryTimeout(fs.nodes.noteAbsence(parent, name)) // node 0 is an absence that may be cached
		}
		return nil
	})
}

// enter tells the kernel of a name.
func (fs *filesystem) enter(at *place, stat *realfs.Stat, out *gofuse.EntryOut) (n *node) {
	out.Attr = fs.attrOf(stat)
	fs.nodes.with(func() {
		n = fs.nodes.child(at.parent, at.name, stat)
		n.shownSize, out.NodeId = out.Size, n.id
		out.SetEntryTimeout(at.parent.nameTime(at.name))
		out.SetAttrTimeout(fs.nodes.attrTime(n, stat))
	})
	return n
}

func (fs *filesystem) Forget(nodeID, lookups uint64) { fs.nodes.forget(nodeID, lookups) }

func (fs *filesystem) GetAttr(_ interrupt, in *gofuse.GetAttrIn, out *gofuse.AttrOut) gofuse.Status {
	return fs.inspect(in.NodeId, func(n *node) error {
		file, err := fs.pinToInspect(n)
		if err != nil && !realfs.PinsAnything && fs.showByName(n, out) {
			return nil
		} else if err != nil {
			return fs.showRemains(n, out, err)
		}
		defer file.Close()
		if n.folder != nil && !file.role.isStaged() && fs.watchFolder(n, realfs.Folder{File: file.File}) {
			file.stat, err = file.Stat() // it may have changed before the watch began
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

// showRemains is for a removed working directory, or FIFO, which is in use without a handle.
func (fs *filesystem) showRemains(n *node, out *gofuse.AttrOut, otherwise error) (err error) {
	fs.nodes.with(func() {
		switch {
		case n.remains != nil:
			out.Attr = *n.remains
		case n.location().attached:
			err = otherwise
		default:
			out.Attr = gofuse.Attr{Ino: fs.tree.Inode(n.file), Mode: n.fileType | 0o700, Size: n.shownSize, Owner: fs.self}
		}
	})
	return err
}

// remainsOf returns what to show of a file that is losing a name.
func (fs *filesystem) remainsOf(stat *realfs.Stat) *gofuse.Attr {
	attr := fs.attrOf(stat)
	if attr.Nlink--; stat.IsFolder() {
		attr.Nlink = 0
	}
	return &attr
}

// pinToInspect is pin, but an open file also answers after it was replaced from
// outside: fstat(2) looks like stat(2) to us, and cannot retry.
func (fs *filesystem) pinToInspect(n *node) (*object, error) {
	file, err := fs.pin(n)
	if errors.Is(err, syscall.ESTALE) {
		file, err = fs.pin(n) // n may have followed its name
	}
	if err != nil {
		if open, handleErr := fs.throughHandle(n); handleErr == nil {
			return open, nil
		}
	}
	return file, err
}

func (fs *filesystem) show(n *node, stat *realfs.Stat, out *gofuse.AttrOut) {
	out.Attr = fs.attrOf(stat)
	fs.nodes.with(func() {
		n.shownSize = out.Size
		out.SetTimeout(fs.nodes.attrTime(n, stat))
	})
}

// expireAttr makes the kernel ask for n's attributes again.
func (fs *filesystem) expireAttr(n *node) {
	if fs.device != nil {
		fs.device.expire(n.id, false)
	}
}

func (fs *filesystem) attrOf(s *realfs.Stat) gofuse.Attr {
	attr := gofuse.Attr{
		Ino: fs.tree.Inode(s.ID()), Size: uint64(s.Size), Blocks: uint64(s.Blocks), Blksize: uint32(s.Blksize),
		Mode: uint32(s.Mode), Nlink: uint32(s.Nlink), Rdev: uint32(s.Rdev), Owner: gofuse.Owner{Uid: s.Uid, Gid: s.Gid},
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

func (fs *filesystem) StatFs(_ interrupt, header *gofuse.InHeader, out *gofuse.StatfsOut) gofuse.Status {
	return fs.inspect(header.NodeId, func(n *node) error {
		if fs.nodes.locate(n).role.isStaged() {
			n = fs.nodes.root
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

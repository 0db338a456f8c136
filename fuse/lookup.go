package fuse

import (
	"errors"
	"syscall"
	"time"

	gofuse "github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"github.com/roguard/roguard/internal/realfs"
)

// cacheTime is how long the kernel may trust a name, its absence or its
// attributes. It bounds how late an edit from outside the mount is seen.
const cacheTime = time.Second

func (fs *filesystem) Lookup(_ interrupt, header *gofuse.InHeader, name string, out *gofuse.EntryOut) gofuse.Status {
	return fs.inspect(header.NodeId, func(parent *node) error {
		folder, _, err := fs.folderOf(parent)
		if err != nil {
			return err
		}
		defer folder.Close()
		switch stat, err := folder.StatOf(name); {
		case err == nil:
			fs.enter(parent, name, &stat, out)
			fs.nodes.with(func() { parent.renewed = time.Now() })
		case errors.Is(err, syscall.ENOENT):
			fs.nodes.remove(parent, name)
			out.SetEntryTimeout(cacheTime) // node 0 is an absence that may be cached
		default:
			return err
		}
		return nil
	})
}

// enter tells the kernel of a name.
func (fs *filesystem) enter(parent *node, name string, stat *realfs.Stat, out *gofuse.EntryOut) *node {
	out.Attr = fs.attrOf(stat)
	n := fs.nodes.child(parent, name, stat, out.Attr)
	out.NodeId = n.id
	out.SetEntryTimeout(cacheTime)
	out.SetAttrTimeout(attrTime(stat))
	return n
}

func (fs *filesystem) Forget(nodeID, lookups uint64) { fs.nodes.forget(nodeID, lookups) }

func (fs *filesystem) GetAttr(_ interrupt, in *gofuse.GetAttrIn, out *gofuse.AttrOut) gofuse.Status {
	return fs.inspect(in.NodeId, func(n *node) error {
		file, err := fs.pinToInspect(n)
		if err == nil {
			defer file.Close()
			fs.show(n, &file.stat, out)
			fs.expireOldListing(n)
			return nil
		}
		// A removed working directory, or FIFO, is in use without a handle.
		if _, attached := fs.nodes.path(n); !attached {
			fs.nodes.with(func() { out.Attr = n.shown })
			out.Nlink = 0
			return nil
		}
		return err
	})
}

// pinToInspect is pin, but an open file also answers after it was replaced from
// outside: fstat(2) looks like stat(2) to us, and cannot retry.
func (fs *filesystem) pinToInspect(n *node) (*object, error) {
	file, err := fs.pin(n)
	if err != nil {
		if open, handleErr := fs.throughHandle(n); handleErr == nil {
			return open, nil
		}
	}
	return file, err
}

func (fs *filesystem) show(n *node, stat *realfs.Stat, out *gofuse.AttrOut) {
	out.Attr = fs.attrOf(stat)
	out.SetTimeout(attrTime(stat))
	fs.nodes.with(func() { n.shown = out.Attr })
}

// attrTime is zero for a file with several names: the kernel takes them for
// separate files, and would not see a change through one in another.
func attrTime(stat *realfs.Stat) time.Duration {
	if stat.IsLinked() {
		return 0
	}
	return cacheTime
}

// expireAttr makes the kernel ask for n's attributes again.
func (fs *filesystem) expireAttr(n *node) {
	if fs.device != nil {
		fs.device.expire(n.id, false)
	}
}

func (fs *filesystem) attrOf(s *realfs.Stat) gofuse.Attr {
	attr := gofuse.Attr{
		Ino: fs.tree.Inode(s), Size: uint64(s.Size), Blocks: uint64(s.Blocks), Blksize: uint32(s.Blksize),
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
type version struct {
	size         int64
	mtime, ctime unix.Timespec
}

func versionOf(s *realfs.Stat) version { return version{s.Size, s.Mtim, s.Ctim} }

func (fs *filesystem) StatFs(_ interrupt, header *gofuse.InHeader, out *gofuse.StatfsOut) gofuse.Status {
	return fs.inspect(header.NodeId, func(n *node) error {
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

//go:build linux

package main

import (
	"errors"
	"io"
	"strings"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
)

// The numbers are from the kernel's include/uapi/linux/fuse.h.
const opForget, opBatchForget = 2, 42

var handlers = [...]func(*server, *node) error{
	1:  (*server).lookup,
	3:  (*server).getattr,
	4:  (*server).setattr,
	5:  (*server).readlink,
	6:  (*server).symlink,
	9:  (*server).mkdir,
	10: (*server).unlink,
	11: (*server).rmdir,
	12: (*server).rename,
	13: (*server).link,
	14: (*server).open,
	15: (*server).read,
	16: (*server).write,
	17: (*server).statfs,
	18: (*server).release,
	20: (*server).fsync,
	26: (*server).init,
	30: (*server).fsync,
	35: (*server).create,
	44: (*server).readdirplus,
}

// nameAfter returns the name that follows a T in the request. If there are two, a NUL is between them.
func nameAfter[T any](s *server) string {
	names := after[T](s)
	return string(names[:len(names)-1])
}

func (s *server) init(*node) error {
	const wanted = fuse.CAP_ASYNC_READ | fuse.CAP_ATOMIC_O_TRUNC | fuse.CAP_BIG_WRITES | fuse.CAP_READDIRPLUS |
		fuse.CAP_PARALLEL_DIROPS | fuse.CAP_HANDLE_KILLPRIV | fuse.CAP_MAX_PAGES | fuse.CAP_CACHE_SYMLINKS
	offer := in[fuse.InitIn](s)
	*out[fuse.InitOut](s) = fuse.InitOut{
		Major: 7, Minor: 31, Flags: offer.Flags & wanted, MaxReadAhead: offer.MaxReadAhead,
		MaxWrite: maxWrite, MaxPages: uint16(maxWrite / unix.Getpagesize()),
	}
	return nil
}

func (s *server) lookup(folder *node) error {
	err := s.describe(folder, nameAfter[fuse.InHeader](s), out[fuse.EntryOut](s))
	if errors.Is(err, unix.ENOENT) {
		return nil
	}
	return err
}

func (s *server) getattr(n *node) error {
	answer := out[fuse.AttrOut](s)
	answer.AttrValid = cacheSeconds
	if n.fd != closed || n.name == "" {
		return stat(n.fd, "", &answer.Attr)
	}
	return stat(n.parent.descriptor(), n.name, &answer.Attr)
}

// setattr leaves owners as they are, since the only user is root.
func (s *server) setattr(n *node) error {
	change := in[fuse.SetAttrIn](s)
	var err error
	if size, ok := change.GetSize(); ok {
		err = unix.Ftruncate(n.descriptor(), int64(size))
	}
	if mode, ok := change.GetMode(); ok && err == nil {
		err = unix.Fchmodat(n.parent.descriptor(), n.name, mode, 0)
	}
	if modified, ok := change.GetMTime(); ok && err == nil && n.name != "" {
		times := []unix.Timespec{{Nsec: unix.UTIME_OMIT}, unix.NsecToTimespec(modified.UnixNano())}
		err = unix.UtimesNanoAt(n.parent.descriptor(), n.name, times, unix.AT_SYMLINK_NOFOLLOW)
	}
	if err != nil {
		return err
	}
	return s.getattr(n)
}

func (s *server) readlink(n *node) error {
	return s.fill(unix.PathMax, func(room []byte) (int, error) {
		return unix.Readlinkat(n.parent.descriptor(), n.name, room)
	})
}

// made answers a request that makes a name, given how the call went.
func (s *server) made(folder *node, name string, err error) error {
	if err != nil {
		return err
	}
	return s.describe(folder, name, out[fuse.EntryOut](s))
}

func (s *server) symlink(folder *node) error {
	name, target, _ := strings.Cut(nameAfter[fuse.InHeader](s), "\x00")
	return s.made(folder, name, unix.Symlinkat(target, folder.descriptor(), name))
}

func (s *server) mkdir(folder *node) error {
	name := nameAfter[fuse.MkdirIn](s)
	return s.made(folder, name, unix.Mkdirat(folder.descriptor(), name, in[fuse.MkdirIn](s).Mode))
}

func (s *server) link(folder *node) error {
	old, name := s.nodes[in[fuse.LinkIn](s).Oldnodeid], nameAfter[fuse.LinkIn](s)
	return s.made(folder, name, unix.Linkat(old.parent.descriptor(), old.name, folder.descriptor(), name, 0))
}

func (s *server) unlink(folder *node) error { return s.unlinkWith(folder, 0) }
func (s *server) rmdir(folder *node) error  { return s.unlinkWith(folder, unix.AT_REMOVEDIR) }

func (s *server) unlinkWith(folder *node, flags int) error {
	name := nameAfter[fuse.InHeader](s)
	return folder.remove(name, func() error { return unix.Unlinkat(folder.descriptor(), name, flags) })
}

func (s *server) rename(from *node) error {
	// go-fuse has only the longer form of this request, which has flags.
	type renameIn struct {
		fuse.InHeader
		to uint64
	}
	to := s.nodes[in[renameIn](s).to]
	old, name, _ := strings.Cut(nameAfter[renameIn](s), "\x00")
	err := to.remove(name, func() error { return unix.Renameat(from.descriptor(), old, to.descriptor(), name) })
	if err != nil {
		return err
	}
	moved := from.children[old]
	delete(from.children, old)
	moved.parent = to
	moved.name = name
	to.children[name] = moved
	return nil
}

func (s *server) create(folder *node) error {
	request, name := in[fuse.CreateIn](s), nameAfter[fuse.CreateIn](s)
	fd, err := unix.Openat(folder.descriptor(), name, unix.O_RDWR|unix.O_CREAT|unix.O_EXCL, request.Mode)
	if err := s.made(folder, name, err); err != nil {
		return err
	}
	file := folder.children[name]
	file.fd = fd
	s.opened(file, request.Flags)
	return nil
}

func (s *server) open(file *node) error {
	flags := in[fuse.OpenIn](s).Flags
	if flags&unix.O_TRUNC != 0 {
		if err := unix.Ftruncate(file.descriptor(), 0); err != nil {
			return err
		}
	}
	s.opened(file, flags)
	return nil
}

func (s *server) opened(file *node, flags uint32) {
	s.opens++
	file.handles++
	answer := out[fuse.OpenOut](s)
	answer.OpenFlags = fuse.FOPEN_KEEP_CACHE
	if flags&unix.O_ACCMODE == unix.O_WRONLY {
		answer.OpenFlags |= fuse.FOPEN_DIRECT_IO // This saves a copy, and such a handle cannot be mapped anyway.
	}
}

func (s *server) release(file *node) error {
	file.handles--
	file.closeIfUnused()
	return nil
}

func (s *server) read(file *node) error {
	request := in[fuse.ReadIn](s)
	return s.fill(request.Size, func(room []byte) (int, error) {
		return unix.Pread(file.descriptor(), room, int64(request.Offset))
	})
}

func (s *server) write(file *node) error {
	n, err := unix.Pwrite(file.descriptor(), after[fuse.WriteIn](s), int64(in[fuse.WriteIn](s).Offset))
	out[fuse.WriteOut](s).Size = uint32(n)
	return err
}

func (s *server) fsync(n *node) error { return unix.Fsync(n.descriptor()) }

func (s *server) statfs(*node) error {
	var disk unix.Statfs_t
	err := unix.Fstatfs(s.nodes[fuse.FUSE_ROOT_ID].fd, &disk)
	*out[fuse.StatfsOut](s) = fuse.StatfsOut{
		Blocks: disk.Blocks, Bfree: disk.Bfree, Bavail: disk.Bavail, Bsize: uint32(disk.Bsize), NameLen: unix.NAME_MAX,
	}
	return err
}

func (s *server) readdirplus(folder *node) error {
	request := in[fuse.ReadIn](s)
	if _, err := unix.Seek(folder.descriptor(), int64(request.Offset), io.SeekStart); err != nil {
		return err
	}
	// An entry of the reply is several times as long as the disk's, so reading more would be wasted.
	listed := s.request[headerRoom:][:request.Size/4]
	length, err := unix.Getdents(folder.fd, listed)
	if err != nil {
		return err
	}
	return s.fill(request.Size, func(room []byte) (int, error) {
		list := fuse.NewDirEntryList(room, request.Offset)
		for rest := listed[:length]; len(rest) > 0; {
			var found fuse.DirEntry
			rest = rest[found.Parse(rest):]
			entry := list.AddDirLookupEntry(found)
			if entry == nil {
				break
			}
			if found.Name != "." && found.Name != ".." {
				_ = s.describe(folder, found.Name, entry) // Without a node, the kernel looks the name up itself.
			}
		}
		return len(list.Bytes()), nil
	})
}

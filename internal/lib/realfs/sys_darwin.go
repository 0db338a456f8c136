package realfs

import (
	"errors"
	"io"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Reopen opens the same file again, with other flags. One that has lost its name
// can be had only for what f allows.
func (f File) Reopen(flags int) (file File, err error) {
	err = f.byName(func(in Folder, name string) (err error) {
		file, err = openat(in.File, name, flags|unix.O_NOFOLLOW, 0)
		return err
	})
	if err == nil {
		return file, nil
	}
	held, _ := unix.FcntlInt(uintptr(f), unix.F_GETFL, 0)
	mode := held & unix.O_ACCMODE
	if !IsGone(err) && !errors.Is(err, unix.ESTALE) || mode != unix.O_RDWR && mode != flags&unix.O_ACCMODE {
		return -1, err
	}
	_, err = unix.Seek(int(f), 0, io.SeekStart)
	if err == nil && flags&unix.O_TRUNC != 0 {
		err = f.Truncate(0)
	}
	if err != nil {
		return -1, err
	}
	return f.Dup()
}

// Peek opens a regular file again, to read it.
func (f File) Peek() (File, error) { return f.Reopen(unix.O_RDONLY | unix.O_NONBLOCK) }

// KeepAccessTime cannot be done here.
func (File) KeepAccessTime() error { return unix.ENOTSUP }

// Become makes f, atomically and under the same number, a descriptor for other's open file.
func (f File) Become(other File) error {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	defer unix.CloseOnExec(int(f))
	return do(func() error { return unix.Dup2(int(other), int(f)) })
}

// Readlink returns a pinned symbolic link's target.
func (f File) Readlink() (target []byte, err error) {
	err = f.byName(func(in Folder, name string) error {
		buf := make([]byte, unix.PathMax)
		n, err := retry(func() (int, error) { return unix.Readlinkat(in.fd(), name, buf) })
		target = buf[:max(n, 0)]
		return err
	})
	return target, err
}

// Chmod sets the permission, set-id and sticky bits.
func (f File) Chmod(mode uint32) error { return do(func() error { return unix.Fchmod(int(f), mode) }) }

// Chown sets the owner and group. -1 leaves one as it is.
func (f File) Chown(uid, gid int) error {
	return do(func() error { return unix.Fchown(int(f), uid, gid) })
}

// SetTimes sets the access and modification times. futimes(2) would drop the nanoseconds.
func (f File) SetTimes(access, modification Time) error {
	list := unix.Attrlist{Bitmapcount: unix.ATTR_BIT_MAP_COUNT}
	var times []unix.Timespec
	add := func(attribute uint32, t Time) {
		if t.Now {
			now := time.Now()
			t.Sec, t.Nsec = now.Unix(), int64(now.Nanosecond())
		}
		if t.Set {
			list.Commonattr |= attribute
			times = append(times, unix.Timespec{Sec: t.Sec, Nsec: t.Nsec})
		}
	}
	add(unix.ATTR_CMN_MODTIME, modification) // in the order of their bits
	add(unix.ATTR_CMN_ACCTIME, access)
	if len(times) == 0 {
		return nil
	}
	size := uintptr(len(times)) * unsafe.Sizeof(times[0])
	_, _, errno := syscall.Syscall6(syscall.SYS_FSETATTRLIST,
		uintptr(f), uintptr(unsafe.Pointer(&list)), uintptr(unsafe.Pointer(&times[0])), size, 0, 0)
	if errno != 0 {
		return errno
	}
	return nil
}

// A resource fork is read and written in parts, whose offsets do not reach us.
const resourceFork = "com.apple.ResourceFork"

// GetXattr reads an extended attribute, or its size if buf is empty.
func (f File) GetXattr(name string, buf []byte) (int, error) {
	if name == resourceFork {
		return 0, unix.EPERM
	}
	return retry(func() (int, error) { return unix.Fgetxattr(int(f), name, buf) })
}

// ListXattr reads the attributes' names, or their size if buf is empty.
func (f File) ListXattr(buf []byte) (int, error) {
	return retry(func() (int, error) { return unix.Flistxattr(int(f), buf) })
}

// SetXattr sets an extended attribute. macFUSE adds flags that are the kernel's own.
func (f File) SetXattr(name string, value []byte, flags int) error {
	if name == resourceFork {
		return unix.EPERM
	}
	flags &= unix.XATTR_CREATE | unix.XATTR_REPLACE
	return do(func() error { return unix.Fsetxattr(int(f), name, value, flags) })
}

// RemoveXattr removes an extended attribute.
func (f File) RemoveXattr(name string) error {
	return do(func() error { return unix.Fremovexattr(int(f), name) })
}

// Append has no system call here, and macFUSE does not ask for it.
func (File) Append([]byte) (int, error) { return 0, unix.ENOTSUP }

// CopyFrom has no system call here, and macFUSE does not ask for it.
func (File) CopyFrom(File, int64, int64, int) (int, error) { return 0, unix.ENOTSUP }

// Clone makes name a private file that shares the blocks of an open one, where the disk can do that.
func (d Folder) Clone(name string, source File) error {
	return do(func() error { return unix.Fclonefileat(int(source), d.fd(), name, unix.CLONE_NOOWNERCOPY) })
}

// HasWriter cannot be told here.
func (File) HasWriter() bool { return false }

// Allocate declines, as many filesystems here do: F_PREALLOCATE is only a hint.
func (File) Allocate(uint32, int64, int64) error { return unix.ENOTSUP }

// Mknod makes only a regular file: the others cannot be made from a descriptor.
func (d Folder) Mknod(name string, mode, _ uint32) error {
	if mode&unix.S_IFMT != unix.S_IFREG {
		return unix.EPERM
	}
	file, err := d.Create(name, unix.O_WRONLY, mode)
	file.Close()
	return err
}

// Link gives file a further name.
func (d Folder) Link(name string, file File) error {
	return file.byName(func(in Folder, old string) error {
		return do(func() error { return unix.Linkat(in.fd(), old, d.fd(), name, 0) })
	})
}

// Rename is renameatx_np(2).
func (d Folder) Rename(name string, to Folder, newName string, flags uint32) error {
	return do(func() error { return unix.RenameatxNp(d.fd(), name, to.fd(), newName, flags) })
}

// As runs act if uid is our own. A new file takes its folder's group, whoever makes it.
func As(uid, _ int, act func() error) error {
	if uid != unix.Geteuid() {
		return unix.EPERM
	}
	return act()
}

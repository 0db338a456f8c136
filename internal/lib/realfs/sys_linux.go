package realfs

import (
	"errors"
	"os"
	"runtime"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// PinsAnything says that a pin needs no permission on the file, and suits every type of file.
const PinsAnything = true

const pinFlags = unix.O_PATH

func (t *Tree) open(path string, flags int) (File, error) {
	file, err := openBeneath(t.root, path, flags)
	if errors.Is(err, unix.ENOSYS) || errors.Is(err, unix.EPERM) {
		return t.stepwise(path, flags)
	}
	return file, err
}

// openBeneath takes a path that is too long for one call in as few parts as it can.
func openBeneath(at File, path string, flags int) (File, error) {
	if len(path) >= unix.PathMax {
		if cut := strings.LastIndexByte(path[:unix.PathMax], '/'); cut > 0 {
			folder, err := openBeneath(at, path[:cut], pinFlags|unix.O_DIRECTORY)
			if err != nil {
				return -1, err
			}
			defer folder.Close()
			return openBeneath(folder, path[cut+1:], flags)
		}
	}
	how := unix.OpenHow{
		Flags:   uint64(flags | unix.O_NOFOLLOW | unix.O_CLOEXEC),
		Resolve: unix.RESOLVE_BENEATH | unix.RESOLVE_NO_SYMLINKS,
	}
	fd, err := retry(func() (int, error) { return unix.Openat2(int(at), path, &how) })
	return File(fd), err
}

// Reopen opens the same file again, with other flags.
func (f File) Reopen(flags int) (File, error) { return openat(unix.AT_FDCWD, f.Self(), flags, 0) }

// Peek opens a regular file again, to read it without moving its access time or
// waiting for a lease. Only its owner and root may.
func (f File) Peek() (File, error) { return f.Reopen(unix.O_RDONLY | unix.O_NOATIME | unix.O_NONBLOCK) }

// KeepAccessTime has reads through f leave the file's access time as it is. Only its owner and root may.
func (f File) KeepAccessTime() error {
	_, err := unix.FcntlInt(uintptr(f), unix.F_SETFL, unix.O_NOATIME)
	return err
}

// Become makes f, atomically and under the same number, a descriptor for other's open file.
func (f File) Become(other File) error {
	return do(func() error { return unix.Dup3(int(other), int(f), unix.O_CLOEXEC) })
}

// Readlink returns a pinned symbolic link's target.
func (f File) Readlink() ([]byte, error) {
	buf := make([]byte, unix.PathMax)
	n, err := retry(func() (int, error) { return unix.Readlinkat(int(f), "", buf) })
	return buf[:max(n, 0)], err
}

// Chmod sets the permission, set-id and sticky bits.
func (f File) Chmod(mode uint32) error { return do(func() error { return unix.Chmod(f.Self(), mode) }) }

// Chown sets the owner and group. -1 leaves one as it is.
func (f File) Chown(uid, gid int) error {
	return do(func() error { return unix.Fchownat(int(f), "", uid, gid, unix.AT_EMPTY_PATH) })
}

// SetTimes sets the access and modification times.
func (f File) SetTimes(access, modification Time) error {
	times := []unix.Timespec{access.spec(), modification.spec()}
	return do(func() error { return unix.UtimesNanoAt(unix.AT_FDCWD, f.Self(), times, 0) })
}

func (t Time) spec() unix.Timespec {
	switch {
	case !t.Set:
		return unix.Timespec{Nsec: unix.UTIME_OMIT}
	case t.Now:
		return unix.Timespec{Nsec: unix.UTIME_NOW}
	}
	spec, _ := unix.TimeToTimespec(time.Unix(t.Sec, t.Nsec)) // cannot overflow on 64 bits
	return spec
}

// GetXattr reads an extended attribute, or its size if buf is empty.
func (f File) GetXattr(name string, buf []byte) (int, error) {
	return retry(func() (int, error) { return unix.Getxattr(f.Self(), name, buf) })
}

// ListXattr reads the attributes' names, or their size if buf is empty.
func (f File) ListXattr(buf []byte) (int, error) {
	return retry(func() (int, error) { return unix.Listxattr(f.Self(), buf) })
}

// SetXattr sets an extended attribute.
func (f File) SetXattr(name string, value []byte, flags int) error {
	return do(func() error { return unix.Setxattr(f.Self(), name, value, flags) })
}

// RemoveXattr removes an extended attribute.
func (f File) RemoveXattr(name string) error {
	return do(func() error { return unix.Removexattr(f.Self(), name) })
}

// Append writes at the end of the file, wherever another writer has left it.
func (f File) Append(data []byte) (int, error) {
	return retry(func() (int, error) { return unix.Pwritev2(int(f), [][]byte{data}, 0, unix.RWF_APPEND) })
}

// Allocate is fallocate(2).
func (f File) Allocate(mode uint32, offset, length int64) error {
	return do(func() error { return unix.Fallocate(int(f), mode, offset, length) })
}

// CopyFrom is copy_file_range(2).
func (f File) CopyFrom(source File, sourceOffset, offset int64, length int) (int, error) {
	return retry(func() (int, error) {
		return unix.CopyFileRange(int(source), &sourceOffset, int(f), &offset, length, 0)
	})
}

// Clone makes name a private file that shares the blocks of an open one, where the disk can do that.
func (d Folder) Clone(name string, source File) error {
	file, err := d.Create(name, unix.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	err = do(func() error { return unix.IoctlFileClone(int(file), int(source)) })
	if err != nil {
		_ = d.Remove(name, false) // It is empty.
	}
	return err
}

// HasWriter reports whether some process has the file open to write, or mapped so.
// f is open to read. Only the file's owner and root can tell.
func (f File) HasWriter() bool {
	_, err := unix.FcntlInt(uintptr(f), unix.F_SETLEASE, unix.F_RDLCK)
	if err == nil {
		_, _ = unix.FcntlInt(uintptr(f), unix.F_SETLEASE, unix.F_UNLCK) // Closing f ends the lease too.
	}
	return errors.Is(err, unix.EAGAIN)
}

// Mknod makes a file of any type but folder and symbolic link.
func (d Folder) Mknod(name string, mode, device uint32) error {
	return do(func() error { return unix.Mknodat(d.fd(), name, mode, int(device)) })
}

// Link gives file a further name.
func (d Folder) Link(name string, file File) error {
	return do(func() error { return unix.Linkat(unix.AT_FDCWD, file.Self(), d.fd(), name, unix.AT_SYMLINK_FOLLOW) })
}

// Rename is renameat2(2).
func (d Folder) Rename(name string, to Folder, newName string, flags uint32) error {
	return do(func() error { return unix.Renameat2(d.fd(), name, to.fd(), newName, uint(flags)) })
}

// As runs act so that what it creates belongs to uid and gid. It needs root.
func As(uid, gid int, act func() error) (err error) {
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var caps [2]unix.CapUserData
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := unix.Capget(&header, &caps[0]); err != nil {
		return err
	}
	// Taking another fsuid drops the capabilities that override permissions. The
	// kernel has checked the caller's, with groups that we cannot see, so we keep them.
	become := func(uid, gid int) error {
		return errors.Join(unix.Setfsgid(gid), unix.Setfsuid(uid), unix.Capset(&header, &caps[0]))
	}
	defer func() { err = errors.Join(err, become(unix.Geteuid(), unix.Getegid())) }()
	if err := become(uid, gid); err != nil {
		return err
	}
	// setfsuid(2) reports no errors, so ask what it did.
	gotUID, _ := unix.SetfsuidRetUid(-1)
	gotGID, _ := unix.SetfsgidRetGid(-1)
	if gotUID != uid || gotGID != gid {
		return unix.EPERM
	}
	return act()
}

// Self is a path that on Linux leads to f itself, even if f is a symbolic link or
// has lost its name. Few system calls accept a pinned descriptor directly.
func (f File) Self() string { return "/proc/self/fd/" + strconv.Itoa(int(f)) }

// Pin holds name without opening it.
func (d Folder) Pin(name string) (File, error) {
	return openat(d.File, name, pinFlags|unix.O_NOFOLLOW, 0)
}

// Path returns where f is, or was last.
func (f File) Path() (string, error) { return os.Readlink(f.Self()) }

// Names lists a folder from OpenFolder, without "." and "..".
func (d Folder) Names() ([]string, error) {
	var names []string
	buf := make([]byte, 8<<10)
	for {
		n, err := retry(func() (int, error) { return unix.ReadDirent(d.fd(), buf) })
		if err != nil || n == 0 {
			return names, err
		}
		_, _, names = unix.ParseDirent(buf[:n], -1, names)
	}
}

func (*Tree) register()   {}
func (*Tree) unregister() {}

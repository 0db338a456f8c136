package paths

import (
	"path/filepath"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// HasNoLink reports whether a path is known to pass no symbolic link. Here that takes a look at each name.
func HasNoLink(string) bool { return false }

// asOnDisk spells a path's folders as the kernel does, in its mount table and to Seatbelt.
func asOnDisk(path string) string {
	fd, err := unix.Open(path, unix.O_EVTONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil && path != "/" {
		return filepath.Join(asOnDisk(filepath.Dir(path)), filepath.Base(path))
	}
	defer func() { _ = unix.Close(fd) }()
	if spelt, err := OfDescriptor(fd); err == nil {
		return spelt
	}
	return path
}

// OfDescriptor returns where an open file is, or was last.
func OfDescriptor(fd int) (string, error) {
	var buf [unix.PathMax]byte
	_, _, errno := syscall.Syscall(syscall.SYS_FCNTL, uintptr(fd), unix.F_GETPATH, uintptr(unsafe.Pointer(&buf)))
	if errno != 0 {
		return "", errno
	}
	return unix.ByteSliceToString(buf[:]), nil
}

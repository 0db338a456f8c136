package fuse

import (
	"syscall"

	gofuse "github.com/hanwen/go-fuse/v2/fuse"
)

// The requests in this file never reach the real tree.

// Ioctl is never forwarded: some, such as FICLONE, change a file through a
// descriptor that was opened only to read.
func (*filesystem) Ioctl(interrupt, *gofuse.IoctlIn, []byte, *gofuse.IoctlOut, []byte) gofuse.Status {
	return gofuse.Status(syscall.ENOTTY)
}

// Tmpfile has no name to judge. Its users fall back to a named file.
func (*filesystem) Tmpfile(interrupt, *gofuse.CreateIn, *gofuse.CreateOut) gofuse.Status {
	return gofuse.ENOSYS
}

// Access is left to the mode bits, so that a program which asks first still
// makes its attempt, and the attempt is logged.
func (*filesystem) Access(interrupt, *gofuse.AccessIn) gofuse.Status { return gofuse.ENOSYS }

// These fall back to GetAttr and Write.

func (*filesystem) Statx(interrupt, *gofuse.StatxIn, *gofuse.StatxOut) gofuse.Status {
	return gofuse.ENOSYS
}

func (*filesystem) Writev(interrupt, *gofuse.WriteIn, [][]byte) (uint32, gofuse.Status) {
	return 0, gofuse.ENOSYS
}

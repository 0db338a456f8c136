package fuse

import (
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	capKillSetID = 0
	capKeepMode  = 0
	capNoOpendir = 0

	openToExec      = 0
	renameExchange  = unix.RENAME_SWAP
	renameNoReplace = unix.RENAME_EXCL
	renameFlags     = renameExchange | renameNoReplace

	errNoXattr = syscall.ENOATTR
)

func closeOnExecPipe() (fds [2]int, err error) {
	if err = unix.Pipe(fds[:]); err == nil {
		unix.CloseOnExec(fds[0])
		unix.CloseOnExec(fds[1])
	}
	return fds, err
}

func yield() {}

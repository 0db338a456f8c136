package fuse

import (
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	capKillSetID = 0
	capNoOpendir = 0

	openToExec     = 0
	renameExchange = unix.RENAME_SWAP
	renameFlags    = unix.RENAME_SWAP | unix.RENAME_EXCL

	errNoXattr = syscall.ENOATTR
)

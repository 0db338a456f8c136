package fuse

import (
	"syscall"

	gofuse "github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
)

const (
	// Without this the kernel asks for an extended attribute before every write.
	capKillSetID = gofuse.CAP_HANDLE_KILLPRIV_V2
	// Whether the umask applies depends on the real folder.
	capKeepMode  = gofuse.CAP_DONT_MASK
	capNoOpendir = gofuse.CAP_NO_OPENDIR_SUPPORT
	capNoReplace = 0 // it needs none
	// Without this a connection that was aborted through /sys/fs/fuse looks like one that was unmounted.
	capTellAbort = gofuse.CAP_ABORT_ERROR
	// Since Linux 6.6 a file that bypasses the cache can be mapped, and a write to it drops the cached pages.
	capUncached = gofuse.CAP_DIRECT_IO_ALLOW_MMAP

	forwardsLocks = true
	setOFDLock    = unix.F_OFD_SETLK
	getOFDLock    = unix.F_OFD_GETLK

	// An open drops the cached content unless it is told to keep it.
	openedCurrent = gofuse.FOPEN_KEEP_CACHE
	openedStale   = 0
	unkeptAttrs   = 0

	openToAppend    = syscall.O_APPEND
	openToExec      = 0x20 // __FMODE_EXEC
	renameExchange  = unix.RENAME_EXCHANGE
	renameNoReplace = unix.RENAME_NOREPLACE
	// RENAME_WHITEOUT is left out: it makes a device node.
	renameFlags = renameExchange | renameNoReplace

	errNoXattr = syscall.ENODATA
)

func flagsAsked(*gofuse.SetAttrIn) uint32 { return 0 }

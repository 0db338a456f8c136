package fuse

import (
	"syscall"

	gofuse "github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
)

const (
	capKillSetID = 0
	capKeepMode  = 0
	capNoOpendir = 0
	capUncached  = 0
	capTellAbort = 0
	capNoReplace = gofuse.CAP_RENAME_EXCL

	// macFUSE keeps locks itself, among the processes that use the mount.
	forwardsLocks = false
	setOFDLock    = 90 // F_OFD_SETLK
	getOFDLock    = 92 // F_OFD_GETLK

	// An open keeps the cached content unless it is told to drop it.
	openedCurrent = 0
	openedStale   = gofuse.FOPEN_PURGE_UBC | gofuse.FOPEN_PURGE_ATTR
	// unkeptAttrs are those that the mount neither shows nor sets.
	unkeptAttrs = gofuse.FATTR_CRTIME | gofuse.FATTR_CHGTIME | gofuse.FATTR_BKUPTIME | gofuse.FATTR_FLAGS

	openToAppend    = 0 // the kernel works out the offset, and writes whole pages
	openToExec      = 0
	renameExchange  = unix.RENAME_SWAP
	renameNoReplace = unix.RENAME_EXCL
	renameFlags     = renameExchange | renameNoReplace

	errNoXattr = syscall.ENOATTR
)

// flagsAsked returns the flags that chflags(2) is to set.
func flagsAsked(in *gofuse.SetAttrIn) uint32 {
	if in.Valid&gofuse.FATTR_FLAGS == 0 {
		return 0
	}
	return in.Flags_
}

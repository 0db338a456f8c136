package fuse

import (
	"errors"
	"fmt"
	"syscall"
	"time"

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

	// A notice waits for its node's lock, which the request that we are answering may hold.
	canNotify = false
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

func closeOnExecPipe() (fds [2]int, err error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	if err = unix.Pipe(fds[:]); err != nil {
		return fds, err
	}
	unix.CloseOnExec(fds[0])
	unix.CloseOnExec(fds[1])
	if fds[0] >= unix.FD_SETSIZE {
		_, _, err = unix.Close(fds[0]), unix.Close(fds[1]), errCrowded
	}
	return fds, err
}

func yield() {}

func receive(fd int, into []byte) (int, error) {
	n, err := unix.Read(fd, into)
	if n == 0 && err == nil {
		return 0, unix.ENODEV // The end of the file is the end of the mount.
	}
	return n, err
}

// reply leaves out the errors that may only mean that the caller has gone, or the mount.
func reply(fd int, message []byte) error {
	_, err := unix.Write(fd, message)
	if errors.Is(err, unix.EINVAL) || errors.Is(err, unix.ENOTCONN) || errors.Is(err, unix.ENXIO) {
		return nil
	}
	return err
}

var errCrowded = fmt.Errorf("more than %d files are open; mount before opening so many", unix.FD_SETSIZE)

func makePollable(fd int) error {
	if fd >= unix.FD_SETSIZE {
		return errCrowded
	}
	if err := unix.SetNonblock(fd, true); err != nil {
		return fmt.Errorf("macFUSE's device cannot be made non-blocking: %w; install macFUSE 4.7.1 or later (brew upgrade --cask macfuse)", err)
	}
	return nil
}

// poll reports whether there is something to do, waiting that many milliseconds.
// Here poll(2) does not work on devices.
func (d *device) poll(timeout int) bool {
	var readable unix.FdSet
	readable.Set(d.fd)
	readable.Set(d.quit[0])
	var limit *unix.Timeval
	if timeout >= 0 {
		limit = new(unix.NsecToTimeval(int64(timeout) * int64(time.Millisecond)))
	}
	n, _ := unix.Select(max(d.fd, d.quit[0])+1, &readable, nil, nil, limit)
	return n > 0
}

// flagsAsked returns the flags that chflags(2) is to set.
func flagsAsked(in *gofuse.SetAttrIn) uint32 {
	if in.Valid&gofuse.FATTR_FLAGS == 0 {
		return 0
	}
	return in.Flags_
}

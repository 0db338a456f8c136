package fuse

import (
	"syscall"
	"unsafe"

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

	canNotify = true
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

func closeOnExecPipe() (fds [2]int, err error) {
	err = unix.Pipe2(fds[:], unix.O_CLOEXEC)
	return fds, err
}

// yield lets a caller that shares our CPU get on and make its next request.
func yield() { _, _, _ = unix.RawSyscall(unix.SYS_SCHED_YIELD, 0, 0, 0) }

// receive and reply never wait, so they spare the runtime's hand-over of the thread.
func receive(fd int, into []byte) (int, error) {
	n, _, errno := unix.RawSyscall(unix.SYS_READ, uintptr(fd), uintptr(unsafe.Pointer(&into[0])), uintptr(len(into)))
	if errno != 0 {
		return 0, errno
	}
	return int(n), nil
}

func reply(fd int, message []byte) error {
	_, _, errno := unix.RawSyscall(unix.SYS_WRITE, uintptr(fd), uintptr(unsafe.Pointer(&message[0])), uintptr(len(message)))
	if errno != 0 {
		return errno
	}
	return nil
}

func makePollable(fd int) error { return unix.SetNonblock(fd, true) }

// poll reports whether there is something to do, waiting that many milliseconds.
func (d *device) poll(timeout int) bool {
	events := [...]unix.PollFd{{Fd: int32(d.fd), Events: unix.POLLIN}, {Fd: int32(d.quit[0]), Events: unix.POLLIN}}
	n, _ := unix.Poll(events[:], timeout)
	return n > 0
}

func flagsAsked(*gofuse.SetAttrIn) uint32 { return 0 }

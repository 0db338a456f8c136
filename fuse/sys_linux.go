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

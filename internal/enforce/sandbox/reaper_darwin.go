package sandbox

import (
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/roguard/roguard/internal/record/proc"
)

const waitAllFlag = 0

// awaitChild waits for a change, and leaves it to be reaped.
func awaitChild() error {
	const all = 0       // P_ALL
	var info [16]uint64 // room for a siginfo_t
	const changes = unix.WEXITED | unix.WSTOPPED | unix.WCONTINUED | unix.WNOWAIT
	_, _, errno := syscall.Syscall6(syscall.SYS_WAITID, all, 0, uintptr(unsafe.Pointer(&info)), changes, 0, 0)
	if errno != 0 {
		return errno
	}
	return nil
}

// jobControlSignal returns the signal that stopped or continued a child, or 0 if it has ended.
// Here WaitStatus's own methods take SIGSTOP for a continuation, and SIGCONT for a stop.
func jobControlSignal(status unix.WaitStatus) syscall.Signal {
	if status.Exited() || status.Signaled() {
		return 0
	}
	return syscall.Signal(status >> 8 & 0xff)
}

func killChildren() {
	for _, process := range descendants() {
		process.Signal(unix.SIGKILL)
	}
}

// killOrphans gives up in the end: one may be stuck in the kernel.
func killOrphans() {
	deadline := time.Now().Add(killDelay)
	for time.Now().Before(deadline) && len(descendants()) > 0 {
		killChildren()
		time.Sleep(time.Millisecond)
	}
}

func descendants() []proc.Descendant { return proc.Descendants(0) }

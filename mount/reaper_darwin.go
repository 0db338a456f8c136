package mount

import (
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/roguard/roguard/internal/record/proc"
)

const everyChild = 0

// awaitChild waits for a change, and leaves it to be collected.
func awaitChild() error {
	const all = 0       // P_ALL
	var info [16]uint64 // room for a siginfo_t
	const changes = unix.WEXITED | unix.WSTOPPED | unix.WCONTINUED | unix.WNOWAIT
	if _, _, errno := syscall.Syscall6(syscall.SYS_WAITID, all, 0, uintptr(unsafe.Pointer(&info)), changes, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

// pauseOf returns the signal that stopped or continued a child, or 0 if it has ended.
// Here WaitStatus's own methods take SIGSTOP for a continuation, and SIGCONT for a stop.
func pauseOf(status unix.WaitStatus) syscall.Signal {
	if status.Exited() || status.Signaled() {
		return 0
	}
	return syscall.Signal(status >> 8 & 0xff)
}

func killChildren() { killOffspring() }

// killOrphans gives up in the end: one may be stuck in the kernel.
func killOrphans() {
	for deadline := time.Now().Add(endingTime); killOffspring() && time.Now().Before(deadline); {
		time.Sleep(time.Millisecond)
	}
}

// killOffspring reports whether there were any.
func killOffspring() bool {
	offspring := descendants()
	for _, process := range offspring {
		process.Signal(unix.SIGKILL)
	}
	return len(offspring) > 0
}

func descendants() []proc.Descendant { return proc.Descendants(0) }

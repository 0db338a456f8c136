package sandbox

import (
	"errors"
	"os"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/roguard/roguard/internal/record/proc"
)

const waitAllFlag = unix.WALL

// awaitChild waits for a change, and leaves it to be reaped.
func awaitChild() error {
	return unix.Waitid(unix.P_ALL, 0, &unix.Siginfo{}, unix.WEXITED|unix.WSTOPPED|unix.WCONTINUED|unix.WNOWAIT, nil)
}

// jobControlSignal returns the signal that stopped or continued a child, or 0 if it has ended.
func jobControlSignal(status unix.WaitStatus) syscall.Signal {
	if status.Continued() {
		return unix.SIGCONT
	}
	return max(status.StopSignal(), 0)
}

// descendants reads /proc only if there is a child. Orphans come to us, so without one there is nobody.
func descendants() []proc.Descendant {
	err := unix.Waitid(unix.P_ALL, 0, &unix.Siginfo{}, unix.WEXITED|unix.WNOHANG|unix.WNOWAIT|waitAllFlag, nil)
	if errors.Is(err, unix.ECHILD) {
		return nil
	}
	return proc.Descendants(0)
}

// killChildren signals only children that have not been reaped, whose ids cannot be anyone else's.
func killChildren() {
	if os.Getpid() == 1 {
		_ = unix.Kill(-1, unix.SIGKILL)
		return
	}
	for _, child := range proc.Children(os.Getpid()) {
		_ = unix.Kill(child, unix.SIGKILL)
	}
}

// killOrphans has nothing to do: they have become our children.
func killOrphans() {}

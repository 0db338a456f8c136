package sandbox

import (
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"
)

// stopSelf uses the one signal that is never caught: without libc, a handler cannot be put back.
func stopSelf(syscall.Signal) { _ = unix.Kill(os.Getpid(), unix.SIGSTOP) }

func foregroundOf(terminal int) (group int, err error) {
	return unix.IoctlGetInt(terminal, unix.TIOCGPGRP)
}

func withoutTTOU(do func()) {
	signal.Ignore(unix.SIGTTOU)
	defer signal.Reset(unix.SIGTTOU)
	do()
}

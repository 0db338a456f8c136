package sandbox

import (
	"os"
	"runtime"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

func stopSelf(sig syscall.Signal) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	// Package signal cannot give a caught signal its default action back.
	var caught sigaction
	// Ignoring it first drops a copy that is still pending, which would make two stops of one.
	if ignored := (sigaction{sigIgnore}); ignored.install(sig, &caught) {
		new(sigaction).install(sig, nil)
		defer caught.install(sig, nil)
	}
	_ = unix.Tgkill(os.Getpid(), unix.Gettid(), sig)
}

// sigIgnore is SIG_IGN. The handler is the first field of a sigaction.
const sigIgnore = 1

// A sigaction is the kernel's struct, kept opaque. All zeros is SIG_DFL.
type sigaction [4]uint64

func (a *sigaction) install(sig syscall.Signal, previous *sigaction) bool {
	const maskBytes = 8
	_, _, errno := unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(sig),
		uintptr(unsafe.Pointer(a)), uintptr(unsafe.Pointer(previous)), maskBytes, 0, 0)
	return errno == 0
}

func foregroundOf(terminal int) (group int, err error) {
	id, err := unix.IoctlGetUint32(terminal, unix.TIOCGPGRP)
	return int(id), err
}

func withoutTTOU(do func()) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var ttou, previous unix.Sigset_t
	ttou.Val[0] = 1 << (unix.SIGTTOU - 1)
	if err := unix.PthreadSigmask(unix.SIG_BLOCK, &ttou, &previous); err == nil {
		do()
		_ = unix.PthreadSigmask(unix.SIG_SETMASK, &previous, nil)
	}
}

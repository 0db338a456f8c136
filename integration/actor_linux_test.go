package integration

import (
	"errors"
	"runtime"
	"syscall"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// An actor is a thread with its own user, groups, umask and working directory.
// All actors share this process's descriptors.
type actor chan func()

// newActor keeps the tests' own identity if credential is nil.
func newActor(tb testing.TB, credential *syscall.Credential) actor {
	tb.Helper()
	a := make(actor)
	go func() {
		runtime.LockOSThread() // never unlocked, so that the thread ends with us
		for job := range a {
			job()
		}
	}()
	tb.Cleanup(func() { close(a) })
	var err error
	a.do(func() { err = errors.Join(unix.Unshare(unix.CLONE_FS), takeCredential(credential)) })
	require.NoError(tb, err)
	return a
}

func (a actor) do(job func()) {
	done := make(chan struct{})
	a <- func() {
		defer close(done)
		job()
	}
	<-done
}

// takeCredential avoids Go's wrappers, which change every thread.
func takeCredential(c *syscall.Credential) error {
	if c == nil {
		return nil
	}
	uid, gid := uintptr(c.Uid), uintptr(c.Gid)
	_, _, errno := unix.RawSyscall(unix.SYS_SETGROUPS, uintptr(len(c.Groups)), uintptr(unsafe.Pointer(unsafe.SliceData(c.Groups))), 0)
	if errno == 0 {
		_, _, errno = unix.RawSyscall(unix.SYS_SETRESGID, gid, gid, gid)
	}
	if errno == 0 {
		_, _, errno = unix.RawSyscall(unix.SYS_SETRESUID, uid, uid, uid)
	}
	if errno != 0 {
		return errno
	}
	return nil
}

package sandbox

import (
	"encoding/binary"
	"unsafe"

	"golang.org/x/sys/unix"
)

// blockTIOCSTI keeps this thread's future children from pushing input into the
// terminal, where the user's shell would run it once the guard has gone.
func blockTIOCSTI() error {
	const (
		load   = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS
		equals = unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K
		answer = unix.BPF_RET | unix.BPF_K

		// A 64-bit kernel also takes ioctl from 32-bit programs, under these numbers. The
		// filter need not ask for the architecture: no other call takes these requests.
		ioctl32  = 54
		ioctlX32 = 0x40000000 | 514
	)
	// The kernel reads only the low half of the second argument.
	request := uint32(24)
	if binary.NativeEndian.Uint16([]byte{0, 1}) == 1 {
		request += 4
	}
	filter := []unix.SockFilter{
		{Code: load, K: 0},
		{Code: equals, K: unix.SYS_IOCTL, Jt: 2},
		{Code: equals, K: ioctl32, Jt: 1},
		{Code: equals, K: ioctlX32, Jf: 3},
		{Code: load, K: request},
		{Code: equals, K: unix.TIOCSTI, Jt: 2},
		{Code: equals, K: unix.TIOCLINUX, Jt: 1},
		{Code: answer, K: unix.SECCOMP_RET_ALLOW},
		{Code: answer, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)},
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	// Without SPEC_ALLOW, kernels before 5.16 slow down all that has a filter.
	_, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW,
		uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return errno
	}
	return nil
}

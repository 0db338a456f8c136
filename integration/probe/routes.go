//go:build linux

package main

import (
	"errors"
	"os"
	"runtime"
	"strconv"
	"unsafe"

	"golang.org/x/sys/unix"
)

func copyRange(from, to string) error {
	source, sourceErr := unix.Open(from, unix.O_RDONLY, 0)
	target, targetErr := unix.Open(to, unix.O_WRONLY|unix.O_CREAT, 0o644)
	if err := errors.Join(sourceErr, targetErr); err != nil {
		return err
	}
	_, err := unix.CopyFileRange(source, nil, target, nil, 1<<20, 0)
	return err
}

// setNoDump changes a file through a descriptor that is open only to read.
func setNoDump(path string) error {
	const noDump = 0x40
	fd, err := unix.Open(path, unix.O_RDONLY, 0)
	if err != nil {
		return err
	}
	flags, _ := unix.IoctlGetInt(fd, unix.FS_IOC_GETFLAGS)
	return unix.IoctlSetPointerInt(fd, unix.FS_IOC_SETFLAGS, flags|noDump)
}

func typeIntoTerminal(line string) error {
	for _, key := range []byte(line + "\n") {
		// The kernel ignores the request's high half, and so must a filter.
		if _, _, errno := unix.Syscall(unix.SYS_IOCTL, 0, unix.TIOCSTI|^uintptr(0xffffffff),
			uintptr(unsafe.Pointer(&key))); errno != 0 {
			return errno
		}
	}
	return nil
}

func trace(process string) error {
	pid, err := strconv.Atoi(process)
	if err != nil {
		return err
	}
	return unix.PtraceSeize(pid)
}

func connect(socket string) error {
	fd, err := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err != nil {
		return err
	}
	return unix.Connect(fd, &unix.SockaddrUnix{Name: socket})
}

// execWithoutOpenat2 runs a program as an old kernel, or a strict container, would.
func execWithoutOpenat2(argv []string) error {
	runtime.LockOSThread()
	filter := []unix.SockFilter{
		{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS},
		{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: unix.SYS_OPENAT2, Jf: 1},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)},
		{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW},
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	_ = unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) // the next call fails if this has
	if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, 0,
		uintptr(unsafe.Pointer(&program))); errno != 0 {
		return errno
	}
	if _, err := unix.Openat2(unix.AT_FDCWD, "/", &unix.OpenHow{}); !errors.Is(err, unix.ENOSYS) {
		return errors.New("openat2 still works")
	}
	return unix.Exec(argv[0], argv, os.Environ())
}

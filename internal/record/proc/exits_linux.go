package proc

import (
	"bytes"
	"cmp"
	"errors"
	"os"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/roguard/roguard/audit"
)

// pin returns a pidfd for the process that has that id and began at that time.
func (k kernel) pin(pid int, started int64) (*os.File, error) {
	ours, err := k.localID(pid)
	if err != nil {
		return nil, err
	}
	fd, err := unix.PidfdOpen(ours, unix.PIDFD_NONBLOCK)
	if err != nil {
		return nil, err
	}
	pidfd := os.NewFile(uintptr(fd), "pidfd")
	// If the process is still there, none of its ids has gone to another meanwhile.
	if now, err := k.stat(pid); err != nil || now.started != started {
		_ = pidfd.Close()
		return nil, unix.ESRCH
	}
	return pidfd, nil
}

// localID returns the id by which this process knows another, which may be in a PID namespace further in.
func (k kernel) localID(pid int) (int, error) {
	_, rest, _ := bytes.Cut(k.read(pid, "status", 1<<20), []byte("\nNStgid:"))
	ids, _, _ := bytes.Cut(rest, []byte("\n"))
	innermost, err := strconv.Atoi(string(ids[bytes.LastIndexByte(ids, '\t')+1:]))
	if err != nil {
		return 0, err
	}
	namespace, err := k.open(pid, "ns/pid")
	if err != nil {
		return 0, err
	}
	defer namespace.Close()
	ours, _, errno := unix.Syscall(unix.SYS_IOCTL, namespace.Fd(), unix.NS_GET_TGID_FROM_PIDNS, uintptr(innermost))
	if errno != 0 {
		return 0, errno
	}
	return int(ours), nil
}

// awaitExit returns once the process has been reaped, or at pidfd's deadline. Linux tells the status from 6.15 on.
func awaitExit(pidfd *os.File) (exit audit.Exit, isKnown bool) {
	raw, err := pidfd.SyscallConn()
	if err != nil {
		return exit, false
	}
	var info unix.PidfdInfo
	isOver := func(fd uintptr) bool {
		info = unix.PidfdInfo{Mask: unix.PIDFD_INFO_EXIT}
		if err := unix.IoctlPidfdInfo(int(fd), &info); err != nil {
			info.Mask = 0
			return !errors.Is(err, unix.EINTR)
		}
		return info.Mask&unix.PIDFD_INFO_EXIT != 0
	}
	_ = raw.Read(isOver)
	// The deadline may have come first, and an answer fails if it coincides with the reaping.
	_ = raw.Control(func(fd uintptr) { isOver(fd) })
	status := unix.WaitStatus(info.Exit_code)
	if status.Signaled() {
		exit.Signal = cmp.Or(unix.SignalName(status.Signal()), strconv.Itoa(int(status.Signal())))
	} else {
		exit.Status = status.ExitStatus()
	}
	return exit, info.Mask&unix.PIDFD_INFO_EXIT != 0
}

package transport

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

const canNotify = true

func closeOnExecPipe() (fds [2]int, err error) {
	err = unix.Pipe2(fds[:], unix.O_CLOEXEC)
	return fds, err
}

// yield lets a caller that shares our CPU get on and make its next request.
func yield() { _, _, _ = unix.RawSyscall(unix.SYS_SCHED_YIELD, 0, 0, 0) }

// receive and reply never wait, so they spare the runtime's hand-over of the thread.
func receive(fd int, into []byte) (int, error) {
	n, _, errno := unix.RawSyscall(unix.SYS_READ, uintptr(fd), uintptr(unsafe.Pointer(&into[0])), uintptr(len(into)))
	if errno != 0 {
		return 0, errno
	}
	return int(n), nil
}

func reply(fd int, answer []byte) error {
	_, _, errno := unix.RawSyscall(unix.SYS_WRITE,
		uintptr(fd), uintptr(unsafe.Pointer(&answer[0])), uintptr(len(answer)))
	if errno != 0 {
		return errno
	}
	return nil
}

func makePollable(fd int) error { return unix.SetNonblock(fd, true) }

// poll reports whether there is something to do, waiting that many milliseconds.
func (d *Device) poll(timeout int) bool {
	events := [...]unix.PollFd{{Fd: int32(d.fd), Events: unix.POLLIN}, {Fd: int32(d.quit[0]), Events: unix.POLLIN}}
	n, _ := unix.Poll(events[:], timeout)
	return n > 0
}

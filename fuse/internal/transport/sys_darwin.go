package transport

import (
	"errors"
	"fmt"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// canNotify is false because a notice waits for its node's lock, which the request that we are answering may hold.
const canNotify = false

func closeOnExecPipe() (fds [2]int, err error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	if err := unix.Pipe(fds[:]); err != nil {
		return fds, err
	}
	unix.CloseOnExec(fds[0])
	unix.CloseOnExec(fds[1])
	if fds[0] >= unix.FD_SETSIZE {
		return fds, errors.Join(errCrowded, unix.Close(fds[0]), unix.Close(fds[1]))
	}
	return fds, nil
}

func yield() {}

func receive(fd int, into []byte) (int, error) {
	n, err := unix.Read(fd, into)
	if n == 0 && err == nil {
		return 0, unix.ENODEV // The end of the file is the end of the mount.
	}
	return n, err
}

// reply leaves out the errors that may only mean that the caller has gone, or the mount.
func reply(fd int, answer []byte) error {
	_, err := unix.Write(fd, answer)
	if errors.Is(err, unix.EINVAL) || errors.Is(err, unix.ENOTCONN) || errors.Is(err, unix.ENXIO) {
		return nil
	}
	return err
}

var errCrowded = fmt.Errorf("more than %d files are open; mount before opening so many", unix.FD_SETSIZE)

func makePollable(fd int) error {
	if fd >= unix.FD_SETSIZE {
		return errCrowded
	}
	if err := unix.SetNonblock(fd, true); err != nil {
		return fmt.Errorf("macFUSE's device cannot be made non-blocking: %w; "+
			"install macFUSE 4.7.1 or later (brew upgrade --cask macfuse)", err)
	}
	return nil
}

// poll reports whether there is something to do, waiting that many milliseconds.
// Here poll(2) does not work on devices.
func (d *Device) poll(timeout int) bool {
	var readable unix.FdSet
	readable.Set(d.fd)
	readable.Set(d.quit[0])
	var limit *unix.Timeval
	if timeout >= 0 {
		limit = new(unix.NsecToTimeval(int64(timeout) * int64(time.Millisecond)))
	}
	n, _ := unix.Select(max(d.fd, d.quit[0])+1, &readable, nil, nil, limit)
	return n > 0
}

// Package fdpass passes open files between processes over a Unix socket (SCM_RIGHTS).
package fdpass

import (
	"cmp"
	"errors"
	"io"
	"net"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// maxFiles is the most that one Send may carry.
const maxFiles = 3

// A Conn is one end of a socket pair. It is a stream, since macOS has no SOCK_SEQPACKET.
type Conn struct{ *net.UnixConn }

// Pair returns our end, and the other end for a child process.
func Pair() (Conn, *os.File, error) {
	// macOS has no SOCK_CLOEXEC, so no process may be started until the flag is set.
	syscall.ForkLock.RLock()
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err == nil {
		unix.CloseOnExec(fds[0])
		unix.CloseOnExec(fds[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return Conn{}, nil, os.NewSyscallError("socketpair", err)
	}
	ours, err := FromFile(os.NewFile(uintptr(fds[0]), "socket"))
	if err != nil {
		return Conn{}, nil, errors.Join(err, unix.Close(fds[1]))
	}
	return ours, os.NewFile(uintptr(fds[1]), "socket"), nil
}

// FromFile takes over an end that was inherited or received.
func FromFile(file *os.File) (Conn, error) {
	defer file.Close()
	conn, err := net.FileConn(file)
	if err != nil {
		return Conn{}, err
	}
	unixConn, ok := conn.(*net.UnixConn)
	if !ok {
		return Conn{}, errors.Join(unix.ENOTSOCK, conn.Close())
	}
	return Conn{unixConn}, nil
}

// Send writes one byte, which carries the files, if there are any. The mount helpers do the same.
func (c Conn) Send(files []*os.File) error {
	var rights []byte
	if len(files) > 0 {
		fds := make([]int, len(files))
		for i, file := range files {
			fds[i] = int(file.Fd())
		}
		rights = unix.UnixRights(fds...)
	}
	_, _, err := c.WriteMsgUnix([]byte{0}, rights, nil)
	return err
}

// Receive reads one byte, and returns the files that came with it.
func (c Conn) Receive() (files []*os.File, err error) {
	rights := make([]byte, unix.CmsgSpace(maxFiles*4))
	n, rightsLen, _, _, err := c.ReadMsgUnix(make([]byte, 1), rights)
	if err != nil || n == 0 {
		return nil, cmp.Or(err, io.EOF)
	}
	controls, err := unix.ParseSocketControlMessage(rights[:rightsLen])
	if err != nil || len(controls) == 0 {
		return nil, err
	}
	fds, err := unix.ParseUnixRights(&controls[0])
	for _, fd := range fds {
		files = append(files, os.NewFile(uintptr(fd), "received"))
	}
	return files, err
}

// ReceiveOne is Receive for exactly one file.
func (c Conn) ReceiveOne() (*os.File, error) {
	files, err := c.Receive()
	if err != nil || len(files) != 1 {
		return nil, cmp.Or(err, errors.New("no descriptor was sent"))
	}
	return files[0], nil
}

package mount

import (
	"cmp"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"io"
	"net"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// A channel joins the server to the run's first process, called init.
// It is a stream, since macOS has no SOCK_SEQPACKET.
type channel struct {
	conn    *net.UnixConn
	sending sync.Mutex
}

type messageKind byte

const (
	// From init.
	msgMounted     messageKind = iota + 1 // files: the device and /proc
	msgReady                              // the program was found
	msgFailed                             // value: an exit status; text: why
	msgUnavailable                        // text: why the tier does not work here
	msgStopped                            // value: the signal
	msgContinued                          // asks for msgAwake
	msgInterrupted                        // the command died of a SIGINT that did not come through the server
	msgExited                             // value: the exit status; msgSwept follows
	msgSwept                              // text: a sweep; nothing that the command or a job started is left

	// From the server.
	msgPlan // text: the next part of the plan, or nothing at its end
	msgStart
	msgSignal // value: a signal that the server got
	msgAwake
	msgJob   // text: a Job; files: its output, and a channel for msgSignal, and the answer
	msgSweep // ends what the jobs left running, and asks for msgSwept
)

const maxText = 16 << 10

type message struct {
	kind  messageKind
	value int // fits a byte
	text  string
	files []*os.File
}

// newChannel returns our end, and the other end for a child process.
func newChannel() (*channel, *os.File, error) {
	syscall.ForkLock.RLock()
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err == nil {
		unix.CloseOnExec(fds[0])
		unix.CloseOnExec(fds[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	ours, err := openChannel(fds[0])
	if err != nil {
		return nil, nil, errors.Join(err, unix.Close(fds[1]))
	}
	return ours, os.NewFile(uintptr(fds[1]), "channel"), nil
}

// openChannel takes over fd.
func openChannel(fd int) (*channel, error) { return channelOf(os.NewFile(uintptr(fd), "channel")) }

func channelOf(file *os.File) (*channel, error) {
	defer file.Close()
	conn, err := net.FileConn(file)
	if err != nil {
		return nil, err
	}
	unixConn, ok := conn.(*net.UnixConn)
	if !ok {
		return nil, errors.Join(unix.ENOTSOCK, conn.Close())
	}
	return &channel{conn: unixConn}, nil
}

func (c *channel) close() { _ = c.conn.Close() }

// send reports no error: a peer that has gone shows as an error from receive.
func (c *channel) send(m message) {
	var rights []byte
	if len(m.files) > 0 {
		fds := make([]int, len(m.files))
		for i, file := range m.files {
			fds[i] = int(file.Fd())
		}
		rights = unix.UnixRights(fds...)
	}
	data := append(binary.NativeEndian.AppendUint32([]byte{byte(m.kind), byte(m.value)}, uint32(len(m.text))), m.text...)
	c.sending.Lock()
	defer c.sending.Unlock()
	// The files go with the first byte, which is never sent in part.
	if _, _, err := c.conn.WriteMsgUnix(data[:1], rights, nil); err == nil {
		_, _ = c.conn.Write(data[1:])
	}
}

func (c *channel) receive() (message, error) {
	kind, files, err := c.receiveByte()
	var header [1 + 4]byte // the value, and the length of the text
	if err == nil {
		_, err = io.ReadFull(c.conn, header[:])
	}
	if err != nil {
		return message{}, err
	}
	text := make([]byte, binary.NativeEndian.Uint32(header[1:]))
	if _, err := io.ReadFull(c.conn, text); err != nil {
		return message{}, err
	}
	return message{messageKind(kind), int(header[0]), string(text), files}, nil
}

func (c *channel) receiveByte() (value byte, files []*os.File, err error) {
	data, rights := make([]byte, 1), make([]byte, unix.CmsgSpace(2*4))
	n, rightsLen, _, _, err := c.conn.ReadMsgUnix(data, rights)
	if err != nil || n == 0 {
		return 0, nil, cmp.Or(err, io.EOF)
	}
	controls, err := unix.ParseSocketControlMessage(rights[:rightsLen])
	if err != nil || len(controls) == 0 {
		return data[0], nil, err
	}
	fds, err := unix.ParseUnixRights(&controls[0])
	for _, fd := range fds {
		files = append(files, os.NewFile(uintptr(fd), "received"))
	}
	return data[0], files, err
}

// receiveFile takes the device from a mount helper.
func (c *channel) receiveFile() (*os.File, error) {
	_, files, err := c.receiveByte()
	if err != nil || len(files) != 1 {
		return nil, cmp.Or(err, errors.New("no descriptor was sent"))
	}
	return files[0], nil
}

// stream delivers messages until the peer has gone.
func (c *channel) stream() <-chan message {
	messages := make(chan message, 1)
	go func() {
		defer close(messages)
		for m, err := c.receive(); err == nil; m, err = c.receive() {
			messages <- m
		}
	}()
	return messages
}

func (c *channel) sendPlan(p *plan) {
	for part := range slices.Chunk([]byte(encode(p)), maxText) {
		c.send(message{kind: msgPlan, text: string(part)})
	}
	c.send(message{kind: msgPlan})
}

func (c *channel) receivePlan() (p *plan, err error) {
	var data strings.Builder
	for {
		m, err := c.receive()
		if err != nil {
			return p, err
		}
		if m.text == "" {
			err := decode(data.String(), &p)
			return p, err
		}
		data.WriteString(m.text)
	}
}

// encode returns the text for a message that carries a value.
func encode[T any](value T) string {
	var text strings.Builder
	_ = gob.NewEncoder(&text).Encode(value) // plain values into memory cannot fail
	return text.String()
}

func decode[T any](text string, value *T) error {
	return gob.NewDecoder(strings.NewReader(text)).Decode(value)
}

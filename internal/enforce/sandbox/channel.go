package sandbox

import (
	"encoding/binary"
	"encoding/gob"
	"io"
	"os"
	"sync"
	"syscall"

	"github.com/roguard/roguard/internal/enforce/fdpass"
	"github.com/roguard/roguard/internal/enforce/obstacle"
)

// A messageKind says which fields of a message are set.
type messageKind byte

// From init to the server.
const (
	msgMounted   messageKind = iota + 1 // files: a root's device, /proc, and for a scanned root its player
	msgReady                            // Layered; the program was found
	msgFailed                           // Status, Failure
	msgStopped                          // Signal
	msgContinued                        // asks for msgAwake
	msgExited                           // Status; a job's has Sweep; the command's Interrupted, and msgSwept follows
	msgSwept                            // Sweep: nothing that the command or a job started is left
)

// From the server to init.
const (
	msgPlan   messageKind = iota + msgSwept + 1 // Plan
	msgStart                                    // starts the command
	msgSignal                                   // Signal: one that the server got
	msgAwake                                    // the server is running
	msgJob                                      // Argv, Env; files: output, and a channel for msgSignal and the answer
	msgSweep                                    // ends what the jobs left running, and asks for msgSwept
)

type message struct {
	Kind      messageKind
	Signal    syscall.Signal
	Status    int
	Failure   obstacle.Error
	Sweep     sweep
	Plan      *plan
	Argv, Env []string
	// Layered are the caches that have got their layer.
	Layered []string
	// Interrupted says that the command died of a SIGINT that did not come through the server.
	Interrupted bool
	// Signaled says that it died of any signal.
	Signaled bool
	// files are passed beside the encoded fields.
	files []*os.File
}

// failed returns the message that reports err.
func failed(status int, err error) message {
	failure := obstacle.Error{Cause: obstacle.CauseOf(err), Message: err.Error()}
	return message{Kind: msgFailed, Status: status, Failure: failure}
}

// err is the reverse of failed.
func (m message) err() error { return &StartError{Status: m.Status, Err: &m.Failure} }

// A channel joins the server to init. Each message is a byte that carries the files, and then a value of
// one gob stream. Only one goroutine at a time receives.
type channel struct {
	conn    fdpass.Conn
	decoder *gob.Decoder
	// sending keeps a message and its files together.
	sending sync.Mutex
	encoder *gob.Encoder
}

func newChannel(conn fdpass.Conn) *channel {
	return &channel{conn: conn, decoder: gob.NewDecoder(unbuffered{conn}), encoder: gob.NewEncoder(conn)}
}

// unbuffered keeps gob from reading ahead, which would drop the next message's files.
// Package gob puts a buffer around any reader that has no ReadByte.
type unbuffered struct{ io.Reader }

func (u unbuffered) ReadByte() (b byte, err error) {
	err = binary.Read(u.Reader, binary.NativeEndian, &b)
	return b, err
}

// channelPair returns our end, and the other end for openChannel in another process.
func channelPair() (*channel, *os.File, error) {
	ours, theirs, err := fdpass.Pair()
	if err != nil {
		return nil, nil, err
	}
	return newChannel(ours), theirs, nil
}

// openChannel takes over file.
func openChannel(file *os.File) (*channel, error) {
	conn, err := fdpass.FromFile(file)
	if err != nil {
		return nil, err
	}
	return newChannel(conn), nil
}

func (c *channel) close() { _ = c.conn.Close() }

// send reports no error: a peer that has gone shows as an error from receive.
func (c *channel) send(m message) {
	c.sending.Lock()
	defer c.sending.Unlock()
	if err := c.conn.Send(m.files); err == nil {
		_ = c.encoder.Encode(m)
	}
}

// receive returns a message of no kind with any error.
func (c *channel) receive() (m message, err error) {
	m.files, err = c.conn.Receive()
	if err == nil {
		err = c.decoder.Decode(&m)
	}
	if err != nil {
		return message{}, err
	}
	return m, nil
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

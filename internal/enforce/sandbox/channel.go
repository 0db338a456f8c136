package sandbox

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"errors"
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
	msgMounted     messageKind = iota + 1 // files: the device and /proc
	msgReady                              // the program was found
	msgFailed                             // Status, Failure
	msgStopped                            // Signal
	msgContinued                          // asks for msgAwake
	msgInterrupted                        // the command died of a SIGINT that did not come through the server
	msgExited                             // Status; for a job Sweep too, and for the command msgSwept follows
	msgSwept                              // Sweep: nothing that the command or a job started is left
)

// From the server to init.
const (
	msgPlan   messageKind = iota + msgSwept + 1 // Plan
	msgStart                                    // starts the command
	msgSignal                                   // Signal: one that the server got
	msgAwake                                    // the server is running
	msgJob                                      // Job; files: its output, and a channel for msgSignal and the answer
	msgSweep                                    // ends what the jobs left running, and asks for msgSwept
)

type message struct {
	Kind    messageKind
	Signal  syscall.Signal
	Status  int
	Failure obstacle.Error
	Sweep   sweep
	Plan    *plan
	Job     jobPlan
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

// A channel joins the server to init. Each message is a byte that carries the files, a length, and that
// many bytes of one gob stream. The length keeps the decoder from reading ahead, which would drop files.
type channel struct {
	conn fdpass.Conn

	// sending guards encoder and outgoing.
	sending  sync.Mutex
	encoder  *gob.Encoder
	outgoing bytes.Buffer

	// Only one goroutine at a time receives.
	decoder  *gob.Decoder
	incoming bytes.Buffer
}

func newChannel(conn fdpass.Conn) *channel {
	c := &channel{conn: conn}
	c.encoder = gob.NewEncoder(&c.outgoing)
	c.decoder = gob.NewDecoder(&c.incoming)
	return c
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
	c.outgoing.Reset()
	_ = c.encoder.Encode(m) // plain values into memory cannot fail
	frame := binary.NativeEndian.AppendUint32(nil, uint32(c.outgoing.Len()))
	if err := c.conn.Send(m.files); err == nil {
		_, _ = c.conn.Write(append(frame, c.outgoing.Bytes()...))
	}
}

// receive returns a message of no kind with any error.
func (c *channel) receive() (message, error) {
	files, err := c.conn.Receive()
	if err != nil {
		return message{}, err
	}
	var length uint32
	if err := binary.Read(c.conn, binary.NativeEndian, &length); err != nil {
		return message{}, err
	}
	_, err = io.CopyN(&c.incoming, c.conn, int64(length))
	m := message{files: files}
	if err := errors.Join(err, c.decoder.Decode(&m)); err != nil {
		return message{}, err
	}
	return m, nil
}

// stream delivers messages until the peer has gone.
func (c *channel) stream() <-chan message {
	messages := make(chan message, 1)
	go func() {
		defer close(messages)
		for {
			m, err := c.receive()
			if err != nil {
				return
			}
			messages <- m
		}
	}()
	return messages
}

package control

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// The sockets in a run's folder.
const (
	gateSocket  = "gate.sock"
	allowSocket = "allow.sock"
)

// listen has serve take each connection to a socket in a run's folder, until Close.
func (r *responder) listen(folder, name string, serve func(*net.UnixConn)) error {
	var listener *net.UnixListener
	err := atSocket(folder, name, func(address *net.UnixAddr) (err error) {
		listener, err = net.ListenUnix(address.Net, address)
		return err
	})
	if err != nil {
		return err
	}
	listener.SetUnlinkOnClose(false) // its address no longer leads there
	r.working.Go(func() {
		<-r.ctx.Done()
		_ = listener.Close()
		_ = os.Remove(filepath.Join(folder, name))
	})
	r.working.Go(func() {
		// Callers must not use up the descriptors that the filesystem needs.
		slots := make(chan struct{}, 2*maxOpen)
		for conn, err := listener.AcceptUnix(); err == nil; conn, err = listener.AcceptUnix() {
			slots <- struct{}{}
			r.working.Go(func() {
				serve(conn)
				_ = conn.Close()
				<-slots
			})
		}
	})
	return nil
}

// patience is how long the server waits for a caller to send or take a message.
const patience = 2 * time.Second

func send(conn net.Conn, message []byte) {
	_ = conn.SetWriteDeadline(time.Now().Add(patience))
	_, _ = conn.Write(message) // The caller may have given up.
}

// serveGate reads nothing: to connect is to ask for the gate.
func (r *responder) serveGate(conn *net.UnixConn) {
	question := taggedQuestion{Question{Topic: Gate}, rand.Uint64()}.String()
	answer, err := r.Answer(nil, question)
	for errors.Is(err, syscall.EAGAIN) {
		answer, err = r.Answer(nil, question)
	}
	if err != nil {
		answer = encode(Answer{UserMessage: unanswered(err).Error()})
	}
	send(conn, answer)
}

// AskOutside asks the run in folder for its gate.
func AskOutside(ctx context.Context, folder string) (answer Answer, err error) {
	conn, err := dial(ctx, folder, gateSocket)
	if err != nil {
		return answer, err
	}
	defer func() { _ = conn.Close() }()
	if err := json.NewDecoder(io.LimitReader(conn, maxAnswerBytes)).Decode(&answer); err != nil {
		return answer, unanswered(err)
	}
	if answer.Note == "" {
		return answer, errors.New(answer.UserMessage)
	}
	return answer, nil
}

func dial(ctx context.Context, folder, name string) (conn *net.UnixConn, err error) {
	err = atSocket(folder, name, func(address *net.UnixAddr) (err error) {
		conn, err = new(net.Dialer).DialUnix(ctx, address.Net, nil, address)
		return err
	})
	return conn, err
}

// atSocket gives use an address that is short enough, however long the folder's path is.
func atSocket(folder, name string, use func(*net.UnixAddr) error) error {
	const maxAddress = 100
	if len(folder)+len(name) >= maxAddress {
		short, release, err := shortcutTo(folder)
		if err != nil {
			return err
		}
		defer release()
		folder = short
	}
	return use(&net.UnixAddr{Net: "unix", Name: filepath.Join(folder, name)})
}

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
)

const socketName = "gate.sock"

// listen answers whoever connects to the socket in a run's folder, until Close. To connect
// is to ask for the gate, so nothing is read.
func (r *responder) listen(folder string) error {
	var listener *net.UnixListener
	err := atSocket(folder, func(address *net.UnixAddr) (err error) {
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
		_ = os.Remove(filepath.Join(folder, socketName))
	})
	r.working.Go(func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go r.serve(conn)
		}
	})
	return nil
}

func (r *responder) serve(conn net.Conn) {
	defer func() { _ = conn.Close() }()
	question := taggedQuestion{Question{Topic: Gate}, rand.Uint64()}.String()
	answer, err := r.Answer(nil, question)
	for errors.Is(err, syscall.EAGAIN) {
		answer, err = r.Answer(nil, question)
	}
	if err != nil {
		answer = encode(Answer{UserMessage: unanswered(err).Error()})
	}
	_, _ = conn.Write(answer) // the caller may have given up
}

// AskOutside asks the run in folder for its gate.
func AskOutside(ctx context.Context, folder string) (answer Answer, err error) {
	var conn net.Conn
	err = atSocket(folder, func(address *net.UnixAddr) (err error) {
		conn, err = new(net.Dialer).DialContext(ctx, address.Net, address.Name)
		return err
	})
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

// atSocket gives use an address that is short enough, however long the folder's path is.
func atSocket(folder string, use func(*net.UnixAddr) error) error {
	const maxAddress = 100
	if len(folder)+len(socketName) >= maxAddress {
		short, release, err := shortcutTo(folder)
		if err != nil {
			return err
		}
		defer release()
		folder = short
	}
	return use(&net.UnixAddr{Net: "unix", Name: filepath.Join(folder, socketName)})
}

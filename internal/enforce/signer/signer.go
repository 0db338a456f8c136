// Package signer signs a run's commits and tags for it, outside its confinement. The command so needs neither the
// user's private key nor an agent's socket, through which it could also decrypt, log in, or export the key.
//
// In the run, git is told to call a stand-in for gpg or ssh-keygen. That is this program under another name. It passes
// a request to sign with the user's key to the Signer, and anything else to the real program, which stays confined.
package signer

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/roguard/roguard/internal/git"
)

// These are the names in a Signer's folder.
const (
	standInName = "roguard-sign"
	socketName  = "socket"
	setupName   = "setup.json"
)

const maxRequest = 16 << 20

// A setup is what the stand-in knows.
type setup struct {
	git.Signing
	// Keyring is GNUPGHOME or HOME. A test suite that sets its own means its own keys.
	Keyring string
}

func keyring() string { return cmp.Or(os.Getenv("GNUPGHOME"), os.Getenv("HOME")) }

// An answer is how the real program ended.
type answer struct {
	Signature, Messages []byte
	Failed              bool
}

// A Signer answers the stand-in, one request at a time.
type Signer struct {
	signing git.Signing
	// folder is where the command finds the stand-in. It can write there, so nothing is read back from it.
	folder   string
	listener net.Listener
	stop     context.CancelFunc
	stopped  chan struct{}
}

// New makes the stand-in. signing.Program must be an absolute path that the command cannot write.
func New(signing git.Signing) (*Signer, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	// TMPDIR may be too long for a socket's address, or behind the gate.
	folder, err := os.MkdirTemp("/tmp", "roguard-sign-")
	if err != nil {
		return nil, err
	}
	s := &Signer{signing: signing, folder: folder}
	text, _ := json.Marshal(setup{Signing: signing, Keyring: keyring()}) // It has only strings and a flag.
	s.listener, err = new(net.ListenConfig).Listen(context.Background(), "unix", filepath.Join(folder, socketName))
	err = errors.Join(err,
		os.Symlink(self, filepath.Join(folder, standInName)),
		os.WriteFile(filepath.Join(folder, setupName), text, 0o600))
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Variable returns the NAME=value that makes git call the stand-in. Git passes `-c` to its helpers in the same way.
func (s *Signer) Variable() string {
	const name = "GIT_CONFIG_PARAMETERS"
	setting := fmt.Sprintf("'gpg.%s.program=%s'", s.signing.Format, filepath.Join(s.folder, standInName))
	return name + "=" + strings.TrimSpace(os.Getenv(name)+" "+setting)
}

// Serve starts to answer. private is a folder that the command cannot reach.
func (s *Signer) Serve(private string) {
	running, stop := context.WithCancel(context.Background())
	s.stop, s.stopped = stop, make(chan struct{})
	go func() {
		defer close(s.stopped)
		for caller, err := s.listener.Accept(); err == nil; caller, err = s.listener.Accept() {
			s.answer(running, caller, private)
		}
	}()
}

// Close also ends a request that is waiting, as for a passphrase. It does nothing to a nil Signer.
func (s *Signer) Close() {
	if s == nil {
		return
	}
	if s.listener != nil {
		_ = s.listener.Close()
	}
	if s.stop != nil {
		s.stop()
		<-s.stopped
	}
	os.RemoveAll(s.folder)
}

func (s *Signer) answer(running context.Context, caller net.Conn, private string) {
	hangUp := func() { _ = caller.Close() }
	defer hangUp()
	defer context.AfterFunc(running, hangUp)()
	var a answer
	text, err := io.ReadAll(io.LimitReader(caller, maxRequest))
	switch {
	case err != nil:
	case len(text) == maxRequest || !git.IsCommitOrTag(text):
		err = errors.New("only a commit or a tag is signed for a run")
	default:
		a, err = s.sign(running, text, private)
	}
	if err != nil {
		a.Failed = true
		a.Messages = fmt.Appendf(a.Messages, "roguard: cannot sign: %v\n", err)
	}
	_ = json.NewEncoder(caller).Encode(a) // The caller may have gone.
}

// sign calls the program as git does.
func (s *Signer) sign(running context.Context, text []byte, private string) (a answer, err error) {
	if s.signing.Format != "ssh" {
		return s.call(running, text, "--status-fd=2", "-bsau", s.signing.Key)
	}
	folder, err := os.MkdirTemp(private, "signing-")
	if err != nil {
		return a, err
	}
	defer os.RemoveAll(folder)
	key, file := s.signing.Key, filepath.Join(folder, "text")
	if s.signing.IsLiteral {
		key = filepath.Join(folder, "key")
		err = os.WriteFile(key, []byte(s.signing.Key), 0o600)
	}
	if err := errors.Join(err, os.WriteFile(file, text, 0o600)); err != nil {
		return a, err
	}
	if a, err = s.call(running, nil, "-Y", "sign", "-n", "git", "-f", key, file); err == nil {
		a.Signature, err = os.ReadFile(file + ".sig")
	}
	return a, err
}

func (s *Signer) call(running context.Context, input []byte, args ...string) (answer, error) {
	var signature, messages bytes.Buffer
	cmd := exec.CommandContext(running, s.signing.Program, args...)
	cmd.Dir = "/"
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(input), &signature, &messages
	cmd.WaitDelay = 10 * time.Second
	err := cmd.Run()
	return answer{Signature: signature.Bytes(), Messages: messages.Bytes()}, err
}

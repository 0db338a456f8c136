package signer

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

func init() {
	if len(os.Args) == 0 || filepath.Base(os.Args[0]) != standInName {
		return
	}
	a, err := standIn(filepath.Dir(os.Args[0]), os.Args[1:])
	_, _ = os.Stderr.Write(a.Messages)
	if err != nil {
		fmt.Fprintln(os.Stderr, "roguard: cannot sign:", err)
	}
	if err != nil || a.Failed {
		os.Exit(1)
	}
	os.Exit(0)
}

func standIn(folder string, args []string) (a answer, err error) {
	var s setup
	text, err := os.ReadFile(filepath.Join(folder, setupName))
	if err != nil {
		return a, err
	}
	if err := json.Unmarshal(text, &s); err != nil {
		return a, err
	}
	if !s.isAskedBy(args) {
		return a, syscall.Exec(s.Program, append([]string{s.Program}, args...), os.Environ())
	}
	if s.Format != "ssh" {
		a, err = ask(folder, os.Stdin)
		_, writeErr := os.Stdout.Write(a.Signature)
		return a, errors.Join(err, writeErr)
	}
	file, err := os.Open(args[len(args)-1])
	if err != nil {
		return a, err
	}
	defer file.Close()
	if a, err = ask(folder, file); err != nil || a.Failed {
		return a, err
	}
	return a, os.WriteFile(file.Name()+".sig", a.Signature, 0o600)
}

// isAskedBy reports whether git's arguments ask for a signature by the user's key.
func (s setup) isAskedBy(args []string) bool {
	if s.Format != "ssh" {
		return slices.Equal(args, []string{"--status-fd=2", "-bsau", s.Key}) && keyring() == s.Keyring
	}
	start := []string{"-Y", "sign", "-n", "git", "-f"}
	if len(args) < len(start)+2 || !slices.Equal(args[:len(start)], start) {
		return false
	}
	key := args[len(start)]
	if !s.IsLiteral {
		absolute, _ := filepath.Abs(key) // If this fails, it is not the user's.
		return absolute == s.Key
	}
	public, _ := os.ReadFile(key) // The same goes for this.
	return strings.TrimSpace(string(public)) == strings.TrimSpace(s.Key)
}

func ask(folder string, text io.Reader) (a answer, err error) {
	signer, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: filepath.Join(folder, socketName)})
	if err != nil {
		return a, fmt.Errorf("%w; if the client has a sandbox of its own, let that use Unix sockets", err)
	}
	defer func() { _ = signer.Close() }()
	_, err = io.Copy(signer, text)
	if err := errors.Join(err, signer.CloseWrite()); err != nil {
		return a, err
	}
	err = json.NewDecoder(signer).Decode(&a)
	return a, err
}

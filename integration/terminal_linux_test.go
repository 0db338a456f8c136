package integration

import (
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/creack/pty"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// A terminal has an interactive shell in it, with job control.
type terminal struct {
	t      *testing.T
	master *os.File
	screen output
}

const prompt = "outer> "

func newTerminal(t *testing.T, w *world) *terminal {
	t.Helper()
	shell := w.command("env", "PS1="+prompt, "bash", "--norc", "--noediting", "-i")
	shell.SysProcAttr.Setctty = true
	master, err := pty.StartWithAttrs(shell, &pty.Winsize{Rows: 24, Cols: 80}, shell.SysProcAttr)
	require.NoError(t, err)
	term := &terminal{t: t, master: master}
	go func() { _, _ = io.Copy(&term.screen, master) }()
	t.Cleanup(func() {
		_ = shell.Process.Kill() // this hangs up its foreground job as well
		_ = shell.Wait()
		_ = master.Close()
	})
	term.send("", prompt)
	term.send("stty -echo\n", prompt)
	return term
}

// send types keys, and waits for each of the texts in turn.
func (term *terminal) send(keys string, texts ...string) {
	term.t.Helper()
	_, err := fmt.Fprint(term.master, keys)
	require.NoError(term.t, err)
	for _, text := range texts {
		term.screen.await(term.t, text)
	}
}

const ctrlC, ctrlD, ctrlZ = "\x03", "\x04", "\x1a"

func TestCtrlC(t *testing.T) {
	inEveryTier(t, func(t *testing.T, w *world) {
		term := newTerminal(t, w)
		term.send("roguard run -- sh -c 'echo started; exec sleep 600'\n", "started")
		term.send(ctrlC, "seal: ", prompt)
		term.send("echo status $?\n", "status 130")

		term.send(`bash -c 'roguard run -- sh -c "echo started; exec sleep 600"; echo went on'`+"\n", "started")
		term.send(ctrlC, "seal: ", prompt)
		assert.NotContains(t, term.screen.String(), "went on", "Ctrl-C ends the calling script too")
	})
}

func TestResizeAndACaughtCtrlC(t *testing.T) {
	inEveryTier(t, func(t *testing.T, w *world) {
		w.write("../job.py", `import os, signal, sys
signal.signal(signal.SIGINT, lambda *_: os.write(1, b"interrupted\n"))
signal.signal(signal.SIGWINCH, lambda *_: os.write(1, b"now %d wide\n" % os.get_terminal_size().columns))
signal.signal(signal.SIGUSR1, lambda *_: sys.exit())
os.write(1, b"started\n")
import time
while True: time.sleep(0.01)`)
		term := newTerminal(t, w)
		term.send("roguard run -- python3 ../job.py\n", "started")
		require.NoError(t, pty.Setsize(term.master, &pty.Winsize{Rows: 24, Cols: 132}))
		term.send("", "now 132 wide")
		term.send(ctrlC, "interrupted")
		term.send(ctrlZ, "Stopped", prompt)
		// This goes to roguard alone, and so queues behind any signal that it wrongly passes on.
		term.send("kill -USR1 $(jobs -p); fg\n", "seal: ")
		assert.Equal(t, 1, strings.Count(term.screen.String(), "interrupted"))
		assert.Equal(t, 1, strings.Count(term.screen.String(), "wide"))
	})
}

// reader echoes its input, and answers SIGUSR1.
const reader = `import os, signal
signal.signal(signal.SIGUSR1, lambda *_: os.write(1, b"settled\n"))
os.write(1, b"started\n")
while line := os.read(0, 99): os.write(1, b"read:" + line)`

// startReader returns the id of the server.
func (term *terminal) startReader(w *world) int {
	term.t.Helper()
	w.write("../reader.py", reader)
	term.send("set -b; roguard run -- python3 ../reader.py\n", "started")
	server, err := unix.IoctlGetInt(int(term.master.Fd()), unix.TIOCGPGRP)
	require.NoError(term.t, err)
	return server
}

// settle sends a signal that queues behind all that the server has yet to pass on. A command that is wrongly stopped
// again does not answer it.
func (term *terminal) settle(server int) {
	term.t.Helper()
	require.NoError(term.t, unix.Kill(server, unix.SIGUSR1))
	term.send("", "settled")
}

func TestCtrlZAndBackgroundReads(t *testing.T) {
	inEveryTier(t, func(t *testing.T, w *world) {
		term := newTerminal(t, w)
		server := term.startReader(w)
		for range 2 {
			term.send(ctrlZ, "Stopped", prompt)
			term.send("echo status $?\n", "status 148", prompt)
			term.send("bg\n", "Stopped")
			term.send("fg\n", "reader.py")
			term.send("hello\n", "read:hello")
			term.settle(server)
		}
		term.send(ctrlD, "seal: ")
	})
}

// On a busy machine, init's copy of a Ctrl-Z can still be pending when fg makes the kernel drop it.
func TestAStopThatInitMissesIsNotRepeated(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	term := newTerminal(t, w)
	server := term.startReader(w)
	command := strings.TrimSpace(w.sh(fmt.Sprintf("pgrep -g %d -f '^[^ ]*python3 '", server)))
	w.sh(fmt.Sprintf("kill -TSTP %d %s", server, command))
	term.send("", "Stopped", prompt)
	term.send("fg\n", "reader.py")
	term.send("hello\n", "read:hello")
	term.settle(server)
	term.send(ctrlD, "seal: ")
}

func TestCommandMayUseTheMountBeforeItStops(t *testing.T) {
	inEveryTier(t, func(t *testing.T, w *world) {
		w.write("../editor.sh", `trap 'sleep 0.1; echo saved > src/swap; cp src/swap ..; kill -STOP $$; echo resumed; exit' TSTP
			echo started; while :; do read -t 0.01; done`)
		term := newTerminal(t, w)
		term.send("roguard run --allow src -- bash ../editor.sh\n", "started")
		term.send(ctrlZ, "Stopped", prompt)
		assert.Equal(t, "saved\n", w.outside().read("swap"))
		term.send("fg\n", "resumed", "seal: ")
	})
}

func TestShellInsideGivesTheTerminalBack(t *testing.T) {
	inEveryTier(t, func(t *testing.T, w *world) {
		term := newTerminal(t, w)
		term.send(`sh -c 'roguard run -- env PS1="inner> " bash --norc --noediting -i; read x; echo "then:$x"'`+"\n", "inner> ")
		term.send("sh -c 'echo started; exec sleep 600'\n", "started")
		term.send(ctrlC, "inner> ")
		term.send("exit\n", "seal: ")
		term.send("more\n", "then:more")
	})
}

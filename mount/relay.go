package mount

import (
	"os"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// The server, init and the command share one process group, so that a terminal
// or a pipeline treats the command as if it stood alone. A signal to the group
// has therefore reached the command already, and only one that was sent to the
// server by itself must be passed on. Init tells them apart: it gets the first
// kind too.
const (
	// How long init waits for its own copy of a signal that the server got.
	copyWait = 50 * time.Millisecond
	// How long a copy waits for the server's.
	copyLife = time.Second
	// How long the server may sleep on after the command was continued.
	wakeWait = 200 * time.Millisecond
)

// A relay is init's half of making signals and job control reach the command.
type relay struct {
	server   *channel
	program  *program
	children *reaper
	command  *child
	ended    bool
	copies   map[syscall.Signal][]time.Time
	// passedInterrupt says that the server alone got a SIGINT.
	passedInterrupt bool
	// asleep says that the server may have stopped itself to match the command.
	asleep bool
	wake   <-chan time.Time
}

func newRelay(server *channel, program *program, children *reaper, command *child) *relay {
	return &relay{server: server, program: program, children: children, command: command, copies: map[syscall.Signal][]time.Time{}}
}

// run returns when the server has no more use for init.
func (r *relay) run(signals <-chan os.Signal) {
	messages, due := r.server.stream(), make(chan syscall.Signal)
	for {
		select {
		case sig := <-signals:
			number := numberOf(sig)
			r.copies[number] = append(r.freshCopies(number), time.Now())
		case m, open := <-messages:
			switch {
			case !open:
				return
			case m.kind == msgSignal:
				time.AfterFunc(copyWait, func() { due <- syscall.Signal(m.value) })
			case m.kind == msgJob && len(m.files) == 2:
				go r.program.runJob(m, r.children)
			case m.kind == msgSweep:
				r.sweep()
			case m.kind == msgAwake && r.wake != nil:
				r.asleep, r.wake = false, nil
			}
		case sig := <-due:
			r.pass(sig)
		case <-r.wake:
			r.wakeServer()
			r.wake = time.After(wakeWait)
		case status := <-r.command.changes:
			r.report(status)
		}
	}
}

func (r *relay) freshCopies(sig syscall.Signal) []time.Time {
	return slices.DeleteFunc(r.copies[sig], func(at time.Time) bool { return time.Since(at) > copyLife })
}

func (r *relay) pass(sig syscall.Signal) {
	copies := r.freshCopies(sig)
	r.copies[sig] = copies[min(1, len(copies)):]
	switch group := r.ownGroup(); {
	case r.ended:
	case len(copies) == 0:
		r.passedInterrupt = r.passedInterrupt || sig == unix.SIGINT
		_ = unix.Kill(r.command.pid, sig)
	case group > 0:
		_ = unix.Kill(-group, sig)
	}
}

// ownGroup returns the command's process group if it has left ours, or else 0.
func (r *relay) ownGroup() int {
	if group, err := unix.Getpgid(r.command.pid); err == nil && group != unix.Getpgrp() {
		return group
	}
	return 0
}

func (r *relay) report(status unix.WaitStatus) {
	switch sig := pauseOf(status); {
	case sig != 0 && sig != unix.SIGCONT:
		// The terminal sends these two to the whole group, and the server does not catch them.
		if sig != unix.SIGTTIN && sig != unix.SIGTTOU || r.ownGroup() > 0 {
			r.asleep, r.wake = true, nil
			r.server.send(message{kind: msgStopped, value: int(sig)})
		}
		return
	case sig == unix.SIGCONT:
		if r.asleep {
			r.wake = time.After(wakeWait)
			r.server.send(message{kind: msgContinued})
		}
		return
	}
	r.program.handBack()
	r.wakeServer() // a process that waits for it cannot die
	r.ended = true
	if status.Signal() == unix.SIGINT && !r.passedInterrupt {
		r.server.send(message{kind: msgInterrupted})
	}
	r.server.send(message{kind: msgExited, value: exitStatus(status)})
	r.sweep()
	r.wakeServer()
	r.asleep, r.wake = false, nil
}

func (r *relay) sweep() { r.server.send(message{kind: msgSwept, text: r.children.sweepAll().text()}) }

// wakeServer signals the whole group, since the server has no id inside a namespace.
func (r *relay) wakeServer() {
	if r.asleep {
		_ = unix.Kill(0, unix.SIGCONT)
	}
}

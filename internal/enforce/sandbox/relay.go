package sandbox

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
	// copies has the times at which init itself got each signal, and so the command did.
	copies map[os.Signal][]time.Time
	// passedInterrupt says that the server alone got a SIGINT.
	passedInterrupt bool
	// serverStopped says that the server may have stopped itself to match the command.
	serverStopped bool
	// wake fires when it is time to send the server SIGCONT.
	wake <-chan time.Time
	// stops counts the times that the command has stopped.
	stops int
}

// A serverSignal is a signal that the server got, with the state of the command when init heard of it.
type serverSignal struct {
	signal     syscall.Signal
	stops      int
	wasStopped bool
}

// run returns when the server has no more use for init.
func (r *relay) run(signals <-chan os.Signal) {
	r.copies = map[os.Signal][]time.Time{}
	messages := r.server.stream()
	due := make(chan serverSignal)
	for {
		select {
		case sig := <-signals:
			r.keepCopies(sig)
		case m, open := <-messages:
			switch {
			case !open:
				return
			case m.Kind == msgSignal:
				got := serverSignal{signal: m.Signal, stops: r.stops, wasStopped: r.serverStopped}
				time.AfterFunc(copyWait, func() { due <- got })
			case m.Kind == msgJob && len(m.files) == 2:
				go r.program.runJob(m, r.children)
			case m.Kind == msgSweep:
				r.sweep()
			case m.Kind == msgAwake && r.wake != nil:
				r.setServerStopped(false)
			}
		case got := <-due:
			r.keepCopies(caughtSoFar(signals)...)
			r.pass(got)
		case <-r.wake:
			r.wakeServer()
			r.wake = time.After(wakeWait)
		case status := <-r.command.changes:
			r.report(status)
		}
	}
}

func (r *relay) keepCopies(signals ...os.Signal) {
	for _, sig := range signals {
		r.copies[sig] = append(r.freshCopies(sig), time.Now())
	}
}

func (r *relay) freshCopies(sig os.Signal) []time.Time {
	return slices.DeleteFunc(r.copies[sig], func(at time.Time) bool { return time.Since(at) > copyLife })
}

// pass gives the command a signal that the server got, unless the command has had it already.
func (r *relay) pass(got serverSignal) {
	sig := got.signal
	copies := r.freshCopies(sig)
	r.copies[sig] = copies[min(1, len(copies)):]
	switch group := r.ownGroup(); {
	case r.ended, r.isOvertaken(got):
	case len(copies) == 0:
		r.passedInterrupt = r.passedInterrupt || sig == unix.SIGINT
		_ = unix.Kill(r.command.pid, sig)
	case group > 0:
		_ = unix.Kill(-group, sig)
	}
}

// isOvertaken reports whether the command has stopped since a signal for job control was sent. Init's own copy cannot
// be relied on for these, because the kernel drops a pending SIGTSTP for a SIGCONT, and the other way round.
func (r *relay) isOvertaken(got serverSignal) bool {
	switch got.signal {
	case unix.SIGTSTP, unix.SIGTTIN:
		return got.wasStopped || got.stops != r.stops
	case unix.SIGCONT:
		return got.stops != r.stops
	default:
		return false
	}
}

// ownGroup returns the command's process group if it has left ours, or else 0.
func (r *relay) ownGroup() int {
	if group, err := unix.Getpgid(r.command.pid); err == nil && group != unix.Getpgrp() {
		return group
	}
	return 0
}

// report tells the server that the command has stopped, continued or ended.
func (r *relay) report(status unix.WaitStatus) {
	switch sig := jobControlSignal(status); {
	case sig != 0 && sig != unix.SIGCONT:
		r.stops++
		// The terminal sends this to the whole group. The server does not catch it, since it writes there itself.
		if sig != unix.SIGTTOU || r.ownGroup() > 0 {
			r.setServerStopped(true)
			r.server.send(message{Kind: msgStopped, Signal: sig})
		}
		return
	case sig == unix.SIGCONT:
		if r.serverStopped {
			r.wake = time.After(wakeWait)
			r.server.send(message{Kind: msgContinued})
		}
		return
	}
	r.program.Inherited.syncOffsets()
	r.wakeServer() // a process that waits for it cannot die
	r.ended = true
	interrupted := status.Signal() == unix.SIGINT && !r.passedInterrupt
	r.server.send(message{
		Kind: msgExited, Status: exitStatus(status), Interrupted: interrupted, Signaled: status.Signaled(),
	})
	r.sweep()
	r.wakeServer()
	r.setServerStopped(false)
}

func (r *relay) sweep() { r.server.send(message{Kind: msgSwept, Sweep: r.children.sweepAll()}) }

func (r *relay) setServerStopped(stopped bool) {
	r.serverStopped = stopped
	r.wake = nil
}

// wakeServer signals the whole group, since the server has no id inside a namespace.
func (r *relay) wakeServer() {
	if r.serverStopped {
		_ = unix.Kill(0, unix.SIGCONT)
	}
}

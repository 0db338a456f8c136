// Package sandbox runs a command so that it cannot go round the guard on its folder: in namespaces,
// or under Landlock and seccomp, or under Seatbelt. docs/security.md has what each tier promises.
//
// There are three processes:
//
//	the server      calls Prepare and Run, and serves the mount
//	└─ guard-init   builds the view, reaps, and passes signals on; "init" in this package
//	   └─ the command, and jobs
//
// Init is the calling program, run again. This package's init function takes that process over before
// main starts, so importing the package is all that it takes. The server sends init a plan over a
// channel, and the plan's view says how the machine should look from inside.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/enforce/mountpoint"
)

// A Sandbox holds one command. That inherits this process's environment, standard streams, process
// group and terminal, and works in the guarded folder.
type Sandbox struct {
	plan      *plan
	guard     Guard
	watchlist watchlist
	channel   *channel
	signals   chan os.Signal
	// sharedMount is nil in the namespace tier, and once it has been dealt with.
	sharedMount *mountpoint.Attachment
	// initPID is a child that has not been reaped, or 0.
	initPID int
	ranJobs atomic.Bool

	// layers is nil if there are none, and once they are released. layered are the caches that they cover.
	layers  *layerSet
	layered []string
	began   time.Time

	interrupted bool
	timedOut    bool
	signaled    bool
	// terminating says that this process had just been told to end when the command did.
	terminating bool
}

// killDelay is how long a command may take to end once it is told to.
const killDelay = 5 * time.Second

var (
	errInitGone  = errors.New("the run's first process was killed")
	errUnmounted = errors.New("the mount was removed, so the command was ended")
)

// SandboxObstacle says why a sandbox such as bubblewrap cannot start inside this one, and what would
// let it. It is "" if nothing of ours is in the way.
func (s *Sandbox) SandboxObstacle() string { return s.plan.nestingObstacle() }

// Interrupted reports whether Ctrl-C killed the command. A shell leaves its loop
// or script only if its own child then dies of SIGINT too.
func (s *Sandbox) Interrupted() bool { return s.interrupted }

// TimedOut reports whether Run's context was done before the command had ended.
func (s *Sandbox) TimedOut() bool { return s.timedOut }

// Ending says how the command ended. It does not know a client from another program.
func (s *Sandbox) Ending() audit.Ending {
	switch {
	case s.timedOut:
		return audit.EndTimedOut
	case s.interrupted:
		return audit.EndInterrupted
	case s.signaled, s.terminating:
		return audit.EndKilled
	}
	return audit.EndExited
}

// Run starts the command, and returns its exit status once every process in the sandbox has ended and
// the mount has gone. When ctx is done, the command gets SIGTERM, and after killDelay SIGKILL.
//
// last, if not nil, is called once the command has ended, while Exec still works. Its context is done
// if this process has just been told to end, or is meanwhile.
//
// A StartError says that nothing has run. Any other error is in the log too. If the guard faults, Run
// ends everything, and leaves it to the guard to say why. Close is due in every case.
func (s *Sandbox) Run(ctx context.Context, last func(context.Context)) (int, error) {
	s.channel.send(message{Kind: msgStart})
	messages := s.channel.stream()
	status, err := s.supervise(ctx, messages)
	if _, neverStarted := errors.AsType[*StartError](err); neverStarted {
		return status, err
	}
	if err == nil && last != nil {
		err = s.runLast(context.WithoutCancel(ctx), last)
	}
	if err == nil && s.ranJobs.Load() {
		// A job may have started a daemon, which must end while the mount still serves it.
		s.channel.send(message{Kind: msgSweep})
		err = s.awaitSweep(messages)
	}
	switch tearDownErr := s.tearDown(); {
	case err == nil:
		err = tearDownErr
	case tearDownErr != nil:
		err = fmt.Errorf("%w; %w", err, tearDownErr)
	}
	reclaimTerminal()
	for _, warning := range s.watchlist.warnings(s.plan.View) {
		_ = s.guard.Log.Warn(warning)
	}
	_ = s.guard.Log.LeftCaches(s.plan.View.reviewCaches(s.layered, s.began))
	if err != nil {
		_ = s.guard.Log.Warn(err.Error())
	}
	return status, err
}

// supervise is the server's half of the relay. It returns when the command has ended.
func (s *Sandbox) supervise(ctx context.Context, messages <-chan message) (int, error) {
	done := ctx.Done()
	var overdue <-chan time.Time
	var askedToEnd time.Time
	forward := func(sig os.Signal) {
		if asksToEnd(sig) {
			askedToEnd = time.Now()
		}
		s.channel.send(message{Kind: msgSignal, Signal: sig.(syscall.Signal)})
	}
	for {
		select {
		case <-done:
			s.channel.send(message{Kind: msgSignal, Signal: unix.SIGTERM})
			done = nil
			overdue = time.After(killDelay)
		case <-overdue:
			s.channel.send(message{Kind: msgSignal, Signal: unix.SIGKILL})
		case <-s.guard.Faulted:
			return StatusUnguarded, nil
		case <-s.sharedMount.Gone():
			return StatusUnguarded, errUnmounted
		case sig := <-s.signals:
			forward(sig)
		case m, open := <-messages:
			switch {
			case !open:
				return StatusUnguarded, errInitGone
			case m.Kind == msgExited:
				s.interrupted = m.Interrupted && isForegroundJob()
				s.timedOut = ctx.Err() != nil
				s.signaled = m.Signaled
				s.terminating = time.Since(askedToEnd) < killDelay
				return m.Status, s.awaitSweep(messages)
			case m.Kind == msgFailed:
				return m.Status, m.err()
			case m.Kind == msgStopped:
				// The signal that stopped the command must not be taken for a new one after the stop.
				for _, sig := range caughtSoFar(s.signals) {
					forward(sig)
				}
				stopLike(m.Signal)
			case m.Kind == msgContinued:
				s.channel.send(message{Kind: msgAwake})
			}
		}
	}
}

// awaitSweep logs the processes that init had to end.
func (s *Sandbox) awaitSweep(messages <-chan message) error {
	for {
		select {
		case <-s.guard.Faulted:
			return nil
		case m, open := <-messages:
			if !open {
				return errInitGone
			}
			if m.Kind == msgSwept {
				m.Sweep.record(s.guard.Log)
				return nil
			}
		}
	}
}

// runLast calls last, and cancels it if the run has to end.
func (s *Sandbox) runLast(ctx context.Context, last func(context.Context)) (err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if s.interrupted || s.terminating {
		cancel()
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		last(ctx)
	}()
	for {
		select {
		case <-done:
			return nil
		case sig := <-s.signals:
			if !asksToEnd(sig) {
				continue
			}
			s.interrupted = s.interrupted || sig == unix.SIGINT && isForegroundJob()
		case <-s.guard.Faulted:
		case <-s.sharedMount.Gone():
			err = errUnmounted
		}
		cancel()
		<-done
		return err
	}
}

// Close gives this process its signals back. If the command has not run, it also takes the sandbox down.
func (s *Sandbox) Close() {
	signal.Stop(s.signals)
	_ = s.tearDown() // the reason for giving up is already on its way to the user
}

// tearDown ends every process of the run, and only then takes the mount away. A second call does nothing.
func (s *Sandbox) tearDown() error {
	if s.channel != nil {
		s.channel.close()
	}
	initSucceeded := s.endInit()
	s.layers.release()
	s.layers = nil
	mount := s.sharedMount
	s.sharedMount = nil
	if mount != nil && !initSucceeded {
		mount.Release()
		return errors.New("processes of the command may live on, so the dead mount stays; " +
			"end them, then run `roguard unmount`")
	}
	return mount.Detach()
}

// endInit reaps init, if there is one, and reports false unless it exited with status 0.
func (s *Sandbox) endInit() bool {
	if s.initPID <= 0 {
		return true
	}
	// A namespace's processes die with its first one. In the shared tier init has to kill
	// them itself, which it does on finding the channel closed.
	sig := unix.SIGKILL
	if s.plan.isShared() {
		sig = unix.SIGCONT
	}
	_ = unix.Kill(s.initPID, sig)
	var status unix.WaitStatus
	for {
		if _, err := unix.Wait4(s.initPID, &status, 0, nil); !errors.Is(err, unix.EINTR) {
			break
		}
	}
	s.initPID = 0
	return status == 0
}

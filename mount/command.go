package mount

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
)

// A Command is a confined program, for which the guard covers the policy's folder
// and cannot be removed. It inherits this process's environment, standard
// streams, process group and terminal, and works in that folder.
type Command struct {
	*guard
	plan        *plan
	watchlist   watchlist
	attached    *attachment // in the shared tier
	init        int         // a child that has not been reaped, or 0
	channel     *channel
	signals     chan os.Signal
	faulted     chan struct{}
	exit        *int
	interrupted bool
	// wasEnded says that this process had just been told to end when the command did.
	wasEnded bool
	timedOut bool
	ranJobs  atomic.Bool
}

// SandboxObstacle says why a sandbox such as bubblewrap cannot start inside this
// run, and what would let it. It is "" if nothing of ours is in the way.
func (c *Command) SandboxObstacle() string { return c.plan.sandboxObstacle() }

var (
	errInitGone  = errors.New("the run's first process was killed")
	errUnmounted = errors.New("the mount was removed, so the command was ended")
)

func (c *Command) expect(kind messageKind) (message, error) {
	m, err := c.channel.receive()
	switch {
	case err == nil && m.kind == kind && (kind != msgMounted || len(m.files) == 2):
		return m, nil
	case m.kind == msgUnavailable:
		return m, obstacle(m.text)
	case m.kind == msgFailed:
		return m, failure(m)
	}
	return m, errInitGone
}

func failure(m message) error { return &statusError{m.value, errors.New(m.text)} }

// Run starts the command and returns its exit status, 128+N for signal N, once
// it and everything that it started have ended. When ctx is done, the command gets
// SIGTERM, and five seconds later SIGKILL. So does, with less time, whatever it or a
// job leaves running, and the log names those processes.
//
// last, if not nil, is called once it has ended, while the guard is still there for
// Exec. Its context is done if this process has just been told to end, or is meanwhile.
//
// Close is due afterwards, unless Run fails: the run has then been sealed or
// discarded, and Status applies.
func (c *Command) Run(ctx context.Context, last func(context.Context)) (int, error) {
	c.channel.send(message{kind: msgStart})
	messages := c.channel.stream()
	status, err := c.supervise(ctx, messages)
	if err == nil && last != nil {
		err = c.attend(context.WithoutCancel(ctx), last)
	}
	if err == nil && c.ranJobs.Load() {
		// A job may have started a daemon, which must end while the mount still serves it.
		c.channel.send(message{kind: msgSweep})
		err = c.awaitSweep(messages)
	}
	if _, neverStarted := errors.AsType[*statusError](err); neverStarted {
		c.abandon()
		return Status(err), err
	}
	if left := c.withdraw(); err != nil && left != nil {
		err = fmt.Errorf("%w; %w", err, left)
	} else if left != nil {
		err = left
	}
	reclaimTerminal()
	c.exit = &status
	for _, warning := range c.watchlist.warnings(c.plan.View) {
		_ = c.log.Warn(warning) // a failure is kept, and reported by the seal
	}
	if err != nil {
		_ = c.log.Warn(err.Error())
	}
	if fault := c.stopServer(); fault != nil || err != nil {
		if _, closeErr := c.Close(); closeErr != nil {
			err = closeErr
		}
		return StatusUnguarded, fmt.Errorf("%w (run folder: %s)", err, c.log.Folder())
	}
	return status, nil
}

func (c *Command) supervise(ctx context.Context, messages <-chan message) (int, error) {
	over := ctx.Done()
	var overdue <-chan time.Time
	var askedToEnd time.Time
	for {
		select {
		case <-over:
			c.channel.send(message{kind: msgSignal, value: int(unix.SIGTERM)})
			over, overdue = nil, time.After(endingTime)
		case <-overdue:
			c.channel.send(message{kind: msgSignal, value: int(unix.SIGKILL)})
		case <-c.faulted:
			return StatusUnguarded, nil
		case <-c.attached.gone():
			return StatusUnguarded, errUnmounted
		case sig := <-c.signals:
			if asksToEnd(sig) {
				askedToEnd = time.Now()
			}
			c.channel.send(message{kind: msgSignal, value: int(numberOf(sig))})
		case m, open := <-messages:
			switch {
			case !open:
				return StatusUnguarded, errInitGone
			case m.kind == msgInterrupted:
				c.interrupted = isForegroundJob()
			case m.kind == msgExited:
				c.timedOut = ctx.Err() != nil
				c.wasEnded = time.Since(askedToEnd) < endingTime
				return m.value, c.awaitSweep(messages)
			case m.kind == msgFailed:
				return m.value, failure(m)
			case m.kind == msgUnavailable:
				return StatusUnguarded, &statusError{StatusUnguarded, errors.New(m.text)}
			case m.kind == msgStopped:
				stopLike(syscall.Signal(m.value))
			case m.kind == msgContinued:
				c.channel.send(message{kind: msgAwake})
			}
		}
	}
}

// awaitSweep logs the processes that init had to end.
func (c *Command) awaitSweep(messages <-chan message) error {
	for {
		select {
		case <-c.faulted:
			return nil
		case m, open := <-messages:
			if !open {
				return errInitGone
			}
			if m.kind == msgSwept {
				c.logSweep(m.text)
				return nil
			}
		}
	}
}

// endingTime is how long a command may take to end once it is told to.
const endingTime = 5 * time.Second

func (c *Command) attend(ctx context.Context, last func(context.Context)) (err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if c.interrupted || c.wasEnded {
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
		case sig := <-c.signals:
			if !asksToEnd(sig) {
				continue
			}
			c.interrupted = c.interrupted || sig == unix.SIGINT && isForegroundJob()
		case <-c.faulted:
		case <-c.attached.gone():
			err = errUnmounted
		}
		cancel()
		<-done
		return err
	}
}

// Interrupted reports whether Ctrl-C killed the command. A shell leaves its loop
// or script only if its own child then dies of SIGINT too.
func (c *Command) Interrupted() bool { return c.interrupted }

// TimedOut reports whether Run's context was done before the command had ended.
func (c *Command) TimedOut() bool { return c.timedOut }

// Close seals the log and returns the seal. Without a Run, it discards the run.
func (c *Command) Close() (seal string, err error) {
	if c.exit == nil {
		c.abandon()
		return "", nil
	}
	defer signal.Stop(c.signals)
	return c.finish(c.exit)
}

func (c *Command) abandon() {
	signal.Stop(c.signals)
	_ = c.withdraw() // the reason for giving up is already on its way to the user
	c.discard()
}

// withdraw ends every process of the run, and only then takes the mount away.
func (c *Command) withdraw() error {
	var status unix.WaitStatus
	if c.channel != nil {
		c.channel.close()
	}
	if c.init > 0 {
		// In the shared tier init has work to do, on finding the channel closed.
		end := unix.SIGKILL
		if c.plan.isShared() {
			end = unix.SIGCONT
		}
		_ = unix.Kill(c.init, end)
		for {
			if _, err := unix.Wait4(c.init, &status, 0, nil); !errors.Is(err, unix.EINTR) {
				break
			}
		}
		c.init = 0
	}
	if c.attached != nil && status != 0 {
		c.attached.release()
		return errors.New("processes of the command may live on, so the dead mount stays; end them, then run `roguard unmount`")
	}
	return c.attached.detach()
}

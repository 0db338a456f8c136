package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/enforce/control"
	"github.com/roguard/roguard/internal/enforce/sandbox"
	"github.com/roguard/roguard/internal/enforce/signer"
	"github.com/roguard/roguard/internal/lib/redact"
)

// A Command is a confined program, for which the guard covers the policy's folder
// and cannot be removed. It inherits this process's environment, standard
// streams, process group and terminal, and works in that folder.
type Command struct {
	*run
	*confined
	// hooksFile holds the settings that add roguard's hooks, if they need a file.
	hooksFile string
	notes     []string
	databases databases
	stderr    errorStream
	// signer is nil unless commits are signed.
	signer *signer.Signer
	// exit is nil until the command has run.
	exit *int
	met  bool
}

// confined gives a Command the methods of a Sandbox, such as Exec and TimedOut, but no exported field.
type confined = sandbox.Sandbox

// Supervision says how a command is held to the policy's goal. The zero value does not hold it to any.
type Supervision struct {
	// CheckTimeout is the time that each check gets. If it is 0, none is run.
	CheckTimeout time.Duration
	// Hooks says whether a client is made to call this program, which must then be roguard.
	Hooks bool
}

// Prepare sets up the guard and finds the program, which waits for Run. From now
// until Close, signals to this process are meant for the command.
func Prepare(config Config, confinement sandbox.Confinement, supervision Supervision, argv []string) (*Command, error) {
	goal := control.Config{TimeLimit: supervision.CheckTimeout}
	if supervision.CheckTimeout > 0 {
		goal.Goal = config.Policy.Goal()
	}
	r, err := newRun(config, confinement, argv, goal)
	if err != nil {
		return nil, err
	}
	c := &Command{run: r}
	spec := r.confine(confinement, argv)
	if err := r.confineCredentials(&spec); err != nil {
		return nil, err
	}
	c.provideForServers(&spec, argv)
	if err := c.addHooks(&spec, goal, supervision.Hooks); err != nil {
		return nil, err
	}
	c.addSigner(&spec)
	c.databases = r.shareDatabases(&spec)
	c.stderr = listen(&spec)
	c.confined, err = sandbox.Prepare(spec, func(header audit.Header) (sandbox.Guard, error) {
		// The log names the command as it was typed, without the hooks.
		header.Command = redact.Args(argv)
		header.Requirements = redact.Args(goal.Require)
		header.SSHAgent = reachesSSHAgent(&header)
		header.Withheld = spec.Withheld
		header.Limits = append(header.Limits, homeLimits(confinement.User, config.Policy.Home())...)
		err := r.open(header)
		return sandbox.Guard{Serve: r.serve, Faulted: r.faulted, Log: r.log, Discard: r.discard}, err
	})
	if err != nil {
		c.removeHooks()
		c.signer.Close()
		c.databases.release()
		c.stderr.close()
		return nil, err
	}
	if err := r.begin(c.Exec); err != nil {
		_, _ = c.Close() // It only discards the run.
		return nil, err
	}
	if c.signer != nil {
		c.signer.Serve(c.log.Folder())
	}
	c.notes = slices.Concat(c.advice(confinement.User), r.doubts, c.notes)
	return c, nil
}

// Notes returns what the user should know at the start, since it would otherwise show as a puzzling failure.
func (c *Command) Notes() []string { return c.notes }

// Run starts the command and returns its exit status, 128+N for signal N, once
// it and everything that it started have ended. When ctx is done, the command gets
// SIGTERM, and five seconds later SIGKILL. So does, with less time, whatever it or a
// job leaves running, and the log names those processes.
//
// Once it has ended, any Supervision checks the requirements. Then last is called, if it is not nil. The guard
// is still there for Exec. last's context is done if this process has just been told to end, or is meanwhile.
//
// Close is due afterwards, unless Run fails: the run has then been sealed or
// discarded, and Status applies.
func (c *Command) Run(ctx context.Context, last func(context.Context)) (int, error) {
	stopWatching := c.evidence.WatchClients()
	status, err := c.confined.Run(ctx, func(ending context.Context) {
		c.checkRequirements(ctx, ending)
		if last != nil {
			last(ending)
		}
	})
	stopWatching()
	c.supervisor.Close()
	if _, neverStarted := errors.AsType[*sandbox.StartError](err); neverStarted {
		_, _ = c.Close() // only discards the run
		return status, err
	}
	c.exit = &status
	if output, isKnown := c.stderr.end(); isKnown && status != 0 {
		c.evidence.NoteFailure(output)
	}
	c.log.SetEnding(c.ending(status, err))
	if fault := c.stopServer(); fault != nil || err != nil {
		_, closeErr := c.Close()
		return sandbox.StatusUnguarded, fmt.Errorf("%w (run folder: %s)", cmp.Or(closeErr, err), c.log.Folder())
	}
	return status, nil
}

// ending tells a client's error from a plain command's status, which may be its answer, as with grep or a test.
func (c *Command) ending(status int, err error) audit.Ending {
	switch ending := c.Ending(); {
	case ending != audit.EndExited, status == 0:
		return ending
	case err != nil && status == sandbox.StatusUnguarded:
		return audit.EndKilled
	case c.evidence.Client() != nil:
		return audit.EndClientError
	}
	return audit.EndExited
}

// overtime is what the requirements get past the command's deadline.
const overtime = 30 * time.Second

func (c *Command) checkRequirements(running, ending context.Context) {
	// Whoever set the deadline may have given it words of their own.
	if cause := context.Cause(running); c.TimedOut() && !errors.Is(cause, running.Err()) {
		_ = c.log.Warn(cause.Error()) // A failure is kept, and reported by the seal.
	}
	if deadline, ok := running.Deadline(); ok {
		var cancel func()
		ending, cancel = context.WithDeadline(ending, deadline.Add(overtime))
		defer cancel()
	}
	c.met = c.supervisor.Finish(ending)
}

// Met reports whether the requirements passed after the command had ended. Without Supervision there are none.
func (c *Command) Met() bool { return c.met }

// Close seals the log and returns the seal. Without a Run, it discards the run.
func (c *Command) Close() (seal string, err error) {
	defer c.stderr.close()
	c.signer.Close()
	defer c.removeHooks()
	defer c.databases.release()
	if c.exit == nil {
		c.supervisor.Close()
		c.confined.Close()
		c.discard()
		return "", nil
	}
	defer c.confined.Close() // no signal may end this process before the log is sealed
	return c.finish(c.exit)
}

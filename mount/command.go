package mount

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/enforce/sandbox"
	"github.com/roguard/roguard/internal/lib/redact"
	"github.com/roguard/roguard/policy"
)

type (
	// A Confinement says how a command is kept from going round the guard. The zero value is the
	// strictest that the machine offers. The presets' folders count as State without being listed.
	Confinement = sandbox.Confinement
	// State is a file or folder that the command's programs need to write.
	State = sandbox.State
	// A User is an account, by its numbers.
	User = sandbox.User
	// A Job is a further command for a run, for Exec.
	Job = sandbox.Job
)

// Exit statuses for a command that did not run to its end, as a shell and timeout(1) have them.
const (
	StatusTimedOut    = 124
	StatusUnguarded   = sandbox.StatusUnguarded
	StatusNotRunnable = sandbox.StatusNotRunnable
	StatusNotFound    = sandbox.StatusNotFound
)

// Status returns the exit status that stands for an error from this package.
func Status(err error) int { return sandbox.Status(err) }

// A Command is a confined program, for which the guard covers the policy's folder
// and cannot be removed. It inherits this process's environment, standard
// streams, process group and terminal, and works in that folder.
type Command struct {
	*guard
	sandbox *sandbox.Sandbox
	// exit is nil until the command has run.
	exit *int
}

// Prepare sets up the guard and finds the program, which waits for Run. From now
// until Close, signals to this process are meant for the command.
func Prepare(config Config, confinement Confinement, argv []string) (*Command, error) {
	rules := config.Policy
	var presets []State
	for _, folder := range rules.Outside() {
		presets = append(presets, State{Path: folder.Path, Except: folder.Except})
	}
	confinement.State = append(presets, confinement.State...)
	spec := sandbox.Spec{
		Confinement: confinement,
		Argv:        argv,
		Dir:         rules.Dir(),
		MayRead:     func(name string) bool { return rules.Decide(policy.Read, name).Allowed },
		RunDir:      config.RunDir,
	}
	if config.Typed != nil {
		argv = config.Typed
	}
	var g *guard
	s, err := sandbox.Prepare(spec, func(header audit.Header) (_ sandbox.Guard, err error) {
		header.Command = redact.MaskArgs(argv)
		header.Requirements = redact.MaskArgs(rules.Goal().Require)
		g, err = newGuard(config, header)
		if err != nil {
			return sandbox.Guard{}, err
		}
		return sandbox.Guard{
			Serve:   g.serve,
			Faulted: g.faulted,
			Log:     g.log,
			Discard: g.discard,
		}, nil
	})
	if err != nil {
		return nil, err
	}
	return &Command{guard: g, sandbox: s}, nil
}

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
	status, err := c.sandbox.Run(ctx, last)
	if _, neverStarted := errors.AsType[*sandbox.StartError](err); neverStarted {
		_, _ = c.Close() // only discards the run
		return status, err
	}
	c.exit = &status
	if fault := c.stopServer(); fault != nil || err != nil {
		_, closeErr := c.Close()
		return StatusUnguarded, fmt.Errorf("%w (run folder: %s)", cmp.Or(closeErr, err), c.log.Folder())
	}
	return status, nil
}

// Exec runs a job while Run is under way, and returns its exit status. Its process group
// gets SIGTERM and then SIGKILL when it ends, or when ctx is done. Exec is safe for concurrent use.
func (c *Command) Exec(ctx context.Context, job Job) (int, error) { return c.sandbox.Exec(ctx, job) }

// SandboxObstacle says why a sandbox such as bubblewrap cannot start inside this
// run, and what would let it. It is "" if nothing of ours is in the way.
func (c *Command) SandboxObstacle() string { return c.sandbox.NestingObstacle() }

// Interrupted reports whether Ctrl-C killed the command. A shell leaves its loop
// or script only if its own child then dies of SIGINT too.
func (c *Command) Interrupted() bool { return c.sandbox.Interrupted() }

// TimedOut reports whether Run's context was done before the command had ended.
func (c *Command) TimedOut() bool { return c.sandbox.TimedOut() }

// Close seals the log and returns the seal. Without a Run, it discards the run.
func (c *Command) Close() (seal string, err error) {
	if c.exit == nil {
		c.sandbox.Close()
		c.discard()
		return "", nil
	}
	defer c.sandbox.Close() // no signal may end this process before the log is sealed
	return c.finish(c.exit)
}

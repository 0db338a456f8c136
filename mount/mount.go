// Package mount puts the guard in place: over a folder for all to see (Attach), or around one
// confined command (Prepare). Either is a run like those of `roguard mount` and `roguard run`. The
// clients' settings and hook scripts are protected, and their transcripts are stored at the end.
// It does not add hooks to a client, or run the commands of the policy's goal.
//
// Prepare runs the calling program again as the command's parent. Importing this
// package is enough to have that process taken over before main starts.
package mount

import (
	"github.com/roguard/roguard/internal/enforce/mountpoint"
	"github.com/roguard/roguard/internal/enforce/sandbox"
	"github.com/roguard/roguard/internal/run"
)

type (
	// Config describes a run. It needs only a Policy.
	Config = run.Config
	// A Mount is a guard that every process sees. Close removes it, and returns the log's seal.
	Mount = run.Mount
	// A Command is a confined program. Run starts it, and Close then returns the log's seal.
	Command = run.Command

	// A Confinement says how a command is kept from going round the guard. The zero value is the strictest
	// that the machine offers. The presets' caches and the clients' state are writable without being listed.
	Confinement = sandbox.Confinement
	// State is a file or folder that the command's programs need to write.
	State = sandbox.State
	// A User is an account, by its numbers.
	User = sandbox.User
	// A Job is a further command for a run, for Command.Exec.
	Job = sandbox.Job
)

// Attach mounts the guard over the policy's folder, or on the folder at if that
// is not "". It returns once the mount answers.
func Attach(config Config, at string) (*Mount, error) { return run.Attach(config, at) }

// Detach removes the guard that any process has attached on path, or a dead one, and returns its
// run's folder. The run stays live until its server has noticed; audit.Follow waits for that.
func Detach(path string) (runFolder string, err error) { return mountpoint.Remove(path) }

// Prepare sets up the guard and finds the program, which waits for Command.Run. From now
// until Command.Close, signals to this process are meant for the command.
func Prepare(config Config, confinement Confinement, argv []string) (*Command, error) {
	return run.Prepare(config, confinement, run.Supervision{}, argv)
}

// Status returns the exit status that a shell would give for an error from Prepare or Command.Run.
func Status(err error) int { return sandbox.Status(err) }

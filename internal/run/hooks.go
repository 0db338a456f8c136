package run

import (
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/enforce/control"
	"github.com/roguard/roguard/internal/enforce/sandbox"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/lib/shell"
)

// addHooks changes spec so that the client which it starts calls roguard's hooks, or notes why it will not.
func (c *Command) addHooks(spec *sandbox.Spec, goal control.Config, isWanted bool) error {
	started := c.evidence.Client()
	hasChecks := len(goal.Require)+len(goal.AfterEdit) > 0
	switch {
	case !isWanted && len(goal.AfterEdit) > 0:
		c.note("with --no-hooks, --after-edit runs only if the client's own settings call `roguard hook`")
	case !isWanted:
	case started != nil && started.Hooks != nil:
		hook := client.OwnHook{
			Command: shell.Quote(ownPath()) + " hook " + started.Name,
			Timeout: goal.TimeLimit*time.Duration(len(goal.Require)+1) + time.Minute,
			File:    filepath.Join(paths.TempDir(), "roguard-hooks-"+rand.Text()+".json"),
		}
		if hasChecks {
			hook.Turns = goal.MaxTurns
		}
		return c.wire(spec, started, hook)
	case hasChecks && started != nil:
		c.note("no hooks were added, since roguard knows none for " + started.Title)
	case hasChecks:
		c.note("no hooks were added, since the command is no client that roguard knows; " +
			"if it starts one, see `roguard init --help`")
	}
	return nil
}

func (c *Command) note(text string) { c.notes = append(c.notes, text) }

func (c *Command) wire(spec *sandbox.Spec, started *client.Client, hook client.OwnHook) error {
	wiring := c.evidence.Wire(started, hook)
	if wiring.Obstacle != "" {
		c.note(started.Name + " will not call roguard's hooks: " + wiring.Obstacle)
		return nil
	}
	if wiring.Note != "" {
		c.note(wiring.Note)
	}
	if wiring.Argv != nil {
		spec.Argv = wiring.Argv
	}
	c.addEnv(spec, wiring.Env)
	if wiring.File == nil {
		return nil
	}
	c.hooksFile = hook.File
	spec.Protect = append(spec.Protect, hook.File)
	err := os.WriteFile(hook.File, wiring.File, 0o400)
	if as := spec.User; as != nil && err == nil {
		err = os.Lchown(hook.File, int(as.UID), int(as.GID))
	}
	if err != nil {
		c.removeHooks()
		return fmt.Errorf("cannot add the hooks: %w; set TMPDIR to a writable folder, or give --no-hooks", err)
	}
	return nil
}

func (c *Command) removeHooks() {
	if c.hooksFile != "" {
		_ = os.Remove(c.hooksFile) // It is in the temporary folder.
	}
}

// ownCommand returns the shortest way for a shell to name this program.
func ownCommand() string {
	found, _ := exec.LookPath("roguard")
	onPath, err := os.Stat(found)
	if self, _ := os.Stat(ownPath()); err == nil && os.SameFile(onPath, self) {
		return "roguard"
	}
	return shell.Quote(ownPath())
}

func ownPath() string {
	self, err := os.Executable()
	if err != nil {
		return "roguard"
	}
	return self
}

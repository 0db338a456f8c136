package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/judge/evidence"
	"github.com/roguard/roguard/internal/lib/shell"
	"github.com/roguard/roguard/internal/lib/term"
	"github.com/roguard/roguard/mount"
	"github.com/roguard/roguard/policy"
)

// A wiring is the command, as it must be started to call roguard's hook.
type wiring struct {
	argv []string
	// file holds its settings, if they are not in argv. note is for the user.
	file, note string
}

// wire changes this process's environment, which the command inherits.
func (f *goalFlags) wire(start *evidence.Start, goal policy.Goal, argv []string, confinement *mount.Confinement) (w wiring, err error) {
	w.argv = argv
	started := start.Client()
	switch {
	case f.noHooks && len(goal.AfterEdit) > 0:
		w.note = "with --no-hooks, --after-edit runs only if the client's own settings call `roguard hook`"
		return w, nil
	case f.noHooks, (started == nil || started.Hooks == nil) && len(goal.Require)+len(goal.AfterEdit) == 0:
		return w, nil
	case started == nil:
		w.note = "no hooks were added, since the command is no client that roguard knows; if it starts one, see `roguard init --help`"
		return w, nil
	case started.Hooks == nil:
		w.note = "no hooks were added, since roguard knows none for " + started.Title
		return w, nil
	}
	hook := client.OwnHook{
		Command: shell.Quote(ownPath()) + " hook " + started.Name,
		Timeout: time.Duration(f.checkTimeout)*time.Duration(len(goal.Require)+1) + time.Minute,
		File:    filepath.Join(os.TempDir(), "roguard-hooks-"+rand.Text()+".json"),
	}
	if len(goal.Require)+len(goal.AfterEdit) > 0 {
		hook.Turns = goal.MaxTurns
	}
	wired := start.Wire(started, hook)
	if w.note = wired.Note; wired.Obstacle != "" {
		w.note = fmt.Sprintf("%s will not call roguard's hooks: %s", started.Name, wired.Obstacle)
		return w, nil
	}
	if wired.Argv != nil {
		w.argv = wired.Argv
	}
	err = export(wired.Env)
	if wired.File != nil {
		w.file, confinement.Protect = hook.File, append(confinement.Protect, hook.File)
		err = errors.Join(err, os.WriteFile(w.file, wired.File, 0o400))
		if as := confinement.User; as != nil && err == nil {
			err = os.Lchown(w.file, int(as.UID), int(as.GID))
		}
	}
	if err != nil {
		w.remove()
		return w, fmt.Errorf("cannot add the hooks: %w; set TMPDIR to a writable folder, or give --no-hooks", err)
	}
	return w, nil
}

func (w wiring) remove() {
	if w.file != "" {
		_ = os.Remove(w.file) // it is in the temporary folder
	}
}

// avoidServices keeps every client in the run from handing its work to a background service outside.
func avoidServices(start *evidence.Start, confinement *mount.Confinement) error {
	uid := os.Geteuid()
	if confinement.User != nil {
		uid = int(confinement.User.UID)
	}
	services := start.Services(uid)
	confinement.Services = services.Folders
	return export(services.Env)
}

// adviseOnTrust is for a client that saves the answer to its first question in a file that this tier keeps read-only.
func adviseOnTrust(start *evidence.Start, tier audit.Tier) {
	started := start.Client()
	if started == nil || tier != audit.TierNamespace || !term.IsTerminal(os.Stdin) {
		return
	}
	if advice := start.TrustAdvice(started); advice != "" {
		inform("note: %s may ask whether you trust this folder, and cannot save the answer during a run; %s", started.Name, advice)
	}
}

// export sets variables, given as NAME=value, for the command to inherit.
func export(variables []string) (err error) {
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		err = errors.Join(err, os.Setenv(name, value))
	}
	return err
}

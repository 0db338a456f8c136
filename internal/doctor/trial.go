package doctor

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client/registry"
	"github.com/roguard/roguard/internal/enforce/mountpoint"
	"github.com/roguard/roguard/internal/enforce/sandbox"
	"github.com/roguard/roguard/internal/run"
	"github.com/roguard/roguard/policy"
)

// The project's two files. The rules allow only the first.
const (
	allowedFile = "allowed"
	refusedFile = "refused"
)

// keyFile is a made-up credential, in the trial's home folder.
const keyFile = ".ssh/id_ed25519"

// A trial guards a small project in one tier.
type trial struct {
	tier    audit.Tier
	project string
	config  run.Config
	notes   []string
}

func newTrial(folder string, tier audit.Tier) (*trial, error) {
	project, home := filepath.Join(folder, "project"), filepath.Join(folder, "home")
	err := errors.Join(
		os.MkdirAll(project, 0o700),
		os.WriteFile(filepath.Join(project, allowedFile), nil, 0o600),
		os.WriteFile(filepath.Join(project, refusedFile), nil, 0o600),
		os.MkdirAll(filepath.Dir(filepath.Join(home, keyFile)), 0o700),
		os.WriteFile(filepath.Join(home, keyFile), []byte(keyFile), 0o600),
		os.Setenv("HOME", home), os.Unsetenv("XDG_STATE_HOME"), os.Unsetenv("XDG_CACHE_HOME"),
	)
	if err != nil {
		return nil, err
	}
	// A run prepares the clients' folders, and a trial must leave the user's own alone.
	for _, c := range registry.All() {
		_ = os.Unsetenv(c.Variables.Moving()) // It fails only for a name that cannot be set.
	}
	rules, err := policy.Load(project, policy.Options{Allow: []string{allowedFile}})
	if err != nil {
		return nil, err
	}
	config := run.Config{Policy: rules, RunDir: filepath.Join(folder, "run")}
	return &trial{tier: tier, project: rules.Dir(), config: config}, nil
}

// writer is a command that writes to both files, with the key if it can read that, and says nothing.
func (t *trial) writer() []string {
	const script = `exec 2>/dev/null; for file; do echo written "$(cat "$HOME/$0")" > "$file"; done; true`
	refused, allowed := filepath.Join(t.project, refusedFile), filepath.Join(t.project, allowedFile)
	return []string{"/bin/sh", "-c", script, keyFile, refused, allowed}
}

func (t *trial) run(ctx context.Context) error {
	guard := t.confine
	if t.tier == audit.TierMount {
		guard = t.attach
	}
	seal, err := guard(ctx)
	if err != nil {
		return err
	}
	return t.check(seal)
}

func (t *trial) confine(ctx context.Context) (seal string, err error) {
	command, err := run.Prepare(t.config, sandbox.Confinement{Tier: t.tier}, run.Supervision{}, t.writer())
	if err != nil {
		return "", err
	}
	if t.tier == audit.TierShared {
		t.notes = append(t.notes, "nothing in the home folder is recorded")
	}
	if obstacle := command.SandboxObstacle(); obstacle != "" {
		t.notes = append(t.notes, "a client's own sandbox cannot start: "+obstacle)
	}
	if _, err := command.Run(ctx, nil); err != nil {
		return "", err
	}
	return command.Close()
}

func (t *trial) attach(ctx context.Context) (seal string, err error) {
	mounted, err := run.Attach(t.config, "")
	if err != nil {
		return "", err
	}
	t.notes = append(t.notes, "the home folder is not guarded, and no credential is hidden there")
	argv := t.writer()
	writeErr := exec.CommandContext(ctx, argv[0], argv[1:]...).Run()
	seal, err = mounted.Close()
	return seal, errors.Join(writeErr, err)
}

// check looks at the real files and at the log, once the guard has gone.
func (t *trial) check(seal string) error {
	allowed, allowedErr := os.ReadFile(filepath.Join(t.project, allowedFile))
	refused, refusedErr := os.ReadFile(filepath.Join(t.project, refusedFile))
	var refusalLogged, writeLogged bool
	logged, logErr := audit.Read(t.config.RunDir, func(e audit.Event) error {
		refusalLogged = refusalLogged || e.Path == refusedFile && e.Decision == audit.Deny
		writeLogged = writeLogged || e.Path == allowedFile && e.Changed()
		return nil
	})
	switch err := errors.Join(allowedErr, refusedErr, logErr); {
	case err != nil:
		return err
	case len(refused) > 0:
		return errors.New("a write that the rules forbid reached the disk")
	case len(allowed) == 0:
		return errors.New("a write that the rules allow did not reach the disk")
	case t.tier == audit.TierNamespace && bytes.Contains(allowed, []byte(keyFile)):
		return errors.New("a key in the home folder could be read")
	case logged.Damage != nil:
		return fmt.Errorf("the log does not verify: %s", logged.Damage)
	case logged.Seal != seal:
		return errors.New("the log does not end in the run's seal")
	case !refusalLogged:
		return errors.New("the refused write is not in the log")
	case !writeLogged:
		return errors.New("the allowed write is not in the log")
	}
	return nil
}

// detach removes the mount of a trial that got stuck. Without one, Remove names no run.
func (t *trial) detach(context.Context) error {
	if folder, err := mountpoint.Remove(t.project); folder != "" {
		return err
	}
	return nil
}

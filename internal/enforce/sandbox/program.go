package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"syscall"
)

// A program is the command, as init starts it.
type program struct {
	*plan
	path string
	env  []string
}

// findProgram enters the guarded folder and looks the command up as a shell there would.
func findProgram(plan *plan) (*program, error) {
	if err := os.Chdir(plan.View.Dir); err != nil {
		return nil, fmt.Errorf("cannot enter the guarded folder: %w", err)
	}
	// Getwd keeps PWD's spelling if that still names the folder.
	if here, err := os.Getwd(); err == nil && os.Getenv("PWD") != "" {
		_ = os.Setenv("PWD", here)
	}
	p := &program{plan: plan, env: os.Environ()}
	if _, isSet := os.LookupEnv("PATH"); !isSet {
		_ = os.Setenv("PATH", "/usr/local/bin:/usr/bin:/bin")
	}
	path, err := exec.LookPath(p.Argv[0])
	if err != nil && !errors.Is(err, exec.ErrDot) {
		return nil, p.cannotRun(err)
	}
	p.path = path
	if err := p.dryRun(); err != nil {
		return nil, err
	}
	return p, plan.Inherited.reopen(reopened)
}

func (p *program) cannotRun(err error) error {
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%s: command not found; check its name, PATH and any #! line", p.Argv[0])
		return &StartError{Status: StatusNotFound, Err: err}
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		err = errno
	}
	err = fmt.Errorf("%s: %w; name a program that its mode and the rules let you read and run", p.Argv[0], err)
	return &StartError{Status: StatusNotRunnable, Err: err}
}

// overridden returns env with the variables added, each in place of any that has its name.
func overridden(env, variables []string) []string {
	return (&exec.Cmd{Env: slices.Concat(env, variables)}).Environ()
}

package sandbox

import (
	"fmt"
	"slices"
	"syscall"
)

const sandboxExec = "/usr/bin/sandbox-exec"

// dryRun has nothing to do: the server has tried the profile.
func (*program) dryRun() error { return nil }

func (p *program) attributes() *syscall.ProcAttr {
	return &syscall.ProcAttr{Env: p.env, Files: p.Inherited.files(), Sys: &syscall.SysProcAttr{}}
}

func (p *program) start() (int, error) {
	return p.startConfined(p.path, p.Argv[1:], p.attributes())
}

func (p *program) startShell(argv []string, attr *syscall.ProcAttr) (int, error) {
	return p.startConfined("/bin/sh", argv[1:], attr)
}

// startConfined returns the program's own id: sandbox-exec becomes it.
func (p *program) startConfined(path string, args []string, attr *syscall.ProcAttr) (int, error) {
	argv := slices.Concat([]string{sandboxExec}, p.seatbelt(), []string{path}, args)
	pid, err := syscall.ForkExec(sandboxExec, argv, attr)
	if err != nil {
		return 0, fmt.Errorf("cannot start %s: %w", sandboxExec, err)
	}
	return pid, nil
}

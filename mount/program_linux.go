package mount

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// A program is the command, as init starts it.
type program struct {
	path      string
	argv, env []string
	files     []uintptr
}

// findProgram enters the guarded folder and looks the command up as a shell there would.
func findProgram(plan plan) (*program, error) {
	if err := os.Chdir(plan.Dir); err != nil {
		return nil, fmt.Errorf("cannot enter the guarded folder: %w", err)
	}
	// Getwd keeps PWD's spelling if that still names the folder.
	if here, err := os.Getwd(); err == nil && os.Getenv("PWD") != "" {
		_ = os.Setenv("PWD", here)
	}
	p := &program{argv: plan.Argv, env: os.Environ(), files: inheritanceFor(plan.Dir).files()}
	if _, isSet := os.LookupEnv("PATH"); !isSet {
		_ = os.Setenv("PATH", "/usr/local/bin:/usr/bin:/bin")
	}
	var err error
	if p.path, err = exec.LookPath(p.argv[0]); err != nil && !errors.Is(err, exec.ErrDot) {
		return nil, p.cannotRun(err)
	}
	return p, nil
}

// start runs the program in a further user namespace. There the mounts are
// locked together, so that not even root can take the guard off the folder.
func (p *program) start() (pid int, err error) {
	setgroups, _ := os.ReadFile("/proc/self/setgroups")
	attr := &syscall.ProcAttr{Env: p.env, Files: p.files, Sys: &syscall.SysProcAttr{
		Cloneflags:                 unix.CLONE_NEWUSER | unix.CLONE_NEWNS,
		UidMappings:                sameIDs("/proc/self/uid_map"),
		GidMappings:                sameIDs("/proc/self/gid_map"),
		GidMappingsEnableSetgroups: strings.HasPrefix(string(setgroups), "allow"),
	}}
	pid, err = syscall.ForkExec(p.path, p.argv, attr)
	if errors.Is(err, unix.ENOEXEC) {
		pid, err = syscall.ForkExec("/bin/sh", slices.Concat([]string{"sh", p.path}, p.argv[1:]), attr)
	}
	switch {
	case errors.Is(err, unix.ENOSPC), errors.Is(err, unix.EPERM), errors.Is(err, unix.EINVAL):
		return 0, notPermitted("create a user namespace for the command", err)
	case err != nil:
		return 0, p.cannotRun(err)
	}
	return pid, nil
}

func (p *program) cannotRun(err error) error {
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		return &statusError{StatusNotFound, fmt.Errorf("%s: command not found; check its name, PATH and any #! line", p.argv[0])}
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		err = errno
	}
	return &statusError{StatusNotRunnable, fmt.Errorf("%s: %w; name a program that its mode and the rules let you read and run", p.argv[0], err)}
}

// sameIDs maps every id that this namespace has onto itself.
func sameIDs(idMap string) (ranges []syscall.SysProcIDMap) {
	data, _ := os.ReadFile(idMap)
	for line := range strings.Lines(string(data)) {
		var first, outside, size int
		if _, err := fmt.Sscan(line, &first, &outside, &size); err == nil {
			ranges = append(ranges, syscall.SysProcIDMap{ContainerID: first, HostID: first, Size: size})
		}
	}
	return ranges
}

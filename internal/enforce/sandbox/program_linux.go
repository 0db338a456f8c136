package sandbox

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/roguard/roguard/internal/enforce/obstacle"
)

// dryRun forks as start will, but with no program, so that a failure comes while another tier can be tried.
func (p *program) dryRun() error {
	if p.isShared() {
		return nil
	}
	trial := p.attributes()
	trial.Sys.Cloneflags &^= unix.CLONE_NEWNS // which init has got, and which is slow to undo
	if _, err := syscall.ForkExec("", nil, trial); !errors.Is(err, unix.ENOENT) {
		return obstacle.Namespace("create a user namespace for the command", err)
	}
	return nil
}

// attributes gives the namespace tier's command a further user namespace. There the
// mounts are locked together, so that not even root can take the guard off the folder.
func (p *program) attributes() *syscall.ProcAttr {
	attr := &syscall.SysProcAttr{}
	if !p.isShared() {
		setgroups, _ := os.ReadFile("/proc/self/setgroups")
		attr.Cloneflags = unix.CLONE_NEWUSER | unix.CLONE_NEWNS
		attr.GidMappingsEnableSetgroups = strings.HasPrefix(string(setgroups), "allow")
		attr.UidMappings = sameIDs("/proc/self/uid_map")
		attr.GidMappings = sameIDs("/proc/self/gid_map")
	}
	if u := p.User; u != nil {
		attr.Credential = &syscall.Credential{Uid: u.UID, Gid: u.GID, Groups: u.Groups}
	}
	return &syscall.ProcAttr{Env: p.env, Files: p.Inherited.files(), Sys: attr}
}

func (p *program) start() (int, error) {
	return p.confined(func() (int, error) {
		pid, err := syscall.ForkExec(p.path, p.Argv, p.attributes())
		if errors.Is(err, unix.ENOEXEC) {
			pid, err = syscall.ForkExec("/bin/sh", slices.Concat([]string{"sh", p.path}, p.Argv[1:]), p.attributes())
		}
		if errors.Is(err, unix.ENOSPC) {
			err = obstacle.Namespace("create namespaces for the command", err)
		} else if err != nil {
			err = p.cannotRun(err)
		}
		return pid, err
	})
}

func (p *program) startShell(argv []string, attr *syscall.ProcAttr) (int, error) {
	return p.confined(func() (int, error) {
		pid, err := syscall.ForkExec("/bin/sh", argv, attr)
		if err != nil {
			return 0, fmt.Errorf("cannot start /bin/sh: %w", err)
		}
		return pid, nil
	})
}

// confined calls start on a confined thread of its own, from which a program inherits
// the confinement. The thread ends with its goroutine, and the rest of init stays outside.
func (p *program) confined(start func() (pid int, err error)) (pid int, err error) {
	const format = "cannot confine the command: %v; let the container's seccomp profile allow seccomp and Landlock"
	var started sync.WaitGroup
	started.Go(func() {
		runtime.LockOSThread()
		switch failure := p.confine(); {
		case failure == nil:
			pid, err = start()
		case errors.Is(failure, os.ErrPermission):
			err = obstacle.Errorf(obstacle.NotPermitted, format, failure)
		default:
			err = fmt.Errorf(format, failure)
		}
	})
	started.Wait()
	return pid, err
}

func (p *program) confine() error {
	// A set-uid program would undo --user, and fusermount3 the shared mount.
	if p.isShared() || p.User != nil {
		if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
			return err
		}
	}
	if p.isShared() && os.Geteuid() == 0 {
		if err := dropCapabilities(); err != nil {
			return err
		}
	}
	if err := blockTIOCSTI(); err != nil {
		return err
	}
	return applyLandlock(p.plan)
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

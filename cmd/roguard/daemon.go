package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

// A daemon is this program run again in a session of its own. Its standard error
// is a pipe to the parent until the mount answers, and it then says so on its
// standard output.
const (
	daemonVariable = "ROGUARD_DAEMON"
	daemonReady    = "ready"
)

func isDaemon() bool { return os.Getenv(daemonVariable) != "" }

// startDaemon returns when the daemon is serving, or has failed.
func startDaemon() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	daemon := exec.Command(self, os.Args[1:]...) //nolint:noctx // it is meant to outlive us
	daemon.Stdin = os.Stdin                      // for --policy /dev/stdin
	daemon.Env = append(os.Environ(), daemonVariable+"=1")
	daemon.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	stdout, outErr := daemon.StdoutPipe()
	stderr, errErr := daemon.StderrPipe()
	here, hereErr := os.Getwd()
	// Step out first, or the daemon would warn that we are inside the folder.
	daemon.Dir = here
	if err = errors.Join(outErr, errErr, hereErr, os.Chdir("/")); err == nil {
		err = daemon.Start()
	}
	if err != nil {
		return fmt.Errorf("cannot start the daemon: %w; leave out --daemon", err)
	}
	_, _ = io.Copy(os.Stderr, stderr)
	if said, _ := io.ReadAll(stdout); string(said) == daemonReady {
		return nil
	}
	err = daemon.Wait()
	if status := daemon.ProcessState.ExitCode(); status > 0 {
		return exitWith(status) // it has said why
	}
	return fmt.Errorf("the daemon ended before the mount answered: %w; leave out --daemon to see why", err)
}

// parentOutputs returns the file, if it is one, to which the parent passes on what the daemon says.
func parentOutputs() []*os.File {
	name := fmt.Sprintf("/proc/%d/fd/2", os.Getppid())
	if info, err := os.Stat(name); !isDaemon() || err != nil || !info.Mode().IsRegular() {
		return nil
	}
	file, err := os.Open(name)
	if err != nil {
		return nil
	}
	return []*os.File{file}
}

// leaveParent tells the parent that the mount answers, and lets go of it.
func leaveParent() error {
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer null.Close()
	_, _ = io.WriteString(os.Stdout, daemonReady) // the mount stays, even if the parent has not
	fd := int(null.Fd())
	return errors.Join(os.Chdir("/"), unix.Dup2(fd, 0), unix.Dup2(fd, 1), unix.Dup2(fd, 2))
}

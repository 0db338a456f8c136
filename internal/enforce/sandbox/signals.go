package sandbox

import (
	"errors"
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"
)

var relayed = []syscall.Signal{
	unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM, unix.SIGUSR1, unix.SIGUSR2,
	unix.SIGALRM, unix.SIGWINCH, unix.SIGTSTP, unix.SIGTTIN, unix.SIGCONT,
}

// catchRelayed leaves ignored signals alone, so that nohup reaches the command.
func catchRelayed() chan os.Signal {
	signals := make(chan os.Signal, 32)
	for _, sig := range relayed {
		if !signal.Ignored(sig) {
			signal.Notify(signals, sig)
		}
	}
	return signals
}

// caughtSoFar takes from signals all that this process has caught, also those that are still on their way there.
func caughtSoFar(signals <-chan os.Signal) (caught []os.Signal) {
	// Stop returns only when the runtime has handed out every signal that it holds.
	flush := make(chan os.Signal, 1)
	signal.Notify(flush, unix.SIGCONT)
	signal.Stop(flush)
	for len(signals) > 0 {
		caught = append(caught, <-signals)
	}
	return caught
}

func asksToEnd(sig os.Signal) bool {
	return sig == unix.SIGINT || sig == unix.SIGTERM || sig == unix.SIGHUP || sig == unix.SIGQUIT
}

// stopLike stops this process as the command was stopped, so that the shell sees
// its job stop, and returns once it is continued. Waiting for the command lets
// that use the mount while it tidies up.
func stopLike(sig syscall.Signal) {
	terminal, err := openTerminal()
	if err == nil {
		_ = terminal.Close()
	} else if sig == unix.SIGSTOP {
		return // no shell is waiting, and the command's children still need a server
	}
	stopSelf(sig)
}

func openTerminal() (*os.File, error) { return os.OpenFile("/dev/tty", os.O_RDWR, 0) }

// isForegroundJob reports whether a shell is waiting for us at a terminal.
func isForegroundJob() bool {
	terminal, err := openTerminal()
	if err != nil {
		return false
	}
	defer terminal.Close()
	foreground, err := foregroundOf(int(terminal.Fd()))
	session, _ := unix.Getsid(0)
	return err == nil && foreground == unix.Getpgrp() && session != os.Getpid()
}

// reclaimTerminal takes the terminal back from a group that has gone. A shell
// inside the run cannot return it, because our group has no id in there.
func reclaimTerminal() {
	terminal, err := openTerminal()
	if err != nil {
		return
	}
	defer terminal.Close()
	fd := int(terminal.Fd())
	foreground, err := foregroundOf(fd)
	if err != nil || foreground == 0 || !errors.Is(unix.Kill(-foreground, 0), unix.ESRCH) {
		return
	}
	withoutTTOU(func() { _ = unix.IoctlSetPointerInt(fd, unix.TIOCSPGRP, unix.Getpgrp()) })
}

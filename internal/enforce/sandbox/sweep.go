package sandbox

import (
	"fmt"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/record/proc"
)

const (
	// settleTime is how long what is left running may take to end by itself. The maintenance that git
	// detaches after a commit needs it: a signal that comes while it takes its lock leaves the lock behind.
	settleTime = 500 * time.Millisecond
	// graceTime is how long it has between SIGTERM and SIGKILL.
	graceTime = 2 * time.Second
	pollTime  = 10 * time.Millisecond
	// maxNamed bounds what a fork bomb adds to the log.
	maxNamed = 200
)

// A sweep says which processes had to be signalled.
type sweep struct {
	Named   []audit.Termination
	Unnamed int
}

// terminate waits for settle, sends SIGTERM to the processes that list still returns, and gives them
// graceTime. The caller kills the rest. What they start meanwhile is their tidying up, and gets no SIGTERM.
func terminate(list func() []proc.Descendant, settle time.Duration) (s sweep) {
	signalled := awaitEnd(list, settle)
	if len(signalled) == 0 {
		return s
	}
	// An ended process has no arguments to read, and the end of one may end another.
	for _, process := range signalled {
		s.add(process, false)
	}
	for _, process := range signalled {
		process.Signal(unix.SIGTERM)
		process.Signal(unix.SIGCONT) // a stopped process cannot act on the first
	}
	for _, process := range awaitEnd(list, graceTime) {
		switch at := slices.Index(signalled, process); {
		case at < 0:
			s.add(process, true)
		case at < maxNamed:
			s.Named[at].Killed = true
		}
	}
	return s
}

// awaitEnd returns the processes that are left after limit.
func awaitEnd(list func() []proc.Descendant, limit time.Duration) []proc.Descendant {
	deadline := time.Now().Add(limit)
	for {
		left := list()
		if len(left) == 0 {
			// A listing misses a process that forks and exits as it is read, as a daemon does.
			left = list()
		}
		if len(left) == 0 || !time.Now().Before(deadline) {
			return left
		}
		time.Sleep(pollTime)
	}
}

func (s *sweep) add(process proc.Descendant, killed bool) {
	if len(s.Named) == maxNamed {
		s.Unnamed++
		return
	}
	exe, argv := process.Program()
	s.Named = append(s.Named, audit.Termination{PID: process.PID, Exe: exe, Argv: argv, Killed: killed})
}

func (s sweep) record(log *audit.Writer) {
	for _, process := range s.Named {
		_ = log.Terminated(process)
	}
	if s.Unnamed > 0 {
		const format = "%d more processes were left running and were ended, beyond the %d that are named"
		_ = log.Warn(fmt.Sprintf(format, s.Unnamed, maxNamed))
	}
}

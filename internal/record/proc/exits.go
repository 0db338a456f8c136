package proc

import (
	"os"
	"sync"
	"time"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/toolchain"
)

const (
	maxAwaited = 256 // Each holds a descriptor.
	// oldKernelVariable lets a test have a run like those on a system that does not tell how processes end.
	oldKernelVariable = "ROGUARD_TEST_OLD_KERNEL"
)

// Exits finds out how test runners, linters, builds and tasks end, though they are not this process's children.
// It is safe for concurrent use.
type Exits struct {
	tell    func(audit.Exit)
	waiting sync.WaitGroup

	mu sync.Mutex // guards the rest
	// awaited has a pidfd for each process that is still to end. It is nil once no more are wanted.
	awaited map[*os.File]bool
}

// WatchExits has tell called for each such process that is seen from now on. It is due before the first Lookup.
func (a *ancestry) WatchExits(tell func(audit.Exit)) *Exits {
	a.exits = &Exits{tell: tell}
	if os.Getenv(oldKernelVariable) == "" {
		a.exits.awaited = map[*os.File]bool{}
	}
	return a.exits
}

// notice takes each new program image. The status is that of whatever the process runs last.
func (e *Exits) notice(k kernel, p *audit.Process, started int64) {
	if e == nil || !matters(p) {
		return
	}
	pidfd, err := k.pin(p.PID, started)
	if err != nil {
		return
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.awaited == nil || len(e.awaited) == maxAwaited {
		_ = pidfd.Close()
		return
	}
	e.awaited[pidfd] = true
	e.waiting.Go(func() {
		if exit, isKnown := awaitExit(pidfd); isKnown {
			exit.PID = p.PID
			e.tell(exit)
		}
		e.mu.Lock()
		defer e.mu.Unlock()
		delete(e.awaited, pidfd)
		_ = pidfd.Close()
	})
}

// matters is false for what a runner starts: its workers, and whatever its tests run.
func matters(p *audit.Process) bool {
	work := toolchain.WorkOf(p.Argv)
	if work.Tool == nil || work.Jobs == toolchain.Formatting {
		return false
	}
	for above := p.Parent; above != nil; above = above.Parent {
		if toolchain.WorkOf(above.Argv).IsRunner() {
			return false
		}
	}
	return true
}

// Close tells of those that have ended, and gives up on the rest. It may be called on nil, and again.
func (e *Exits) Close() {
	if e == nil {
		return
	}
	e.mu.Lock()
	for pidfd := range e.awaited {
		_ = pidfd.SetReadDeadline(time.Now())
	}
	e.awaited = nil
	e.mu.Unlock()
	e.waiting.Wait()
}

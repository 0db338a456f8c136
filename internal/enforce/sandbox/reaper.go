package sandbox

import (
	"errors"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/roguard/roguard/internal/record/proc"
)

// A reaper collects every orphan, as a first process must, and reports on the children that it started.
type reaper struct {
	// spawned wakes the goroutine that reaps, which stops whenever there is no child.
	spawned chan struct{}
	// mu is held to reap a child, after which its id may be another process's.
	mu       sync.Mutex
	children map[int]*child
}

// A child is the command, or a job.
type child struct {
	pid int
	// A job leads a process group, and only its end is reported.
	isJob bool
	// A job's changes are closed if the end of the run ends it.
	changes chan unix.WaitStatus
}

func newReaper() *reaper {
	r := &reaper{spawned: make(chan struct{}, 1), children: map[int]*child{}}
	go func() {
		for range r.spawned {
			for r.reap() {
			}
		}
	}()
	return r
}

// spawn calls start under the lock, so that the child is known before it can be reaped.
func (r *reaper) spawn(isJob bool, start func() (pid int, err error)) (*child, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	pid, err := start()
	if err != nil {
		return nil, err
	}
	r.children[pid] = &child{pid: pid, isJob: isJob, changes: make(chan unix.WaitStatus, 1)}
	select {
	case r.spawned <- struct{}{}:
	default:
	}
	return r.children[pid], nil
}

// reap waits for the next change, and returns false if there is nobody to wait for.
func (r *reaper) reap() bool {
	if err := awaitChild(); err != nil && !errors.Is(err, unix.EINTR) {
		return false
	}
	var status unix.WaitStatus
	r.mu.Lock()
	pid, _ := unix.Wait4(-1, &status, unix.WNOHANG|unix.WUNTRACED|unix.WCONTINUED, nil)
	known := r.children[pid]
	gone := status.Exited() || status.Signaled()
	if known != nil && gone {
		delete(r.children, pid)
	}
	r.mu.Unlock()
	if known != nil && (gone || !known.isJob) {
		known.changes <- status
	}
	return true
}

// sweepGroup ends a job's process group. What has left the group may serve later jobs,
// as a build tool's daemon does.
func (r *reaper) sweepGroup(job *child, settle time.Duration) sweep {
	members := func() []proc.Descendant {
		if errors.Is(unix.Kill(-job.pid, 0), unix.ESRCH) {
			return nil
		}
		return proc.Descendants(job.pid)
	}
	swept := terminate(members, settle)
	r.mu.Lock()
	defer r.mu.Unlock()
	// A group's id is not reused while it has a member, or while its leader has not been reaped.
	if r.children[job.pid] == job || len(members()) > 0 {
		_ = unix.Kill(-job.pid, unix.SIGKILL)
	}
	return swept
}

// sweepAll ends every other process of the run. They may need the mount to tidy up.
func (r *reaper) sweepAll() sweep {
	r.disown()
	swept := terminate(descendants, settleTime)
	r.killAll()
	return swept
}

// disown keeps the signal that ends a job from being taken for its result.
func (r *reaper) disown() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, c := range r.children {
		if c.isJob {
			close(c.changes)
		}
	}
	clear(r.children)
}

// killAll goes one generation at a time, as orphans come to us.
func (r *reaper) killAll() {
	r.disown()
	r.mu.Lock()
	defer r.mu.Unlock()
	for {
		// Not a blocking wait: a grandchild may come to us between a look and the wait.
		pid, err := unix.Wait4(-1, nil, unix.WNOHANG|waitAllFlag, nil)
		switch {
		case errors.Is(err, unix.ECHILD):
			killOrphans()
			return
		case pid <= 0:
			killChildren()
			time.Sleep(time.Millisecond)
		}
	}
}

func exitStatus(status unix.WaitStatus) int {
	if status.Signaled() {
		return 128 + int(status.Signal())
	}
	return status.ExitStatus()
}

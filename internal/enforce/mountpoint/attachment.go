// Package mountpoint makes, finds and removes roguard's FUSE mounts. It gets a connection from the kernel,
// fusermount3 or macFUSE, and leaves the serving to its caller.
package mountpoint

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/roguard/roguard/internal/lib/paths"
)

// A Connection is a mount that waits to be served. The fields are as in fuse.Connection.
type Connection struct {
	Root         string
	Device, Proc *os.File
	Init         int
	OneUser      bool
	Unlisted     []string
	Player       *os.File
}

// An Attachment is a run's mounts that every process sees. A nil one is never gone, and has nothing to detach.
type Attachment struct {
	points       []point
	gone         chan struct{}
	stopWatching func()
}

// A point is where one root is mounted.
type point struct {
	path string
	// lock is a descriptor of the folder beneath the mount, or -1.
	lock int
	// source is "" until the mount is made.
	source string
}

func errTaken(path string) error {
	return fmt.Errorf("%s is already guarded; let that run end, or run `roguard unmount` on it", path)
}

// Claim reserves mount points against another roguard that starts at the same moment. The first is for a run's
// first root, and each of the others is a further root's own path.
func Claim(targets ...string) (*Attachment, error) {
	// fusermount3 cannot reach a folder in a user's mount.
	outer := paths.Outermost(targets)
	for i, path := range targets {
		if !slices.Contains(outer, path) || slices.Contains(targets[:i], path) {
			return nil, fmt.Errorf("%s lies in another guarded folder; "+
				"guard only the outer one, or use `roguard run --tier namespace`", path)
		}
	}
	a := &Attachment{gone: make(chan struct{}), stopWatching: func() {}}
	for _, path := range targets {
		if !a.claim(path) {
			a.Release()
			return nil, errTaken(path)
		}
	}
	return a, nil
}

func (a *Attachment) claim(path string) bool {
	if _, mounted := runAt(path); mounted {
		return false
	}
	// If the folder cannot be opened, a later step fails too, and says why.
	lock, _ := unix.Open(path, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	a.points = append(a.points, point{path: path, lock: lock})
	locked := lockFolder(lock)
	_, mounted := runAt(path)
	return locked && !mounted
}

// Attach mounts on behalf of the run that is kept in runFolder, and returns once the mounts answer.
// serve must start a server and return. Detach is due even after an error.
func (a *Attachment) Attach(runFolder string, serve func(Connection) error) error {
	for i := range a.points {
		p := &a.points[i]
		source := sourceOf(runFolder, i)
		err := connect(source, p.path, func(conn Connection) error {
			p.source = source
			if i > 0 {
				conn.Root = p.path
			}
			return serve(conn)
		})
		if err != nil {
			return err
		}
		if err := probe(p.path); err != nil {
			return err
		}
	}
	return a.watch()
}

// probe fails with ENOTCONN for a dead mount.
func probe(target string) error {
	switch mounted, err := isFUSE(target); {
	case err != nil:
		return fmt.Errorf("the mount on %s does not answer: %w", target, err)
	case !mounted:
		return fmt.Errorf("the mount on %s was removed as soon as it was made", target)
	}
	return nil
}

// follow looks for the mounts in the table now, and again each time that await returns true. The server
// itself hears nothing of a lazy unmount while any process is still inside.
func (a *Attachment) follow(await func() bool) {
	for more := true; more; more = await() {
		mounts, err := ReadTable()
		for i := range a.points {
			// An unreadable table must not end the run.
			if err == nil && mounts.pathOf(a.points[i].source) == "" {
				close(a.gone)
				return
			}
		}
	}
}

// Gone is closed when someone else has removed any of the mounts.
func (a *Attachment) Gone() <-chan struct{} {
	if a == nil {
		return nil
	}
	return a.gone
}

// Release gives up the claims, and leaves the mounts where they are.
func (a *Attachment) Release() {
	a.stopWatching()
	for i := range a.points {
		_ = unix.Close(a.points[i].lock)
		a.points[i].lock = -1
	}
}

// Detach gives up the claims and removes the mounts, even those that are busy or have been moved.
func (a *Attachment) Detach() (err error) {
	if a == nil {
		return nil
	}
	// Once a mount has gone, the next run must find the folder free.
	a.Release()
	// The first goes last: if this process is killed meanwhile, that is where the next run looks.
	for _, p := range slices.Backward(a.points) {
		err = errors.Join(err, p.detach())
	}
	return err
}

func (p point) detach() error {
	mounts, _ := ReadTable()
	now := mounts.pathOf(p.source)
	if p.source == "" || now == "" {
		return nil
	}
	err := unmount(now)
	if now != p.path {
		const moved = "a folder above %s was moved during the run, so the guarded folder is now %s"
		err = errors.Join(err, fmt.Errorf(moved, p.path, now))
	}
	return err
}

// withTimeout stops waiting for a call that a stopped server could hold up for good.
func withTimeout(limit time.Duration, call func() error) error {
	done := make(chan error, 1)
	go func() { done <- call() }()
	select {
	case err := <-done:
		return err
	case <-time.After(limit):
		return os.ErrDeadlineExceeded
	}
}

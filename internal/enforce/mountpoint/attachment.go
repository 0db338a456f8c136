// Package mountpoint makes, finds and removes roguard's FUSE mounts. It gets a connection from the kernel,
// fusermount3 or macFUSE, and leaves the serving to its caller.
package mountpoint

import (
	"errors"
	"fmt"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// A Connection is a mount that waits to be served. The fields are as in fuse.Connection.
type Connection struct {
	Root         string
	Device, Proc *os.File
	Init         int
	OneUser      bool
	Unlisted     []string
}

// An Attachment is a mount that every process sees. A nil one is never gone, and has nothing to detach.
type Attachment struct {
	path string
	// lock is a descriptor of the folder beneath the mount, or -1.
	lock int
	// source is "" until the mount is made.
	source       string
	gone         chan struct{}
	stopWatching func()
}

func errTaken(path string) error {
	return fmt.Errorf("%s is already guarded; let that run end, or run `roguard unmount` on it", path)
}

// Claim reserves a mount point against another roguard that starts at the same moment.
func Claim(path string) (*Attachment, error) {
	if _, mounted := runAt(path); mounted {
		return nil, errTaken(path)
	}
	a := &Attachment{path: path, gone: make(chan struct{}), stopWatching: func() {}}
	// If the folder cannot be opened, a later step fails too, and says why.
	a.lock, _ = unix.Open(path, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	locked := lockFolder(a.lock)
	if _, mounted := runAt(path); mounted || !locked {
		a.Release()
		return nil, errTaken(path)
	}
	return a, nil
}

// Attach mounts on behalf of the run that is kept in runFolder, and returns once the mount answers.
// serve must start a server and return. Detach is due even after an error.
func (a *Attachment) Attach(runFolder string, serve func(Connection) error) error {
	source := sourceOf(runFolder)
	err := connect(source, a.path, func(conn Connection) error {
		a.source = source
		return serve(conn)
	})
	if err != nil {
		return err
	}
	if err := probe(a.path); err != nil {
		return err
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

// follow looks for the mount in the table now, and again each time that await returns true. The server
// itself hears nothing of a lazy unmount while any process is still inside.
func (a *Attachment) follow(await func() bool) {
	for more := true; more; more = await() {
		// An unreadable table must not end the run.
		if target, err := pathOf(a.source); err == nil && target == "" {
			close(a.gone)
			return
		}
	}
}

// Gone is closed when someone else has removed the mount.
func (a *Attachment) Gone() <-chan struct{} {
	if a == nil {
		return nil
	}
	return a.gone
}

// Release gives up the claim, and leaves the mount where it is.
func (a *Attachment) Release() {
	a.stopWatching()
	_ = unix.Close(a.lock)
	a.lock = -1
}

// Detach gives up the claim and removes the mount, even if it is busy or has been moved.
func (a *Attachment) Detach() error {
	if a == nil {
		return nil
	}
	// Once the mount has gone, the next run must find the folder free.
	a.Release()
	now, _ := pathOf(a.source)
	if a.source == "" || now == "" {
		return nil
	}
	err := unmount(now)
	if now != a.path {
		const moved = "a folder above %s was moved during the run, so the guarded folder is now %s"
		err = errors.Join(err, fmt.Errorf(moved, a.path, now))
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

package mount

import (
	"errors"
	"fmt"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/roguard/roguard/fuse"
)

// An attachment is a mount that every process sees. A nil one has nothing to do.
type attachment struct {
	mountpoint string
	lock       int    // the folder beneath, or -1
	source     string // "" until it is mounted
	watch      *mountWatch
}

func errTaken(mountpoint string) error {
	return fmt.Errorf("%s is already guarded; let that run end, or run `roguard unmount` on it", mountpoint)
}

// claim reserves a mount point against another roguard that starts at the same moment.
func claim(mountpoint string) (*attachment, error) {
	if _, mounted := guardAt(mountpoint); mounted {
		return nil, errTaken(mountpoint)
	}
	a := &attachment{mountpoint: mountpoint}
	a.lock, _ = unix.Open(mountpoint, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0) // if this fails, so will more
	// A record lock, because scripts flock folders for their own ends. A folder
	// takes only shared ones, so each claimant takes one and looks for another's.
	ours, other := unix.Flock_t{Type: unix.F_RDLCK}, unix.Flock_t{Type: unix.F_WRLCK}
	contested := unix.FcntlFlock(uintptr(a.lock), unix.F_OFD_SETLK, &ours) == nil &&
		unix.FcntlFlock(uintptr(a.lock), unix.F_OFD_GETLK, &other) == nil && other.Type != unix.F_UNLCK
	if _, mounted := guardAt(mountpoint); mounted || contested {
		a.release()
		return nil, errTaken(mountpoint)
	}
	return a, nil
}

// attach mounts g, and returns once it answers. init is as in fuse.Connection.
func (a *attachment) attach(g *guard, init int) error {
	procfs, err := os.Open("/proc")
	if err != nil {
		return fmt.Errorf("cannot look up callers: %w; mount /proc", err)
	}
	mount := mountWithHelper
	if os.Geteuid() == 0 {
		mount = mountDirectly
	}
	source := sourceOf(g.log.Folder())
	device, err := mount(source, a.mountpoint)
	if err != nil {
		_ = procfs.Close()
		return err
	}
	a.source = source
	if err = g.server.Serve(fuse.Connection{Device: device, Proc: procfs, Init: init}); err == nil {
		err = answers(a.mountpoint)
	}
	if err == nil {
		a.watch, err = watchMount(source)
	}
	return err
}

func answers(mountpoint string) error {
	var stat unix.Statfs_t
	if err := unix.Statfs(mountpoint, &stat); err != nil {
		return fmt.Errorf("the mount on %s does not answer: %w", mountpoint, err)
	}
	if stat.Type != unix.FUSE_SUPER_MAGIC {
		return fmt.Errorf("the mount on %s was removed as soon as it was made", mountpoint)
	}
	return nil
}

// gone is closed when someone else has removed the mount.
func (a *attachment) gone() <-chan struct{} {
	if a == nil {
		return nil
	}
	return a.watch.gone
}

// release leaves the mount where it is.
func (a *attachment) release() {
	if a.watch != nil {
		a.watch.stop()
	}
	_, a.lock = unix.Close(a.lock), -1
}

func (a *attachment) detach() error {
	if a == nil {
		return nil
	}
	// Once the mount has gone, the next run must find the folder free.
	a.release()
	mountpoint, _ := mountpointOf(a.source)
	if a.source == "" || mountpoint == "" {
		return nil
	}
	err := unmount(mountpoint)
	if mountpoint != a.mountpoint {
		err = errors.Join(err, fmt.Errorf("a folder above %s was moved during the run, so the guarded folder is now %s", a.mountpoint, mountpoint))
	}
	return err
}

const syncTimeout = 5 * time.Second

// writeBack saves what was written through shared mappings, if the server answers.
func writeBack(mountpoint string) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		if fd, err := unix.Open(mountpoint, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0); err == nil {
			_, _ = unix.Syncfs(fd), unix.Close(fd)
		}
	}()
	select {
	case <-done:
	case <-time.After(syncTimeout):
	}
}

func unmount(mountpoint string) error {
	writeBack(mountpoint)
	if os.Geteuid() != 0 {
		return fusermount(nil, "-u", "-z", "--", mountpoint)
	}
	if err := unix.Unmount(mountpoint, unix.MNT_DETACH|unix.UMOUNT_NOFOLLOW); err != nil {
		return fmt.Errorf("cannot unmount %s: %w", mountpoint, err)
	}
	return nil
}

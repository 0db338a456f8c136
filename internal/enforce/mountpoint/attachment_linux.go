package mountpoint

import (
	"errors"
	"fmt"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// Limits are what no mount on this system can promise.
var Limits []string

// lockFolder reports false if another roguard has the lock.
func lockFolder(fd int) bool {
	// This is a record lock, because scripts flock folders for their own ends. A folder
	// takes only shared ones, so each claimant takes one and looks for another's.
	ours := unix.Flock_t{Type: unix.F_RDLCK}
	other := unix.Flock_t{Type: unix.F_WRLCK}
	contested := unix.FcntlFlock(uintptr(fd), unix.F_OFD_SETLK, &ours) == nil &&
		unix.FcntlFlock(uintptr(fd), unix.F_OFD_GETLK, &other) == nil && other.Type != unix.F_UNLCK
	return !contested
}

// connect mounts, and gives serve the connection.
func connect(source, target string, serve func(Connection) error) error {
	procfs, err := os.Open("/proc")
	if err != nil {
		return fmt.Errorf("cannot look up callers: %w; mount /proc", err)
	}
	device, err := mount(source, target)
	if err != nil {
		_ = procfs.Close()
		return err
	}
	return serve(Connection{Device: device, Proc: procfs})
}

// isFUSE fails with ENOTCONN for a dead mount.
func isFUSE(target string) (bool, error) {
	var stat unix.Statfs_t
	err := unix.Statfs(target, &stat)
	return stat.Type == unix.FUSE_SUPER_MAGIC, err
}

func unmount(target string) error {
	// Save what was written through shared mappings, if the server answers.
	_ = withTimeout(5*time.Second, func() error {
		fd, err := unix.Open(target, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
		if err != nil {
			return err
		}
		return errors.Join(unix.Syncfs(fd), unix.Close(fd))
	})
	if os.Geteuid() != 0 {
		return fusermount(nil, "-u", "-z", "--", target)
	}
	if err := unix.Unmount(target, unix.MNT_DETACH|unix.UMOUNT_NOFOLLOW); err != nil {
		return fmt.Errorf("cannot unmount %s: %w", target, err)
	}
	return nil
}

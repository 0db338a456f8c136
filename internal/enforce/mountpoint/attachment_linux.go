package mountpoint

import (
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
	mount := mountWithHelper
	if os.Geteuid() == 0 {
		mount = mountDirectly
	}
	device, err := mount(source, target)
	if err != nil {
		_ = procfs.Close()
		return err
	}
	return serve(Connection{Device: device, Proc: procfs})
}

// probe fails with ENOTCONN for a dead mount.
func probe(target string) error {
	var stat unix.Statfs_t
	if err := unix.Statfs(target, &stat); err != nil {
		return fmt.Errorf("the mount on %s does not answer: %w", target, err)
	}
	if stat.Type != unix.FUSE_SUPER_MAGIC {
		return fmt.Errorf("the mount on %s was removed as soon as it was made", target)
	}
	return nil
}

const syncTimeout = 5 * time.Second

// writeBack saves what was written through shared mappings, if the server answers.
func writeBack(target string) {
	_ = withTimeout(syncTimeout, func() error {
		if fd, err := unix.Open(target, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0); err == nil {
			_ = unix.Syncfs(fd)
			_ = unix.Close(fd)
		}
		return nil
	})
}

func unmount(target string) error {
	writeBack(target)
	if os.Geteuid() != 0 {
		return fusermount(nil, "-u", "-z", "--", target)
	}
	if err := unix.Unmount(target, unix.MNT_DETACH|unix.UMOUNT_NOFOLLOW); err != nil {
		return fmt.Errorf("cannot unmount %s: %w", target, err)
	}
	return nil
}

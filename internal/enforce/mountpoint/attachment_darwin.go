package mountpoint

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"
)

// Limits are what no mount on this system can promise.
var Limits = []string{
	"macFUSE shares one open among all who have a file open, so a missing read proves nothing, " +
		"and a write may be put down to the first opener",
	"macOS may remove the mount if roguard dies, which leaves the folder unguarded",
}

// CanMount is false even for root: only macFUSE's helper mounts.
func CanMount() bool { return false }

// lockFolder reports false if another roguard has the lock.
func lockFolder(fd int) bool {
	return !errors.Is(unix.Flock(fd, unix.LOCK_EX|unix.LOCK_NB), unix.EWOULDBLOCK)
}

// connect mounts, and gives serve the connection.
func connect(source, target string, serve func(Connection) error) error {
	const path = "/Library/Filesystems/macfuse.fs/Contents/Resources/mount_macfuse"
	helper := macFUSE{path: path, timeout: 30 * time.Second}
	return helper.mount(source, target, func(device *os.File) error { return serve(Connection{Device: device}) })
}

// isFUSE fails with ENOTCONN for a dead mount, as on Linux.
func isFUSE(target string) (bool, error) {
	// macFUSE makes up a dead mount's statfs, but not a name in it.
	err := unix.Lstat(filepath.Join(target, ".roguard"), &unix.Stat_t{})
	if errors.Is(err, unix.ENXIO) || errors.Is(err, unix.ENOTCONN) {
		return false, unix.ENOTCONN
	}
	var stat unix.Statfs_t
	err = unix.Statfs(target, &stat)
	return unix.ByteSliceToString(stat.Fstypename[:]) == fsType, err
}

// unmount has to force a mount that is busy: macOS cannot detach one.
func unmount(target string) error {
	err := withTimeout(30*time.Second, func() error {
		if unix.Unmount(target, 0) == nil {
			return nil
		}
		return unix.Unmount(target, unix.MNT_FORCE)
	})
	if err != nil {
		return fmt.Errorf("cannot unmount %s: %w; end the roguard that serves it, "+
			"then run `diskutil unmount force` on it", target, err)
	}
	return nil
}

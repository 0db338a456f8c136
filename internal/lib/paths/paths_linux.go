package paths

import (
	"errors"

	"golang.org/x/sys/unix"
)

// HasNoLink reports whether a path is known to pass no symbolic link, for as far as it exists.
func HasNoLink(path string) bool {
	how := unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS}
	fd, err := unix.Openat2(unix.AT_FDCWD, path, &how)
	if err != nil {
		return errors.Is(err, unix.ENOENT)
	}
	defer func() { _ = unix.Close(fd) }()
	return unix.Fstat(fd, new(unix.Stat_t)) == nil // A mount whose server has died can still be opened so.
}

func asOnDisk(path string) string { return path }

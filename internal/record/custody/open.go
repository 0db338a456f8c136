package custody

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/roguard/roguard/internal/lib/realfs"
)

const folderFlags = unix.O_RDONLY | unix.O_DIRECTORY | unix.O_CLOEXEC

func openFolder(path string) (realfs.File, error) {
	fd, err := unix.Open(path, folderFlags, 0)
	return realfs.File(fd), err
}

// openBelow opens a regular file below a state folder. The agent may write there, and this process is outside the
// guard: a link might lead to what the agent may not read, and a pipe would never end. So the only links that are
// followed are those to a folder, from before the run.
func openBelow(state, file string, since time.Time) (*os.File, error) {
	rel, err := filepath.Rel(state, file)
	if err != nil {
		return nil, err
	}
	at, err := openFolder(state)
	if err != nil {
		return nil, err
	}
	names := strings.Split(rel, "/")
	for _, name := range names[:len(names)-1] {
		flags := folderFlags | unix.O_NOFOLLOW
		if stat, err := (realfs.Folder{File: at}).StatOf(name); err == nil && stat.Type() == unix.S_IFLNK &&
			time.Unix(stat.Ctim.Unix()).Before(since.Add(-clockSlack)) {
			flags = folderFlags
		}
		fd, err := unix.Openat(int(at), name, flags, 0)
		at.Close()
		if err != nil {
			return nil, err
		}
		at = realfs.File(fd)
	}
	defer at.Close()
	const flags = unix.O_RDONLY | unix.O_NOFOLLOW | unix.O_NONBLOCK | unix.O_NOCTTY | unix.O_CLOEXEC
	fd, err := unix.Openat(int(at), names[len(names)-1], flags, 0)
	if err != nil {
		return nil, err
	}
	if stat, err := realfs.File(fd).Stat(); err != nil || !stat.IsRegular() {
		realfs.File(fd).Close()
		return nil, cmp.Or(err, errors.New("it is not a regular file"))
	}
	return os.NewFile(uintptr(fd), file), nil
}

// A file's time comes from a coarser clock than ours.
const clockSlack = 10 * time.Millisecond

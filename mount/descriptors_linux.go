package mount

import (
	"fmt"
	"os"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/roguard/roguard/internal/paths"
)

// An inheritance is the descriptors that this process was started with.
type inheritance []descriptor

type descriptor struct {
	fd   int
	path string
	// leaks says that it leads to the real tree: it was opened outside the mount,
	// and is a folder, or a file that may be in the tree.
	leaks bool
}

func inheritanceFor(dir string) (all inheritance) {
	entries, _ := os.ReadDir("/proc/self/fd")
	for _, entry := range entries {
		fd, _ := strconv.Atoi(entry.Name())
		flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0)
		var stat unix.Stat_t
		if err != nil || flags&unix.FD_CLOEXEC != 0 || unix.Fstat(fd, &stat) != nil {
			continue
		}
		path, err := os.Readlink("/proc/self/fd/" + entry.Name())
		fileType := stat.Mode & unix.S_IFMT
		all = append(all, descriptor{fd, path, fileType == unix.S_IFDIR || fileType == unix.S_IFREG && (err != nil || paths.Within(path, dir))})
	}
	return all
}

// files lists a child's descriptors, each under the number that it has here. The
// standard streams always go, since the user pointed them there.
func (all inheritance) files(ours ...int) []uintptr {
	const closed = ^uintptr(0)
	files := []uintptr{0, 1, 2}
	for _, fd := range ours {
		all = append(all, descriptor{fd: fd})
	}
	for _, d := range all {
		for len(files) <= d.fd {
			files = append(files, closed)
		}
		if !d.leaks {
			files[d.fd] = uintptr(d.fd)
		}
	}
	return files
}

// notes says what became of the descriptors that lead to the real tree.
func (all inheritance) notes() (limits, warnings []string) {
	streams := []string{"input", "output", "error"}
	for _, d := range all {
		switch {
		case !d.leaks:
		case d.fd < len(streams):
			limits = append(limits, fmt.Sprintf("%s is the command's standard %s, and can be changed through that, unrecorded", d.path, streams[d.fd]))
		default:
			warnings = append(warnings, fmt.Sprintf("descriptor %d (%s) would lead round the guard, so the command does not get it", d.fd, d.path))
		}
	}
	return limits, warnings
}

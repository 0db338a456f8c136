package sandbox

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/roguard/roguard/internal/enforce/mountpoint"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/lib/realfs"
)

// descriptors are those that this process was started with. They were opened before the guard was
// there, and /proc/self/fd opens them anew, for any use.
type descriptors []descriptor

type descriptor struct {
	FD       int
	Path     string
	Writes   bool
	Handling handling

	// original is init's copy of the descriptor that reopen has replaced, or 0.
	original int
}

// A handling says how the command gets a descriptor. It always gets a standard stream, since the
// user pointed that where it points.
type handling uint8

const (
	passed   handling = iota // harmless, and passed as it is
	withheld                 // leads round the guard, and is closed
	renewed                  // a file outside: opened again where it is read-only, if it still has its path
	reopened                 // a standard stream that leads round the guard: opened again through it
	leaked                   // such a stream that cannot be opened again: passed as it is
)

var streams = []string{"input", "output", "error"}

func inheritedDescriptors(v *view, mayRead func(name string) bool) (all descriptors) {
	var numbers []string
	if folder, err := os.Open(ownDescriptors); err == nil {
		numbers, _ = folder.Readdirnames(-1)
		_ = folder.Close()
	}
	for _, number := range numbers {
		fd, _ := strconv.Atoi(number)
		flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0)
		var stat unix.Stat_t
		if err != nil || flags&unix.FD_CLOEXEC != 0 || unix.Fstat(fd, &stat) != nil {
			continue
		}
		mode, _ := unix.FcntlInt(uintptr(fd), unix.F_GETFL, 0)
		path, err := realfs.File(fd).Path()
		d := descriptor{FD: fd, Path: path, Writes: mode&unix.O_ACCMODE != unix.O_RDONLY}
		fileType := stat.Mode & unix.S_IFMT
		if fileType == unix.S_IFDIR || fileType == unix.S_IFREG && (err != nil || v.protects(path)) {
			name, inside := paths.Relative(path, v.Dir)
			d.Handling = d.handlingIfUnsafe(stat.Nlink > 0 && (!inside || mayRead(name)))
		} else if fileType == unix.S_IFREG && !d.Writes && stat.Nlink > 0 && !v.isWritable(path) {
			d.Handling = renewed
		}
		all = append(all, d)
	}
	return all
}

func (v *view) protects(path string) bool {
	return v.isScanned(path) || paths.WithinAny(path, slices.Concat(v.ReadOnly, v.RunFolders)) ||
		slices.ContainsFunc(v.Aliases, func(a mountpoint.Alias) bool { return paths.Within(path, a.At) })
}

func (d descriptor) handlingIfUnsafe(canReopen bool) handling {
	switch {
	case d.FD >= len(streams):
		return withheld
	case d.Writes || !canReopen:
		return leaked
	}
	return reopened
}

// files lists a child's descriptors, each under the number that it has here.
func (all descriptors) files(ours ...int) []uintptr {
	const closed = ^uintptr(0)
	files := []uintptr{0, 1, 2}
	for _, fd := range ours {
		all = append(slices.Clip(all), descriptor{FD: fd})
	}
	for _, d := range all {
		for len(files) <= d.FD {
			files = append(files, closed)
		}
		if d.Handling != withheld {
			files[d.FD] = uintptr(d.FD)
		}
	}
	return files
}

// reopen replaces the descriptors that have the given handling, keeping their offsets.
func (all descriptors) reopen(those handling) error {
	for i, d := range all {
		if d.Handling != those || d.Handling == renewed && !d.hasItsPath() {
			continue
		}
		fd, err := unix.Open(d.Path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
		if err != nil && d.Handling == renewed {
			continue // nor could the command
		} else if err != nil {
			return fmt.Errorf("cannot open %s, the command's standard %s, under the guard: %w; "+
				"use a pipe instead", d.Path, streams[d.FD], err)
		}
		copyOffset(d.FD, fd)
		all[i].original, err = unix.FcntlInt(uintptr(d.FD), unix.F_DUPFD_CLOEXEC, len(streams))
		if err == nil {
			err = unix.Dup2(fd, d.FD)
		}
		_ = unix.Close(fd)
		if err != nil {
			return err
		}
	}
	return nil
}

// syncOffsets is due when the command has ended. The user's shell shares the originals' offsets.
func (all descriptors) syncOffsets() {
	for _, d := range all {
		if d.original > 0 {
			copyOffset(d.FD, d.original)
		}
	}
}

func (d descriptor) hasItsPath() bool {
	var named realfs.Stat
	held, err := realfs.File(d.FD).Stat()
	return err == nil && unix.Stat(d.Path, (*unix.Stat_t)(&named)) == nil && named.ID() == held.ID()
}

func copyOffset(from, to int) {
	if offset, err := unix.Seek(from, 0, io.SeekCurrent); err == nil {
		_, _ = unix.Seek(to, offset, io.SeekStart) // it is the same file
	}
}

// notes says what became of the descriptors that would lead round the guard.
func (all descriptors) notes() (limits, warnings []string) {
	for _, d := range all {
		switch d.Handling {
		case leaked:
			const format = "%s is the command's standard %s, and can be changed through that, unrecorded"
			limits = append(limits, fmt.Sprintf(format, d.Path, streams[d.FD]))
		case withheld:
			const format = "descriptor %d (%s) would lead round the guard, so the command does not get it"
			warnings = append(warnings, fmt.Sprintf(format, d.FD, d.Path))
		case passed, renewed, reopened:
		}
	}
	return limits, warnings
}

// closeOnExec keeps the descriptors from jobs. Call it only after the command has got them.
func (all descriptors) closeOnExec() error {
	for _, d := range all {
		if d.FD >= len(streams) && d.Handling != withheld {
			if _, err := unix.FcntlInt(uintptr(d.FD), unix.F_SETFD, unix.FD_CLOEXEC); err != nil {
				return err
			}
		}
	}
	return nil
}

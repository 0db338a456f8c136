package mount

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/lib/realfs"
	"github.com/roguard/roguard/policy"
)

// An inheritance is the descriptors that this process was started with. They were
// opened before the guard was there, and /proc/self/fd opens them anew, for any use.
type inheritance []descriptor

type descriptor struct {
	FD     int
	Path   string
	Writes bool
	Fate   fate
}

type fate uint8

const (
	passed fate = iota
	withheld
	renewed // a file outside: opened again where it is read-only, if it still has its path
	// A standard stream always goes, since the user pointed it there.
	reopened // by its path, once the guard is in place
	leaked   // as it is
)

var streams = []string{"input", "output", "error"}

func inheritanceFor(rules *policy.Policy, v *view) (all inheritance) {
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
			d.Fate = d.fateIfDangerous(rules, stat.Nlink > 0)
		} else if fileType == unix.S_IFREG && !d.Writes && stat.Nlink > 0 && !v.isWritable(path) {
			d.Fate = renewed
		}
		all = append(all, d)
	}
	return all
}

func (v *view) protects(path string) bool {
	return withinAny(path, slices.Concat([]string{v.Dir}, v.Frozen, v.Records)) ||
		slices.ContainsFunc(v.Aliases, func(a alias) bool { return paths.Within(path, a.At) })
}

func (d descriptor) fateIfDangerous(rules *policy.Policy, hasName bool) fate {
	name, inside := paths.Relative(d.Path, rules.Dir())
	switch {
	case d.FD >= len(streams):
		return withheld
	case d.Writes || !hasName || inside && !rules.Decide(policy.Read, name).Allowed:
		return leaked
	}
	return reopened
}

// files lists a child's descriptors, each under the number that it has here.
func (all inheritance) files(ours ...int) []uintptr {
	const closed = ^uintptr(0)
	files := []uintptr{0, 1, 2}
	for _, fd := range ours {
		all = append(slices.Clip(all), descriptor{FD: fd})
	}
	for _, d := range all {
		for len(files) <= d.FD {
			files = append(files, closed)
		}
		if d.Fate != withheld {
			files[d.FD] = uintptr(d.FD)
		}
	}
	return files
}

// reopen replaces the descriptors that are to go through the view, keeping their
// positions. handBack gives the originals, which the caller shares, the final ones.
func (all inheritance) reopen() (handBack func(), err error) {
	originals := map[int]int{}
	for _, d := range all {
		if d.Fate != reopened && d.Fate != renewed {
			continue
		}
		if d.Fate == renewed && !d.hasItsPath() {
			continue
		}
		fd, err := unix.Open(d.Path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
		if err != nil && d.Fate == renewed {
			continue // nor could the command
		} else if err != nil {
			return nil, fmt.Errorf("cannot open %s, the command's standard %s, under the guard: %w; use a pipe instead", d.Path, streams[d.FD], err)
		}
		copyPosition(d.FD, fd)
		if originals[d.FD], err = unix.FcntlInt(uintptr(d.FD), unix.F_DUPFD_CLOEXEC, 0); err == nil {
			err = unix.Dup2(fd, d.FD)
		}
		if _ = unix.Close(fd); err != nil {
			return nil, err
		}
	}
	return func() {
		for fd, original := range originals {
			copyPosition(fd, original)
		}
	}, nil
}

func (d descriptor) hasItsPath() bool {
	var named realfs.Stat
	held, err := realfs.File(d.FD).Stat()
	return err == nil && unix.Stat(d.Path, (*unix.Stat_t)(&named)) == nil && named.ID() == held.ID()
}

func copyPosition(from, to int) {
	if offset, err := unix.Seek(from, 0, io.SeekCurrent); err == nil {
		_, _ = unix.Seek(to, offset, io.SeekStart) // it is the same file
	}
}

// notes says what became of the descriptors that would lead round the guard.
func (all inheritance) notes() (limits, warnings []string) {
	for _, d := range all {
		switch d.Fate {
		case leaked:
			limits = append(limits, fmt.Sprintf("%s is the command's standard %s, and can be changed through that, unrecorded", d.Path, streams[d.FD]))
		case withheld:
			warnings = append(warnings, fmt.Sprintf("descriptor %d (%s) would lead round the guard, so the command does not get it", d.FD, d.Path))
		case passed, renewed, reopened:
		}
	}
	return limits, warnings
}

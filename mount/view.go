package mount

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/lib/realfs"
)

// A view is the machine as the command should find it. Each tier gets as close as
// it can. Its paths have their symbolic links resolved, and none is within Dir.
type view struct {
	Dir string
	// Writable is sorted, and none of it lies in another. It is "/" alone if all is.
	Writable []string
	// Frozen stays read-only, and Records out of sight, also within Writable.
	// Frozen need not exist.
	Frozen, Records []string
	// Thawed is writable within Frozen. Current is the part of Records that is in use.
	Thawed, Current []string
	// Sockets lead to programs that would act for the command, unguarded.
	Sockets []string
	// Private are folders that the command finds empty, and that belong to Owner.
	Private []string
	Owner   uint32
	Aliases []alias
	// MachineRoot says that the command's user owns the kernel's settings and the disks.
	MachineRoot bool
}

func (v *view) isOpen() bool { return slices.Contains(v.Writable, "/") }

func (v *view) isWritable(path string) bool { return withinAny(path, v.Writable) }

func withinAny(path string, folders []string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return paths.Within(path, folder) })
}

func newView(config Config, c Confinement) (*view, error) {
	v := &view{Dir: config.Policy.Dir()}
	runs := audit.Folders()
	allowed, err := v.allowed(c.Allow, runs)
	if err != nil {
		return nil, err
	}
	mounts, err := readMounts()
	if err != nil {
		return nil, err
	}
	if v.Aliases, err = mounts.aliasesOfTree(v.Dir); err != nil {
		return nil, err
	}
	uid := uint32(os.Geteuid())
	if c.User != nil {
		uid = c.User.UID
	}
	v.MachineRoot = uid == 0 && rootOwnsMachine()

	self, _ := os.Executable() // if it has been deleted, there is nothing to protect
	v.Frozen = v.withLinks(append(slices.Clone(c.Protect), self))
	if v.Writable = []string{"/"}; !c.OutsideWritable && !slices.Contains(allowed, "/") {
		v.restrict(slices.Concat(usualState(config), c.State), allowed, uid, c.User)
	}
	v.Frozen = mounts.withAliases(v.Frozen)
	v.separate(c.Services, allowed, uid, c.User)

	store, _ := audit.Store() // without one, the run has a folder of its own
	records := func(folders ...string) []string {
		return slices.DeleteFunc(mounts.withAliases(v.resolved(folders)), func(folder string) bool { return paths.Within(v.Dir, folder) })
	}
	v.Current = records(store, config.RunDir)
	// There can be hundreds of the others, and each costs a mount.
	v.Records = outermost(append(slices.DeleteFunc(records(runs...), func(folder string) bool { return !v.isWritable(folder) }), v.Current...))
	return v, nil
}

// restrict makes the caches and state folders that are missing: the command could not.
func (v *view) restrict(states []State, allowed []string, uid uint32, as *User) {
	writable, kept := []string{"/tmp", "/dev/shm", os.Getenv("TMPDIR")}, []string(nil)
	for _, state := range states {
		if kept = append(kept, state.Except...); len(v.resolved([]string{state.Path})) > 0 {
			state.provide(uid, as)
			writable = append(writable, state.Path)
		}
	}
	writable = slices.DeleteFunc(v.resolved(writable), func(path string) bool { return path == "/" || isMissing(path) })
	v.Writable = outermost(append(writable, allowed...))
	// Only naming it, or something in it, allows what is kept from the command.
	kept = slices.DeleteFunc(v.withLinks(kept), func(path string) bool { return slices.Contains(allowed, path) })
	v.Thawed = outermost(slices.DeleteFunc(slices.Clone(allowed), func(path string) bool { return !withinAny(path, kept) }))
	v.Frozen = append(v.Frozen, kept...)
	v.Sockets = slices.DeleteFunc(v.resolved(helperSockets(uid)), func(socket string) bool { return withinAny(socket, allowed) })
}

// withLinks is resolved, with the symbolic links on the way: replacing one would do as well.
func (v *view) withLinks(given []string) []string {
	all := v.resolved(given)
	const maxLinks = 40
	for _, name := range given {
		path, _ := filepath.Abs(name)
		for links := 0; name != "" && path != "/" && links < maxLinks; {
			target, err := os.Readlink(path)
			if err != nil {
				path = filepath.Dir(path)
				continue
			}
			parent, _ := paths.Resolve(filepath.Dir(path))
			if link := filepath.Join(parent, filepath.Base(path)); !paths.Within(link, v.Dir) && !slices.Contains(all, link) {
				all = append(all, link)
			}
			path, links = paths.Absolute(parent, target), links+1
		}
	}
	return all
}

func (v *view) allowed(given, runs []string) (allowed []string, err error) {
	for _, name := range given {
		path, err := paths.Resolve(name)
		switch {
		case err != nil || isMissing(path):
			return nil, fmt.Errorf("--allow-outside %s: it does not exist, or cannot be reached; make it first", name)
		case paths.Within(path, v.Dir):
			return nil, fmt.Errorf("--allow-outside %s: it is inside the guarded folder; use --allow", name)
		case withinAny(path, runs):
			return nil, fmt.Errorf("--allow-outside %s: runs are kept there, which the command may never change; name another path", name)
		}
		allowed = append(allowed, path)
	}
	return allowed, nil
}

func usualState(config Config) (state []State) {
	if cache, err := os.UserCacheDir(); err == nil {
		state = append(state, State{Path: cache})
	}
	state = append(state, furtherCaches()...)
	for _, folder := range config.Policy.Outside() {
		state = append(state, State{Path: folder.Path, Except: folder.Except})
	}
	return state
}

// provide makes s only where its user could have. If that fails, so would the program.
func (s State) provide(uid uint32, as *User) {
	nearest := nearestExisting(s.Path)
	var stat unix.Stat_t
	if nearest == s.Path || unix.Stat(nearest, &stat) != nil || as != nil && stat.Uid != uid && stat.Mode&0o002 == 0 {
		return
	}
	create := func() error {
		if s.Initial == "" {
			return os.MkdirAll(s.Path, 0o700)
		}
		file, err := os.OpenFile(s.Path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err != nil {
			return err
		}
		_, err = file.WriteString(s.Initial)
		return errors.Join(err, file.Close())
	}
	if as == nil {
		_ = create()
	} else {
		_ = realfs.As(int(as.UID), int(as.GID), create)
	}
}

func nearestExisting(path string) string {
	for isMissing(path) && path != filepath.Dir(path) {
		path = filepath.Dir(path)
	}
	return path
}

func isMissing(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.EACCES)
}

// resolved returns, sorted, those of the paths that lead outside Dir.
func (v *view) resolved(given []string) (outside []string) {
	for _, name := range given {
		if path, err := paths.Resolve(name); name != "" && err == nil && !paths.Within(path, v.Dir) {
			outside = append(outside, path)
		}
	}
	slices.Sort(outside)
	return slices.Compact(outside)
}

func outermost(all []string) (outer []string) {
	slices.SortFunc(all, func(a, b string) int { return cmp.Or(len(a)-len(b), cmp.Compare(a, b)) })
	for _, path := range all {
		if !withinAny(path, outer) {
			outer = append(outer, path)
		}
	}
	slices.Sort(outer)
	return outer
}

// movableAbove returns the folders above the given paths that the command could
// replace with its own, outermost first.
func movableAbove(v *view, below []string) (folders []string) {
	for _, path := range below {
		for folder := filepath.Dir(path); folder != "/" && v.isWritable(filepath.Dir(folder)); folder = filepath.Dir(folder) {
			folders = append(folders, folder)
		}
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}

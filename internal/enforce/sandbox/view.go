package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/enforce/mountpoint"
	"github.com/roguard/roguard/internal/lib/lists"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/lib/realfs"
)

// A view is the machine as the command should find it. Each tier gets as close as
// it can. Its paths have their symbolic links resolved, and none is within a scanned root.
type view struct {
	// Roots are the folders that get the guard. Dir is the first one's path.
	Roots []audit.Root
	Dir   string
	// Writable is sorted. One lies in another only if a root lies between them. It is "/" alone if all is writable.
	Writable []string
	// ReadOnly stays so even within Writable, but for Exempt. It need not exist.
	ReadOnly, Exempt []string
	// Unwatched are read-only holes in a root. Unlisted are the holes that its listings leave out.
	Unwatched, Unlisted []string
	// RunFolders are where runs are kept, and are hidden. InUse are the ones that this run needs.
	RunFolders, InUse []string
	// Hidden must not be read, and no gate covers it.
	Hidden []string
	// Adopted are files of root's that must not seem to be nobody's. The command finds copies of its own.
	Adopted []string
	// Sockets lead to programs that would act for the command, unguarded.
	Sockets []string
	// Private are folders that the command finds empty, and that belong to Owner, its user.
	Private []string
	Owner   uint32
	// Aliases are second paths to a root, or into one.
	Aliases []mountpoint.Alias
	// HostRoot says that the command's user owns the kernel's settings and the disks.
	HostRoot bool
	// Layers lie over caches in Writable.
	Layers []layer

	// The rest is for the server alone. toLayer are the caches that Layers should cover.
	caches                 Caches
	generalCaches, toLayer []string
}

func (v *view) isAllWritable() bool { return slices.Contains(v.Writable, "/") }

// isWritable reports whether path can be written without passing the gate, unless it is in ReadOnly.
func (v *view) isWritable(path string) bool { return v.shows(path, v.Writable) }

func (v *view) liesInWritable(path string) bool { return v.isWritable(filepath.Dir(path)) }

func newView(spec Spec, tier audit.Tier) (*view, error) {
	v := &view{Roots: spec.Roots, Dir: spec.Roots[0].Path, Writable: []string{"/"}, Owner: uint32(os.Geteuid())}
	if spec.User != nil {
		v.Owner = spec.User.UID
	}
	v.HostRoot = v.Owner == 0 && inInitialUserNamespace()
	runs := audit.Folders()
	allowed, err := v.allowed(spec.Allow, runs)
	if err != nil {
		return nil, err
	}
	mounts, err := mountpoint.ReadTable()
	if err != nil {
		return nil, err
	}
	v.chooseRoots(spec, tier, allowed)
	if err := v.findAliases(mounts); err != nil {
		return nil, err
	}

	if v.rootOf(spec.Repository.Path) == "" || paths.WithinAny(spec.Repository.Path, allowed) {
		spec.State = append(slices.Clip(spec.State), spec.Repository)
	}

	self, _ := os.Executable() // if it has been deleted, there is nothing to protect
	v.ReadOnly = v.withLinks(append(slices.Clone(spec.Protect), self))
	if !spec.OutsideWritable && !slices.Contains(allowed, "/") {
		cache, _ := os.UserCacheDir() // A State without a Path adds nothing.
		v.restrict(slices.Concat([]State{{Path: cache}}, systemCaches(), spec.State), allowed, spec.User)
	}
	v.leaveUnwatched(spec.Unwatched, allowed)
	v.findHidden(spec.Hidden, allowed, mounts)
	if tier == audit.TierNamespace && !mountpoint.CanMount() {
		v.Adopted = lists.Without(rootsSSHSettings(), v.isGated)
	}
	v.ReadOnly = withAliases(mounts, v.ReadOnly)
	v.isolateServices(spec.Services, allowed, spec.User)

	v.findCaches(spec.Caches, allowed)
	if tier == audit.TierNamespace {
		v.toLayer = v.layerable(allowed, mounts)
	}

	hidable := func(folders ...string) []string {
		all := withAliases(mounts, v.resolved(folders...))
		return slices.DeleteFunc(all, v.holdsRoot)
	}
	store, _ := audit.Store() // without one, the run has a folder of its own
	v.InUse = hidable(store, spec.RunDir)
	// There can be hundreds of other runs, and each costs a mount, so only the writable ones are hidden.
	others := slices.DeleteFunc(hidable(runs...), func(folder string) bool { return !v.isWritable(folder) })
	v.RunFolders = paths.Outermost(append(others, v.InUse...))
	return v, nil
}

// restrict narrows Writable to the temporary folders, the states and what is allowed. It makes the
// states that are missing, because the command could not.
func (v *view) restrict(states []State, allowed []string, as *User) {
	states, exempt := v.withoutGated(states, allowed, as)
	allowed = slices.Concat(allowed, exempt)
	writable := paths.Temporary()
	var excepted []string
	for _, state := range states {
		excepted = append(excepted, state.Except...)
		if len(v.resolved(state.Path)) > 0 {
			state.create(as)
			writable = append(writable, state.Path)
		}
	}
	writable = slices.DeleteFunc(existing(v.resolved(writable...)), func(path string) bool { return path == "/" })
	v.Writable = v.outermost(append(writable, allowed...))
	// An exception is lifted only by allowing that very path, or something in it.
	excepted = slices.DeleteFunc(v.withLinks(excepted), func(path string) bool {
		return slices.Contains(allowed, path)
	})
	v.Exempt = paths.Outermost(slices.DeleteFunc(slices.Clone(allowed), func(path string) bool {
		return !paths.WithinAny(path, excepted)
	}))
	v.ReadOnly = append(v.ReadOnly, excepted...)
	v.Sockets = slices.DeleteFunc(v.resolved(helperSockets(v.Owner)...), func(socket string) bool {
		return paths.WithinAny(socket, allowed)
	})
}

func (v *view) layered() (caches []string) {
	for _, l := range v.Layers {
		caches = append(caches, l.Cache)
	}
	return caches
}

// withAliases adds the other paths, through other mounts, to the given ones, which need not exist yet.
func withAliases(mounts mountpoint.Table, given []string) []string {
	all := slices.Clone(given)
	for _, path := range given {
		nearest := nearestExisting(path)
		for _, a := range mounts.AliasesOf(nearest) {
			if other, within := a.Translate(path); within {
				all = append(all, other)
			} else if nearest == path {
				all = append(all, a.At)
			}
		}
	}
	return all
}

// withLinks is resolved, with the symbolic links on the way: replacing one would do as well.
func (v *view) withLinks(given []string) []string {
	all := v.resolved(given...)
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
			link := filepath.Join(parent, filepath.Base(path))
			if !v.isScanned(link) && !slices.Contains(all, link) {
				all = append(all, link)
			}
			path = paths.Absolute(parent, target)
			links++
		}
	}
	return all
}

// allowed resolves and checks the paths that the user has made writable.
func (v *view) allowed(given, runs []string) (allowed []string, err error) {
	for _, name := range given {
		path, err := paths.Resolve(name)
		switch {
		case err != nil || isMissing(path):
			return nil, fmt.Errorf("--allow-outside %s: it does not exist, or cannot be reached; make it first", name)
		case v.isScanned(path):
			return nil, fmt.Errorf("--allow-outside %s: it is inside the guarded folder; use --allow", name)
		case paths.WithinAny(path, runs):
			return nil, fmt.Errorf("--allow-outside %s: runs are kept there, which the command may never change; "+
				"name another path", name)
		}
		allowed = append(allowed, path)
	}
	return allowed, nil
}

// create makes s, if it is missing, but only where its user could have. If that fails, so would the program.
func (s State) create(as *User) {
	nearest := nearestExisting(s.Path)
	var stat unix.Stat_t
	switch {
	case nearest == s.Path || unix.Stat(nearest, &stat) != nil:
	case as == nil:
		_ = s.make()
	case stat.Uid == as.UID || stat.Mode&0o002 != 0:
		_ = realfs.As(int(as.UID), int(as.GID), s.make)
	}
}

func (s State) make() error {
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

func existing(all []string) []string { return slices.DeleteFunc(slices.Clone(all), isMissing) }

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

// resolved returns, sorted, those of the paths that lead outside the scanned roots.
func (v *view) resolved(given ...string) (outside []string) {
	for _, name := range given {
		if path, err := paths.Resolve(name); name != "" && err == nil && !v.isScanned(path) {
			outside = append(outside, path)
		}
	}
	slices.Sort(outside)
	return slices.Compact(outside)
}

// movableAbove returns the folders above the given paths that the command could
// replace with its own, outermost first.
func (v *view) movableAbove(below []string) (folders []string) {
	for _, path := range below {
		folder := filepath.Dir(path)
		for folder != "/" && v.isWritable(filepath.Dir(folder)) {
			folders = append(folders, folder)
			folder = filepath.Dir(folder)
		}
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}

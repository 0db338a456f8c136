package sandbox

import (
	"slices"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/enforce/mountpoint"
	"github.com/roguard/roguard/internal/lib/lists"
	"github.com/roguard/roguard/internal/lib/paths"
)

// A scanned root is guarded whole. One without a scan, such as the home folder, may have holes: paths that
// are reached as they are on the disk, without passing the gate.

// chooseRoots keeps the roots that the tier can guard, and that the user has not left writable.
func (v *view) chooseRoots(spec Spec, tier audit.Tier, allowed []string) {
	temporary := v.resolved(paths.Temporary()...)
	v.Roots = lists.Without(spec.Roots, func(root audit.Root) bool {
		isLeftOpen := spec.OutsideWritable || paths.WithinAny(root.Path, allowed) ||
			slices.Contains(temporary, root.Path)
		return !root.Scanned && (isLeftOpen || tier == audit.TierShared)
	})
}

func (v *view) findAliases(mounts mountpoint.Table) error {
	for _, root := range v.outermostFirst() {
		aliases, err := mounts.AliasesOfRoot(root)
		if err != nil && v.isScanned(root) {
			return err
		} else if err != nil {
			// People bind folders within their home. The second name is covered with the first.
			aliases = lists.Without(mounts.AliasesOf(root), func(a mountpoint.Alias) bool { return v.holdsRoot(a.At) })
		}
		v.Aliases = append(v.Aliases, aliases...)
	}
	return nil
}

func (v *view) rootPaths() (all []string) {
	for _, root := range v.Roots {
		all = append(all, root.Path)
	}
	return all
}

// outermostFirst returns the roots' paths in the order in which they are mounted in a namespace.
func (v *view) outermostFirst() []string { return slices.Sorted(slices.Values(v.rootPaths())) }

// isScanned reports whether path lies in a scanned root.
func (v *view) isScanned(path string) bool {
	return slices.ContainsFunc(v.Roots, func(root audit.Root) bool {
		return root.Scanned && paths.Within(path, root.Path)
	})
}

func (v *view) holdsRoot(folder string) bool {
	return slices.ContainsFunc(v.Roots, func(root audit.Root) bool { return paths.Within(root.Path, folder) })
}

// rootOf returns the innermost root that holds path, or "".
func (v *view) rootOf(path string) (innermost string) {
	for _, root := range v.Roots {
		if paths.Within(path, root.Path) && len(root.Path) > len(innermost) {
			innermost = root.Path
		}
	}
	return innermost
}

// shows reports whether path lies in one of the folders, with no root between them.
func (v *view) shows(path string, folders []string) bool {
	root := v.rootOf(path)
	return slices.ContainsFunc(folders, func(folder string) bool {
		return paths.Within(path, folder) && len(folder) > len(root)
	})
}

// isGated reports whether path passes the gate.
func (v *view) isGated(path string) bool {
	return v.rootOf(path) != "" && !v.isWritable(path) && !v.shows(path, v.Unwatched)
}

// outermost is paths.Outermost, but keeps a path that a root would hide from the one around it.
func (v *view) outermost(all []string) (outer []string) {
	byRoot := map[string][]string{}
	for _, path := range all {
		root := v.rootOf(path)
		byRoot[root] = append(byRoot[root], path)
	}
	for _, group := range byRoot {
		outer = append(outer, paths.Outermost(group)...)
	}
	slices.Sort(outer)
	return outer
}

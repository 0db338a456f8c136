package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/roguard/roguard/internal/enforce/mountpoint"
	"github.com/roguard/roguard/internal/lib/lists"
	"github.com/roguard/roguard/internal/lib/paths"
)

// The gate refuses and records a read of what is hidden. Where there is no gate, the tier itself must refuse it.

// findHidden works out which parts of the given paths that leaves to the tier.
func (v *view) findHidden(given, allowed []string, mounts mountpoint.Table) {
	targets := v.resolved(given...)
	inSight := slices.Concat(v.outermostFirst(), lists.Without(allowed, func(path string) bool {
		return !isSocket(path)
	}))
	for _, path := range withAliases(mounts, targets) {
		v.Hidden = append(v.Hidden, v.ungatedParts(path, inSight)...)
	}
	v.Hidden = v.outermost(v.Hidden)
	// Without the link that leads to it, the next run would not find what it has to hide.
	v.ReadOnly = append(v.ReadOnly, lists.Without(v.withLinks(given), func(path string) bool {
		return slices.Contains(targets, path)
	})...)
}

// ungatedParts returns what must be covered to hide path, with the way to those inSight left open.
func (v *view) ungatedParts(path string, inSight []string) (parts []string) {
	var below []string
	switch info, err := os.Lstat(path); {
	case err != nil || !info.IsDir() && !info.Mode().IsRegular():
		// Nothing else has content. A shell's history is often a link to /dev/null.
	case v.isGated(path):
		below = beneath(path, slices.Concat(v.Writable, v.Unwatched))
	case len(beneath(path, inSight)) > 0:
		entries, _ := os.ReadDir(path) // What cannot be listed is of no use to the command either.
		for _, entry := range entries {
			below = append(below, filepath.Join(path, entry.Name()))
		}
	default:
		return []string{path}
	}
	for _, part := range below {
		parts = append(parts, v.ungatedParts(part, inSight)...)
	}
	return parts
}

// beneath returns those of the paths that lie in folder, and are not folder itself.
func beneath(folder string, all []string) []string {
	return lists.Without(all, func(path string) bool { return path == folder || !paths.Within(path, folder) })
}

func isSocket(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.Mode().Type() == fs.ModeSocket
}

package mountpoint

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/roguard/roguard/internal/lib/paths"
)

// An Alias is a second path, At, that leads through another mount to the file or folder Of.
type Alias struct{ At, Of string }

// Limit is what a run's header says of an alias that stays unguarded.
func (a Alias) Limit() string {
	return fmt.Sprintf("%s leads to %s through another mount, and is not guarded", a.At, a.Of)
}

// Translate returns the second path to path, if that lies within a.Of.
func (a Alias) Translate(path string) (string, bool) {
	return rebase(path, a.Of, a.At), paths.Within(path, a.Of)
}

// AliasesOf returns the second paths to dir and to what lies in it.
func (mounts Table) AliasesOf(dir string) (aliases []Alias) {
	for _, own := range mounts {
		// The part of the tree that own serves, and where that is in its filesystem.
		part := own.Mountpoint
		if paths.Within(dir, part) {
			part = dir
		} else if !paths.Within(part, dir) {
			continue
		}
		root := rebase(part, own.Mountpoint, own.Root)
		for _, other := range mounts {
			var found Alias
			switch {
			case other.Major != own.Major || other.Minor != own.Minor:
				continue
			case paths.Within(root, other.Root):
				found = Alias{At: rebase(root, other.Root, other.Mountpoint), Of: part}
			case paths.Within(other.Root, root):
				found = Alias{At: other.Mountpoint, Of: rebase(other.Root, root, part)}
			default:
				continue
			}
			// Either mount may be hidden beneath another.
			if found.At != found.Of && !slices.Contains(aliases, found) && areSame(found.At, found.Of) {
				aliases = append(aliases, found)
			}
		}
	}
	return aliases
}

// AliasesOfRoot is AliasesOf for a guarded folder, which may not hold an alias of itself, or lie in one.
func (mounts Table) AliasesOfRoot(dir string) ([]Alias, error) {
	aliases := mounts.AliasesOf(dir)
	for _, a := range aliases {
		if paths.Within(a.At, dir) || paths.Within(dir, a.At) {
			return nil, fmt.Errorf("a bind mount makes %s and %s the same, "+
				"so that a rule on one would miss the other; unmount it first", a.At, a.Of)
		}
	}
	return aliases, nil
}

// rebase returns path, which is within from, as the same place within to.
func rebase(path, from, to string) string {
	below, _ := paths.Relative(path, from)
	return filepath.Join(to, below)
}

func areSame(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return firstErr == nil && secondErr == nil && os.SameFile(first, second)
}

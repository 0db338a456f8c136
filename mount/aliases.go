package mount

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/moby/sys/mountinfo"

	"github.com/roguard/roguard/internal/lib/paths"
)

// An alias is a second path, through another mount, to the guarded folder or to something in it.
type alias struct{ At, Of string }

func (a alias) limit() string {
	return fmt.Sprintf("%s leads to %s through another mount, and is not guarded", a.At, a.Of)
}

type mountTable []*mountinfo.Info

func (mounts mountTable) aliasesOf(dir string) (aliases []alias) {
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
			var found alias
			switch {
			case other.Major != own.Major || other.Minor != own.Minor:
				continue
			case paths.Within(root, other.Root):
				found = alias{rebase(root, other.Root, other.Mountpoint), part}
			case paths.Within(other.Root, root):
				found = alias{other.Mountpoint, rebase(other.Root, root, part)}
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

// withAliases adds the other paths to the given ones, which need not exist yet.
func (mounts mountTable) withAliases(given []string) []string {
	all := slices.Clone(given)
	for _, path := range given {
		nearest := nearestExisting(path)
		for _, a := range mounts.aliasesOf(nearest) {
			if paths.Within(path, a.Of) {
				all = append(all, rebase(path, a.Of, a.At))
			} else if nearest == path {
				all = append(all, a.At)
			}
		}
	}
	return all
}

func (mounts mountTable) aliasesOfTree(dir string) ([]alias, error) {
	aliases := mounts.aliasesOf(dir)
	for _, a := range aliases {
		if paths.Within(a.At, dir) || paths.Within(dir, a.At) {
			return nil, fmt.Errorf("a bind mount makes %s and %s the same, so that a rule on one would miss the other; unmount it first", a.At, a.Of)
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

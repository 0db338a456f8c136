package sandbox

import (
	"slices"

	"github.com/roguard/roguard/internal/lib/lists"
	"github.com/roguard/roguard/internal/lib/paths"
)

// leaveUnwatched makes read-only holes of the folders, and keeps the caches out of the roots' listings.
func (v *view) leaveUnwatched(folders, allowed []string) {
	inRoots := func(all []string) []string {
		return lists.Without(all, func(path string) bool { return v.rootOf(path) == "" || v.isScanned(path) })
	}
	v.Unwatched = v.outermost(lists.Without(inRoots(folders), v.isWritable))

	// Nothing saves what is removed from a cache. A program that uses one knows its name, and `rm -rf ~` does not.
	chosen := slices.Concat(allowed, v.resolved(paths.Temporary()...))
	for _, cache := range inRoots(v.Writable) {
		if !slices.Contains(chosen, cache) {
			v.Unlisted = append(v.Unlisted, cache)
		}
	}
	for _, folder := range v.Unwatched {
		if slices.ContainsFunc(v.Unlisted, func(cache string) bool { return paths.Within(cache, folder) }) {
			v.Unlisted = append(v.Unlisted, folder)
		}
	}
}

// unlistedIn returns the paths, relative to a root, that its listings leave out.
func (v *view) unlistedIn(root string) (names []string) {
	for _, path := range v.Unlisted {
		if v.rootOf(path) == root {
			name, _ := paths.Relative(path, root)
			names = append(names, name)
		}
	}
	return names
}

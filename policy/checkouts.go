package policy

import (
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/sourcegraph/conc/iter"

	"github.com/roguard/roguard/internal/config"
	"github.com/roguard/roguard/internal/git"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/toolchain"
)

// A checkout is what git made of the guarded folder, or of a working tree in it, when the rules were loaded.
type checkout struct {
	// ignores is nil for a repository that is not the project's own. Nothing is known of such a one.
	ignores *git.Ignores
	// tracked is sorted, and relative to the checkout's root. If err is set, any name may be tracked.
	tracked []string
	err     error
}

// checkouts are by their roots, which are relative to the guarded folder. They are immutable once they are read.
type checkouts map[string]*checkout

// readCheckouts starts git once for the project and for each of its submodules, if that has an index.
func (p *Policy) readCheckouts(s *survey) checkouts {
	all := checkouts{}
	for _, root := range slices.Concat(s.repositories, s.bare) {
		all[root] = &checkout{}
	}
	own := slices.DeleteFunc(slices.Clone(s.submodules), func(root string) bool {
		return root != "." && !s.has(root, dotGit)
	})
	read := iter.Map(own, func(root *string) *checkout {
		if *root == "." {
			return p.topCheckout()
		}
		return readCheckout(filepath.Join(p.dir, *root))
	})
	for i, root := range own {
		all[root] = read[i]
		if err := read[i].err; err != nil {
			p.warnf("cannot tell what git tracks in %s, so no ignored file from before is taken for build output: %v",
				filepath.Join(p.dir, root), err)
		}
	}
	for folder := range s.names {
		if c, _ := all.around(folder + "/" + git.IgnoreFile); c.ignores != nil && s.has(folder, git.IgnoreFile) {
			c.ignores.Read(filepath.Join(p.dir, folder))
		}
	}
	return all
}

// readAhead has git list what the project tracks while the folder is surveyed, if a preset will ask for that.
func (p *Policy) readAhead(presets []config.Preset) (wait func()) {
	p.topCheckout = sync.OnceValue(func() *checkout { return readCheckout(p.dir) })
	var reading sync.WaitGroup
	if slices.ContainsFunc(presets, func(use config.Preset) bool { return use.Name != toolchain.GitPreset }) {
		reading.Go(func() { p.topCheckout() })
	}
	return reading.Wait
}

func readCheckout(dir string) *checkout {
	c := &checkout{ignores: git.NewIgnores(dir)}
	r, found := git.Find(dir)
	if !found {
		return c
	}
	c.tracked, c.err = r.Tracked()
	if below, _ := paths.Relative(dir, r.Worktree); below != "." {
		c.tracked = slices.DeleteFunc(c.tracked, func(name string) bool { return !strings.HasPrefix(name, below+"/") })
		for i, name := range c.tracked {
			c.tracked[i] = name[len(below)+1:]
		}
	}
	return c
}

// around returns the innermost checkout that holds path, and the path relative to that.
func (all checkouts) around(path string) (c *checkout, rel string) {
	for root, _ := paths.Split(path); root != "." && len(all) > 1; root, _ = paths.Split(root) {
		if c := all[root]; c != nil {
			return c, path[len(root)+1:]
		}
	}
	return all["."], path
}

// match returns the line that ignores path, or nil, and the outermost part of path that is ignored.
func (all checkouts) match(path string, isFolder bool) (line *git.IgnoreLine, outermost string) {
	c, rel := all.around(path)
	if c.ignores == nil || path == "." || all[path] != nil {
		return nil, ""
	}
	line, outermost = c.ignores.Match(rel, isFolder)
	return line, path[:len(path)-len(rel)+len(outermost)]
}

// tracks reports whether git is known to track path itself.
func (all checkouts) tracks(path string) bool {
	c, rel := all.around(path)
	_, found := slices.BinarySearch(c.tracked, rel)
	return found
}

// mayTrackWithin reports whether git tracks path or anything below it, or may.
func (all checkouts) mayTrackWithin(path string) bool {
	c, rel := all.around(path)
	next, _ := slices.BinarySearch(c.tracked, rel+"/")
	holdsTracked := next < len(c.tracked) && paths.Within(c.tracked[next], rel)
	return holdsTracked || all.tracks(path) || c.ignores == nil || c.err != nil
}

package policy

import (
	"fmt"

	"github.com/roguard/roguard/internal/lib/casefold"
	"github.com/roguard/roguard/internal/lib/paths"
)

// A fence keeps a further root out of a folder in it that is not its to serve: an inner root, or one where runs are
// kept. Another mount covers that folder, so the fence is met only if that mount is detached. No rule lifts it.
type fence struct {
	// folder is relative to the root.
	folder string
	rule   Rule
}

// WithRunFolder returns the policy with the further roots kept out of a run's folder that is not in the store.
func (p *Policy) WithRunFolder(named string) (*Policy, error) {
	if named == "" {
		return p, nil
	}
	folder, err := paths.Resolve(named)
	if err != nil {
		return p, nil //nolint:nilerr // The log cannot be made there either, and says so.
	}
	if root := p.innermost(folder); root != nil && root != p && (root.scanned || root.dir == folder) {
		return nil, fmt.Errorf("the run folder %s is inside the guarded folder %s; name one outside it with --run-dir",
			folder, root.dir)
	}
	return p.changed(func(next *Policy) error {
		next.runFolder = folder
		next.fenceRoots()
		return nil
	})
}

func (p *Policy) fencedFolders() []string {
	folders := []string{findStore(), p.runFolder}
	for _, root := range p.perRoot() {
		folders = append(folders, root.dir)
	}
	return folders
}

func (p *Policy) fenceRoots() {
	folders := p.fencedFolders()
	for _, outer := range p.further {
		outer.fences = nil
		for _, folder := range folders {
			if rel, inside := paths.Relative(folder, outer.dir); inside && rel != "." {
				outer.fences = append(outer.fences, fence{rel, Rule{Kind: Protected, Pattern: rel, Origin: builtIn}})
			}
		}
	}
}

// fenced also holds the folders above a fence in place, since the mount would move with them.
func (p *Policy) fenced(access Access, path string) (Rule, bool) {
	for _, f := range p.fences {
		if paths.Within(path, f.folder) || (access == Folder || access == Symlink) && paths.Within(f.folder, path) {
			return f.rule, true
		}
	}
	return Rule{}, false
}

func foldFences(fences []fence) (folded []fence) {
	for _, f := range fences {
		folded = append(folded, fence{casefold.Path(f.folder), f.rule})
	}
	return folded
}

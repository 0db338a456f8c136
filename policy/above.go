package policy

import (
	"path/filepath"
	"slices"

	"github.com/roguard/roguard/internal/git"
	"github.com/roguard/roguard/internal/lib/paths"
)

// protectFromAbove gives a further root the protected names that begin above it, so that naming
// lib/.git or lib/.claude opens no more than naming lib does. It returns the files that those names lead to.
func (p *Policy) protectFromAbove(root *Policy) (files []string, err error) {
	repository, _ := git.Find(root.dir)
	for below, folder := "", root.dir; below != "/"; below, folder = folder, filepath.Dir(folder) {
		name := filepath.Base(below)
		isTop := below != "" && (folder == repository.Worktree || name == dotGit || beginsProtectedName(name))
		isGit := isGitFolder(folder)
		if !isTop && !isGit {
			continue
		}
		// Its allow rules say which of the names are spelled out.
		above := p.rootedAt(folder)
		if isGit {
			err = above.protectAll(".", protectedInBareGit(folder))
		} else {
			var found []string
			found, err = above.protectNames()
			files = append(files, found...)
		}
		if err != nil {
			return nil, err
		}
		rel, _ := paths.Relative(root.dir, folder)
		for _, n := range above.protected {
			root.protected = append(root.protected, n.below(rel)...)
		}
	}
	return files, nil
}

func isGitFolder(folder string) bool {
	return !slices.ContainsFunc([]string{"HEAD", "objects", "refs"}, func(name string) bool {
		return !exists(filepath.Join(folder, name))
	})
}

// below returns n as a root at dir knows it.
func (n protection) below(dir string) (all []protection) {
	patterns := n.glob.Covering(dir)
	if n.nameOnly {
		patterns = n.glob.Below(dir)
	}
	n.except = matchersBelow(n.except, dir)
	n.liftedBy = matchersBelow(n.liftedBy, dir)
	for _, n.glob = range patterns {
		all = append(all, n)
	}
	return all
}

func matchersBelow(matchers []matcher, dir string) (below []matcher) {
	for _, m := range matchers {
		for _, pattern := range m.glob.Covering(dir) {
			below = append(below, matcher{m.Rule, pattern})
		}
	}
	return below
}

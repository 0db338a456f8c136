package policy

import (
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/git"
	"github.com/roguard/roguard/internal/lib/casefold"
	"github.com/roguard/roguard/internal/lib/glob"
	"github.com/roguard/roguard/internal/lib/paths"
)

// A submodule that is not checked out is an empty folder. The run may clone it, and it is then like any other
// repository that the run makes: its config is vetted, and it gets no hooks.

func isEmptyFolder(name string) bool {
	if resolved, err := filepath.EvalSymlinks(name); err != nil || resolved != name || !isFolder(name) {
		return false
	}
	folder, err := os.Open(name)
	if err != nil {
		return false
	}
	defer folder.Close()
	_, err = folder.Readdirnames(1)
	return errors.Is(err, io.EOF)
}

func isPlainPlace(name string) bool {
	return filepath.IsLocal(name) && name != "." && path.Clean(name) == name && !passesGit(name)
}

// isInModules reports whether name lies among the git folders of the root's submodules, or of those of a worktree.
func isInModules(name string) bool {
	rest, isInGit := strings.CutPrefix(name, dotGit+"/")
	if worktree, isOfWorktree := strings.CutPrefix(rest, "worktrees/"); isOfWorktree {
		_, rest, _ = strings.Cut(worktree, "/")
	}
	return isInGit && strings.HasPrefix(rest, "modules/")
}

// absentSubmodules returns patterns for the working trees and new git folders of the submodules that are not checked
// out. Nothing can be lost there.
func (p *Policy) absentSubmodules() (patterns []string) {
	for _, root := range repositoryRoots(p.dir, ".") {
		submodules := git.Submodules(filepath.Join(p.dir, root))
		if len(submodules) == 0 {
			continue
		}
		r, _ := git.FromWorktree(filepath.Join(p.dir, root))
		own, _ := paths.Relative(r.GitDir, p.dir)
		for name, tree := range submodules {
			folder := path.Join(own, "modules", name)
			if !isPlainPlace(name) || !isPlainPlace(tree) || !paths.Within(own, dotGit) ||
				!isEmptyFolder(filepath.Join(p.dir, root, tree)) {
				continue
			}
			patterns = append(patterns, glob.Escape(path.Join(root, tree)))
			if !exists(filepath.Join(p.dir, folder)) {
				patterns = append(patterns, glob.Escape(folder))
			}
		}
	}
	return patterns
}

// keptModules returns the git folders of the submodules that the root's .git has now, as casefold.Path spells them.
func keptModules(dir string) (folders []string) {
	_, submodules := git.NestedGitDirs(filepath.Join(dir, dotGit))
	for _, folder := range submodules {
		rel, _ := paths.Relative(folder, dir)
		folders = append(folders, casefold.Path(rel))
	}
	return folders
}

// isOfNewModule reports whether name is something that a clone makes among the settings of a new submodule's git
// folder: its config, its folder of hooks, or a sample in that.
func (n *nested) isOfNewModule(name string) bool {
	if n == nil || !isInModules(name) {
		return false
	}
	g, _ := parseGitPath(name)
	isSample := strings.HasSuffix(g.inSetting, ".sample") && !strings.Contains(g.inSetting, "/")
	if g.root != "." || (g.setting != "config" || g.inSetting != "") &&
		(g.setting != "hooks" || g.inSetting != "" && !isSample) {
		return false
	}
	folded := casefold.Path(name)
	// A kept submodule may itself be called hooks, or lie in a folder called config.
	return !slices.ContainsFunc(n.keptModules, func(kept string) bool {
		rest, isInKept := paths.Relative(folded, kept)
		return isInKept && !strings.HasPrefix(rest, "modules/") || paths.Within(kept, folded)
	})
}

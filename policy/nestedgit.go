package policy

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/lib/casefold"
	"github.com/roguard/roguard/internal/lib/paths"
)

// A repository that the run makes needs a config, and a worktree needs the files that lead to its
// repository. These may be written, but only with content that makes git run nothing: they are vetted.

// A gitPath is a path that is a .git or lies in one.
type gitPath struct {
	// root is the folder that holds the innermost .git, and below the rest of the path, or "".
	root, below string
	// setting is dotGit or one of gitSettings, if the path is that or lies in it. inSetting is the rest
	// of the path: "pre-commit" for .git/hooks/pre-commit.
	setting, inSetting string
}

func parseGitPath(name string) (g gitPath, ok bool) {
	for root := name; root != "."; {
		folder, base := paths.Split(root)
		if base == dotGit {
			g = gitPath{root: folder, below: strings.TrimPrefix(name[len(root):], "/")}
			g.setting, g.inSetting = settingIn(g.below)
			return g, true
		}
		root = folder
	}
	return gitPath{}, false
}

// settingIn looks at the top of a git folder, and of those of its worktrees and submodules.
func settingIn(below string) (setting, inSetting string) {
	if below == "" {
		return dotGit, ""
	}
	for inModules := false; below != ""; {
		var name string
		name, below, _ = strings.Cut(below, "/")
		switch {
		case slices.Contains(gitSettings, name):
			return name, below
		case name == "worktrees":
			_, below, _ = strings.Cut(below, "/")
		case name == "modules":
			inModules = true // a submodule's name may hold slashes
		case name == "refs" || !inModules:
			return "", ""
		}
	}
	return "", ""
}

// isNew is false for what the project's own .git has had from the start, which is protected by its path.
func (n *nested) isNew(g gitPath, name string) bool {
	worktree, inWorktrees := strings.CutPrefix(g.below, "worktrees/")
	_, inWorktree, _ := strings.Cut(worktree, "/")
	return g.root != "." || inWorktrees && !strings.HasPrefix(inWorktree, "modules/") || n.isOfNewModule(name)
}

// mayBeGitFolder reports whether a .git file could name the path as its repository.
func (g gitPath) mayBeGitFolder() bool {
	first, _, _ := strings.Cut(g.below, "/")
	return (first == "modules" || first == "worktrees") && !isSymlinkProbe(g.below)
}

// IsSymlinkProbe reports whether a link is the one that git makes in a new submodule's git folder. It leads to a name
// beside it, which has the same protection.
func IsSymlinkProbe(name, target string) bool {
	return target == "testing" && isInModules(name) && isSymlinkProbe(name[len(dotGit+"/"):])
}

// isSymlinkProbe reports whether name could be the link that git makes to learn whether
// the disk has symbolic links.
func isSymlinkProbe(name string) bool {
	folder, base := paths.Split(name)
	return strings.Contains(folder, "/") && len(base) == len("tXXXXXX") && base[0] == 't'
}

func (n *nested) gitDenial(access Access, s subject) (Rule, bool) {
	g, ok := parseGitPath(s.path)
	if !ok || s.removed != "" && (n.repositories.at(g.root, n.isFolded) != kept || goesWhole(g.root, s)) {
		return Rule{}, false
	}
	if g.setting == "" && access == Symlink && g.mayBeGitFolder() {
		name := n.git[dotGit]
		return name.Rule, !name.isLifted(access, s)
	}
	name := n.git[g.setting]
	if g.setting == "" || !n.isNew(g, s.path) || name.isLifted(access, s) {
		return Rule{}, false
	}
	isHook := g.setting == "hooks" && g.inSetting != "" && !strings.HasSuffix(g.inSetting, ".sample")
	return name.Rule, isHook || access == Symlink || n.repositories.at(g.root, n.isFolded) == kept
}

// vetted returns path as a gitPath if its content has to be vetted.
func (n *nested) vetted(path string) (gitPath, bool) {
	g, ok := parseGitPath(path)
	if !ok || !n.isNew(g, path) || g.setting == "" || g.setting == "hooks" || g.inSetting != "" {
		return gitPath{}, false
	}
	name := n.git[g.setting]
	return g, !name.isLifted(Write, subjectOf(path))
}

func (p *Policy) vetted(path string) (gitPath, bool) {
	if p.nested == nil {
		return gitPath{}, false
	}
	g, ok := p.nested.vetted(path)
	if !ok && p.foldsAnywhere() {
		g, ok = p.folded.nested.vetted(casefold.Path(path))
		return g, ok && p.foldsAlong(path)
	}
	return g, ok
}

// isSafePointer judges a file that leads git to a repository.
func (p *Policy) isSafePointer(g gitPath, name string, content []byte) bool {
	line := strings.TrimSuffix(string(content), "\n")
	switch {
	case line == "":
		return true
	case g.setting == "commondir":
		return line == "../.." && path.Base(path.Dir(path.Dir(g.below))) == "worktrees"
	}
	folder := filepath.Join(p.dir, path.Dir(name))
	target, isPointer := strings.CutPrefix(line, "gitdir: ")
	return isPointer && isPlainPath(target) && p.isGuardedGitFolder(paths.Absolute(folder, target), g.root)
}

// isPlainPath is false where a link, or what git cuts off, could make the path mean another than it seems to.
func isPlainPath(name string) bool {
	return name == path.Clean(name) && !strings.ContainsAny(name, "\r\n\x00") && name == strings.TrimSpace(name)
}

// isGuardedGitFolder reports whether the run can put neither a hook nor any config that it likes in folder.
// It must belong to a working tree above root, since any other could be swapped for a symbolic link.
func (p *Policy) isGuardedGitFolder(folder, root string) bool {
	if w, inner := p.WorktreeOf(root); w != nil && inner == "." && w.GitDir == folder {
		return true
	}
	if p.common != "" && filepath.Dir(folder) == filepath.Join(p.common, "worktrees") && !paths.Within(folder, p.dir) {
		return true
	}
	rel, inside := paths.Relative(folder, p.dir)
	g, inGit := parseGitPath(rel)
	if !inside || !inGit || !paths.Within(root, g.root) || !g.mayBeGitFolder() {
		return false
	}
	for above := g.below; above != "."; above = path.Dir(above) {
		if isSymlinkProbe(above) {
			return false
		}
	}
	setting, inSetting := settingIn(g.below + "/config")
	return setting == "config" && inSetting == ""
}

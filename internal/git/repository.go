package git

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/lib/paths"
)

// A Repository is where git keeps a working tree's data. Its paths are absolute,
// with symbolic links resolved.
type Repository struct {
	// Worktree is the top of the working tree.
	Worktree string
	// GitDir holds its index and HEAD, and CommonDir its objects, refs and config.
	// They differ for a linked worktree.
	GitDir, CommonDir string
}

// Find returns the repository that the resolved folder dir is part of.
func Find(dir string) (Repository, bool) {
	for {
		if repository, ok := FromWorktree(dir); ok || dir == filepath.Dir(dir) {
			return repository, ok
		}
		dir = filepath.Dir(dir)
	}
}

// FromWorktree returns the repository whose working tree starts at the resolved folder root.
func FromWorktree(root string) (Repository, bool) {
	folder := resolve(root, ".git")
	if target, ok := strings.CutPrefix(readLine(folder), "gitdir: "); ok {
		folder = resolve(root, target)
	}
	r := Repository{Worktree: root, GitDir: folder,
		CommonDir: resolve(folder, readLine(filepath.Join(folder, "commondir")))}
	return r, r.GitDir != "" && r.CommonDir != "" &&
		isFile(filepath.Join(r.GitDir, "HEAD")) && isFile(r.configFile())
}

// FromGitDir returns the repository whose git folder is the resolved folder. Worktree is empty for a bare one.
func FromGitDir(folder string) Repository {
	r := Repository{GitDir: folder, CommonDir: folder}
	if tree := r.setting("worktree"); tree != "" {
		r.Worktree = paths.Absolute(folder, tree)
	} else if filepath.Base(folder) == ".git" {
		r.Worktree = filepath.Dir(folder)
	}
	return r
}

var objectFile = regexp.MustCompile(
	`^(?:(.+)/)?objects/(?:[0-9a-f]{2}/[0-9a-f]{38,62}|pack/[^/]+\.pack|info/alternates)$`)

// DirOfObject returns the git folder, if the relative path is a file that holds objects or leads to more.
func DirOfObject(name string) (string, bool) {
	if !strings.Contains(name, "objects/") {
		return "", false
	}
	match := objectFile.FindStringSubmatch(name)
	if match == nil {
		return "", false
	}
	return cmp.Or(match[1], "."), true
}

// LinksBack reports whether the repository names Worktree as its working tree.
// Anyone who can write in Worktree can make .git lead anywhere, but not back.
func (r Repository) LinksBack() bool {
	dotGit := filepath.Join(r.Worktree, ".git")
	if r.GitDir == r.CommonDir {
		return r.GitDir == dotGit || resolve(r.GitDir, r.setting("worktree")) == r.Worktree
	}
	back := readLine(filepath.Join(r.GitDir, "gitdir"))
	return filepath.Dir(r.GitDir) == filepath.Join(r.CommonDir, "worktrees") &&
		filepath.Base(back) == ".git" && resolve(r.GitDir, filepath.Dir(back)) == r.Worktree
}

// worktrees returns all the working trees that share r's objects and refs. Worktree is
// empty for one whose place is not on record.
func (r Repository) worktrees() []Repository {
	all := []Repository{{GitDir: r.CommonDir, CommonDir: r.CommonDir}}
	if filepath.Base(r.CommonDir) == ".git" {
		all[0].Worktree = filepath.Dir(r.CommonDir)
	}
	for _, folder := range foldersIn(filepath.Join(r.CommonDir, "worktrees")) {
		linked := Repository{GitDir: folder, CommonDir: r.CommonDir}
		if back := readLine(filepath.Join(folder, "gitdir")); back != "" {
			linked.Worktree = filepath.Dir(paths.Absolute(folder, back))
		}
		all = append(all, linked)
	}
	return append(slices.DeleteFunc(all, func(other Repository) bool { return other.GitDir == r.GitDir }), r)
}

// NestedGitDirs returns the git folders of the linked worktrees and the submodules that
// are kept in folder, at any depth.
func NestedGitDirs(folder string) (worktrees, submodules []string) {
	var visit, search func(string)
	visit = func(folder string) {
		for _, worktree := range foldersIn(filepath.Join(folder, "worktrees")) {
			worktrees = append(worktrees, worktree)
			search(filepath.Join(worktree, "modules"))
		}
		search(filepath.Join(folder, "modules"))
	}
	// A submodule's name may hold slashes, so its folder is known by its config.
	search = func(parent string) {
		for _, child := range foldersIn(parent) {
			if isFile(filepath.Join(child, "config")) {
				submodules = append(submodules, child)
				visit(child)
			} else {
				search(child)
			}
		}
	}
	visit(folder)
	return worktrees, submodules
}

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
	// Root is the top of the working tree.
	Root string
	// Folder holds its index and HEAD, and Common its objects, refs and config.
	// They differ for a linked worktree.
	Folder, Common string
}

// Find returns the repository that the resolved folder dir is part of.
func Find(dir string) (Repository, bool) {
	for {
		if repository, ok := At(dir); ok || dir == filepath.Dir(dir) {
			return repository, ok
		}
		dir = filepath.Dir(dir)
	}
}

// At returns the repository whose working tree starts at the resolved folder root.
func At(root string) (Repository, bool) {
	folder := resolve(root, ".git")
	if target, ok := strings.CutPrefix(readLine(folder), "gitdir: "); ok {
		folder = resolve(root, target)
	}
	r := Repository{Root: root, Folder: folder, Common: resolve(folder, readLine(filepath.Join(folder, "commondir")))}
	return r, r.Folder != "" && r.Common != "" &&
		isFile(filepath.Join(r.Folder, "HEAD")) && isFile(r.configFile())
}

// Of returns the repository whose git folder is the resolved folder. Root is empty for a bare one.
func Of(folder string) Repository {
	r := Repository{Folder: folder, Common: folder}
	if tree := r.setting("worktree"); tree != "" {
		r.Root = paths.Absolute(folder, tree)
	} else if filepath.Base(folder) == ".git" {
		r.Root = filepath.Dir(folder)
	}
	return r
}

var objectFile = regexp.MustCompile(
	`^(?:(.+)/)?objects/(?:[0-9a-f]{2}/[0-9a-f]{38,62}|pack/[^/]+\.pack|info/alternates)$`)

// FolderOfObject returns the git folder, if the relative path is a file that holds objects or leads to more.
func FolderOfObject(name string) (string, bool) {
	if !strings.Contains(name, "objects/") {
		return "", false
	}
	match := objectFile.FindStringSubmatch(name)
	if match == nil {
		return "", false
	}
	return cmp.Or(match[1], "."), true
}

// LinksBack reports whether the repository names Root as its working tree.
// Anyone who can write in Root can make .git lead anywhere, but not back.
func (r Repository) LinksBack() bool {
	dotGit := filepath.Join(r.Root, ".git")
	if r.Folder == r.Common {
		return r.Folder == dotGit || resolve(r.Folder, r.setting("worktree")) == r.Root
	}
	back := readLine(filepath.Join(r.Folder, "gitdir"))
	return filepath.Dir(r.Folder) == filepath.Join(r.Common, "worktrees") &&
		filepath.Base(back) == ".git" && resolve(r.Folder, filepath.Dir(back)) == r.Root
}

// worktrees returns all the working trees that share r's objects and refs. Root is
// empty for one whose place is not on record.
func (r Repository) worktrees() []Repository {
	all := []Repository{{Folder: r.Common, Common: r.Common}}
	if filepath.Base(r.Common) == ".git" {
		all[0].Root = filepath.Dir(r.Common)
	}
	for _, folder := range foldersIn(filepath.Join(r.Common, "worktrees")) {
		linked := Repository{Folder: folder, Common: r.Common}
		if back := readLine(filepath.Join(folder, "gitdir")); back != "" {
			linked.Root = filepath.Dir(paths.Absolute(folder, back))
		}
		all = append(all, linked)
	}
	return append(slices.DeleteFunc(all, func(other Repository) bool { return other.Folder == r.Folder }), r)
}

func (r Repository) objectStore() string { return filepath.Join(r.Common, "objects") }

// Nested returns the git folders of the linked worktrees and the submodules that
// are kept in folder, at any depth.
func Nested(folder string) (worktrees, submodules []string) {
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

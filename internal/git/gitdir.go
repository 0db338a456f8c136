package git

import (
	"cmp"
	"crypto/sha1"
	"crypto/sha256"
	"hash"
	"os"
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
	if target, ok := strings.CutPrefix(line(folder), "gitdir: "); ok {
		folder = resolve(root, target)
	}
	r := Repository{Root: root, Folder: folder, Common: resolve(folder, line(filepath.Join(folder, "commondir")))}
	return r, r.Folder != "" && r.Common != "" && isFile(filepath.Join(r.Folder, "HEAD")) && isFile(filepath.Join(r.Common, "config"))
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

var objectFile = regexp.MustCompile(`^(?:(.+)/)?objects/(?:[0-9a-f]{2}/[0-9a-f]{38,62}|pack/[^/]+\.pack|info/alternates)$`)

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
	back := line(filepath.Join(r.Folder, "gitdir"))
	return filepath.Dir(r.Folder) == filepath.Join(r.Common, "worktrees") &&
		filepath.Base(back) == ".git" && resolve(r.Folder, filepath.Dir(back)) == r.Root
}

// Worktrees returns all the working trees that share r's objects and refs. Root is
// empty for one whose place is not on record.
func (r Repository) Worktrees() []Repository {
	all := []Repository{{Folder: r.Common, Common: r.Common}}
	if filepath.Base(r.Common) == ".git" {
		all[0].Root = filepath.Dir(r.Common)
	}
	for _, folder := range foldersIn(filepath.Join(r.Common, "worktrees")) {
		linked := Repository{Folder: folder, Common: r.Common}
		if back := line(filepath.Join(folder, "gitdir")); back != "" {
			linked.Root = filepath.Dir(paths.Absolute(folder, back))
		}
		all = append(all, linked)
	}
	return append(slices.DeleteFunc(all, func(other Repository) bool { return other.Folder == r.Folder }), r)
}

// Objects returns the folder of the repository's object store.
func (r Repository) Objects() string { return filepath.Join(r.Common, "objects") }

// Hash returns the function that gives the repository's objects their ids.
func (r Repository) Hash() hash.Hash {
	if r.setting("objectformat") == "sha256" {
		return sha256.New()
	}
	return sha1.New()
}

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

func foldersIn(parent string) (folders []string) {
	if info, err := os.Lstat(parent); err != nil || !info.IsDir() {
		return nil
	}
	entries, _ := os.ReadDir(parent) // what this user cannot read, this user's git cannot either
	for _, entry := range entries {
		if entry.IsDir() {
			folders = append(folders, filepath.Join(parent, entry.Name()))
		}
	}
	return folders
}

// setting returns the value of a key that only one section of the config has.
func (r Repository) setting(key string) string {
	if values := Values(filepath.Join(r.Common, "config"), key); len(values) > 0 {
		return values[len(values)-1]
	}
	return ""
}

// resolve returns where name leads from dir, or "" if nowhere.
func resolve(dir, name string) string {
	if dir == "" {
		return ""
	}
	resolved, _ := filepath.EvalSymlinks(paths.Absolute(dir, name))
	return resolved
}

func isFile(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.Mode().IsRegular()
}

func line(name string) string { return strings.TrimRight(string(read(name)), "\r\n") }

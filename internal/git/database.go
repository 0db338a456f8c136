package git

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// OpenDatabase takes a git folder in the folder at root. It sees the repository as if that had
// the files of extra too, which maps names in the git folder to absolute paths.
func OpenDatabase(root, folder string, extra map[string]string) (*Database, error) {
	limits := defaultBounds
	limits.time = 10 * time.Minute // somebody has asked for this, and is waiting
	g, err := newDatabase(Repository{Worktree: root, GitDir: folder, CommonDir: folder}, limits, extra)
	if err != nil {
		return nil, err
	}
	if err := g.overlay(extra); err != nil {
		g.Close()
		return nil, err
	}
	return g, nil
}

// overlay gives g a store of its own, which has links to the objects of extra and borrows the rest.
func (g *Database) overlay(extra map[string]string) error {
	for name, target := range extra {
		if link := filepath.Join(g.dir, name); strings.HasPrefix(name, "objects/") {
			if err := errors.Join(os.MkdirAll(filepath.Dir(link), 0o700), os.Symlink(target, link)); err != nil {
				return err
			}
		}
	}
	// Git takes the escapes of C, of which these are all that a path needs.
	quoted := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(g.objects)
	g.objects = filepath.Join(g.dir, "objects")
	err := os.MkdirAll(filepath.Join(g.objects, "info"), 0o700)
	return errors.Join(err, g.write("objects/info/alternates", `"`+quoted+"\"\n"))
}

// IsWhole reports whether every object is there, and sound, that tips lead to and known do not.
func (g *Database) IsWhole(tips, known []string) bool {
	_, err := g.run(joinLines(revisions(tips, known)), "rev-list", "--verify-objects", "--quiet", "--stdin")
	return err == nil
}

// SetShallow replaces the list of the commits whose parents were not fetched, which has an id on each line.
func (g *Database) SetShallow(list string) error { return g.write("shallow", list) }

// LacksAncestors is true of a commit that is there, while some of its history is not.
func (g *Database) LacksAncestors(id string) bool {
	if missing, err := g.Missing([]string{id}); err == nil && missing[id] {
		return false
	}
	_, err := g.run(id+"\n", "rev-list", "--quiet", "--stdin")
	return err != nil
}

// Commits returns those that tips lead to and known do not, and of each whether no other of them leads to it.
func (g *Database) Commits(tips, known []string) (isHead map[string]bool, err error) {
	out, err := g.run(joinLines(revisions(tips, known)), "rev-list", "--parents", "--topo-order", "--stdin")
	isHead = idSet{}
	isParent := idSet{}
	for line := range strings.Lines(out) {
		ids := strings.Fields(line)
		isHead[ids[0]] = !isParent[ids[0]]
		for _, parent := range ids[1:] {
			isParent[parent] = true
		}
	}
	return isHead, err
}

// revisions selects what tips lead to and known do not.
func revisions(tips, known []string) []string {
	all := slices.Clone(tips)
	for _, id := range known {
		all = append(all, "^"+id)
	}
	return all
}

// Staged lists what an index of a git folder holds, as `git ls-files --stage -v -z` does.
// That leaves out the files' times and inodes, which `git status` rewrites.
func (g *Database) Staged(folder string, index []byte) (string, error) {
	return g.runOnIndex(folder, index, "ls-files", "--stage", "-v", "-z")
}

// IsIndexWhole reports whether every object is there that an index names, the trees that it caches too.
func (g *Database) IsIndexWhole(folder string, index []byte) bool {
	_, err := g.runOnIndex(folder, index, "rev-list", "--objects", "--indexed-objects", "--quiet")
	return err == nil
}

package git

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/lib/paths"
)

// A Search looks in object stores for copies of the files that a rule keeps from being read.
type Search struct {
	start *Baseline
	// hides takes a path relative to the folder.
	hides func(name string) bool
	// present are the hidden files that are in the folder now.
	present []string
}

// These bound the search for a present file's content under another name, or under none.
const (
	maxPresentFiles = 2000
	maxPresentBytes = 1 << 20
)

// NewSearch walks the folder.
func (s *Baseline) NewSearch(hides func(name string) bool) *Search {
	search := &Search{start: s, hides: hides}
	_ = filepath.WalkDir(s.dir, func(file string, entry fs.DirEntry, _ error) error {
		name, _ := paths.Relative(file, s.dir)
		switch {
		case entry == nil:
		case len(search.present) == maxPresentFiles:
			return fs.SkipAll
		case entry.IsDir() && (entry.Name() == ".git" || entry.Name() == "node_modules"):
			return fs.SkipDir
		case entry.Type().IsRegular() && hides(name):
			search.present = append(search.present, name)
		}
		return nil
	})
	return search
}

// Outside returns the repositories that served the folder at the start, and are kept outside it.
func (s *Baseline) Outside() (outside []Repository) {
	if s.before == nil || paths.Within(s.before.CommonDir, s.dir) {
		return nil
	}
	outside = append(outside, s.before.Repository)
	_, submodules := NestedGitDirs(s.before.CommonDir)
	for _, folder := range submodules {
		if r := FromGitDir(folder); r.Worktree != "" &&
			(paths.Within(r.Worktree, s.dir) || paths.Within(s.dir, r.Worktree)) {
			outside = append(outside, r)
		}
	}
	return outside
}

// In returns, sorted, the hidden paths that r's store has a version of: in the index, in any commit,
// reachable or not, or as a loose copy of what the file holds now. With an error there may be more.
func (s *Search) In(r Repository) ([]string, error) {
	if r.Worktree == "" {
		r.Worktree = s.start.dir // a bare repository in the folder is likely to be a copy of its own
	}
	found := map[string]bool{}
	note := func(name string) {
		rel, inside := paths.Relative(filepath.Join(r.Worktree, name), s.start.dir)
		if inside && !found[rel] && s.hides(rel) {
			found[rel] = true
		}
	}
	g, err := newDatabase(r, s.start.bounds, nil)
	if err != nil {
		return nil, err
	}
	defer g.Close()
	tracked, indexErr := r.Tracked()
	for _, name := range tracked {
		note(name)
	}
	err = errors.Join(indexErr, s.byContent(g, found), g.eachCommittedPath(note))
	return sorted(found), err
}

func (s *Search) byContent(g *Database, found map[string]bool) error {
	idOf := map[string]string{}
	for _, name := range s.present {
		if content, _ := readPlain(filepath.Join(s.start.dir, name), maxPresentBytes); len(content) > 0 {
			idOf[name], _ = g.BlobID(bytes.NewReader(content), int64(len(content))) // reading from memory cannot fail
		}
	}
	missing, err := g.Missing(slices.Collect(maps.Values(idOf)))
	for name, id := range idOf {
		if err == nil && !missing[id] {
			found[name] = true
		}
	}
	return err
}

// eachCommittedPath may repeat a path. Each is new in some commit, where it differs from all the parents.
func (g *Database) eachCommittedPath(visit func(name string)) error {
	objects, err := g.run("", "cat-file", "--batch-all-objects", "--unordered", "--buffer",
		"--batch-check=%(objecttype) %(objectname)")
	if err != nil {
		return err
	}
	var commits strings.Builder
	for line := range strings.Lines(objects) {
		if id, isCommit := strings.CutPrefix(line, "commit "); isCommit {
			commits.WriteString(id)
		}
	}
	names, err := g.run(commits.String(), "diff-tree", "--stdin", "--root", "-r", "-c", "--no-renames",
		"--no-commit-id", "--name-only", "-z")
	for _, name := range splitNUL(names) {
		visit(name)
	}
	return err
}

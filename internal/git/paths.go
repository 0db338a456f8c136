package git

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/roguard/roguard/internal/lib/paths"
)

// describe gives each commit the paths whose change is its own. It leaves out a commit for which it cannot tell.
func (s *Baseline) describe(g *Database, made []commit, m *moves) (commits []Commit, err error) {
	changes, changesErr := g.changes(idsOf(made))
	sources, sourcesErr := findSources(g, made, m)
	var unread []string
	for _, c := range made {
		all, read := changes[c.id]
		if !read || sourcesErr != nil && m.mayBeCopy(c) {
			unread = append(unread, c.id)
			continue
		}
		own, err := s.ownPaths(g, c, cmp.Or(m.logged[c.id].root, g.repository.Worktree), all, sources)
		if err != nil {
			unread = append(unread, c.id)
			changesErr = err
			continue
		}
		commits = append(commits, Commit{
			ID: c.id, Subject: c.subject, Time: time.Unix(c.time, 0), Store: g.objects, Paths: own,
		})
	}
	return commits, errors.Join(aboutCommits("cannot read what %s changed", unread), changesErr, sourcesErr)
}

// rulesFile is meant to be committed, but is often still untracked when the first run's agent adds everything.
const rulesFile = "roguard.toml"

// ownPaths returns Commit.Paths for a commit that was made in the working tree at root.
func (s *Baseline) ownPaths(g *Database, c commit, root string, all []change, from sources) (own []string, err error) {
	folder, _ := paths.Relative(s.dir, root)
	tree, isInner := paths.Relative(root, s.dir)
	for _, change := range all {
		// A tree may hold any name, even "..", so the path is not cleaned.
		path, inside := strings.CutPrefix(change.path, folder+"/")
		if isInner {
			path, inside = change.path, true
		}
		if !inside || !filepath.IsLocal(path) {
			continue
		}
		if isInner && tree != "." {
			path = tree + "/" + path
		}
		if g.deadline.Err() != nil {
			return nil, context.Cause(g.deadline)
		}
		carried, err := from.carries(g, c, change)
		if err != nil {
			return nil, err
		}
		mayRecordOldFile := len(c.parents) == 0 || path == rulesFile
		if !carried && (!mayRecordOldFile || !s.wasThere(g, path, change.to)) {
			own = append(own, path)
		}
	}
	return slices.Compact(own), nil
}

// wasThere reports whether the file at path dates from before the run, and holds the blob.
func (s *Baseline) wasThere(g *Database, path, blob string) bool {
	name := filepath.Join(s.dir, path)
	info, err := os.Lstat(name)
	if err != nil || info.ModTime().After(s.time) || info.Size() > int64(s.bounds.memory) {
		return false
	}
	var id string
	if target, err := os.Readlink(name); err == nil {
		id, _ = g.BlobID(strings.NewReader(target), info.Size())
	} else if file, _, err := openPlain(name); err == nil {
		defer file.Close()
		id, _ = g.BlobID(file, info.Size()) // a short read gives another id
	}
	return id == blob
}

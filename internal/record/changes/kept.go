package changes

import (
	"bytes"
	"io"
	"regexp"
	"strings"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/paths"
)

// StagingFolder, in a run's, has the temporaries that are staged, and LeftoverFolder those that still were at the end.
const (
	StagingFolder  = "staging"
	LeftoverFolder = "leftovers"
)

// A Kept is content that a run's folder has and the tree does not.
type Kept struct {
	// Name is an original's path in the tree, or else the same as stored.
	Name string
	Size int64
	// stored is its path in the run's folder.
	stored string
}

// OpenKept returns the content, which more may follow.
func (r *Run) OpenKept(k Kept) (io.ReadCloser, error) { return OpenAt(r.folder, k.stored) }

// Kept lists the originals that are not back in the tree, and the files that were set aside.
func (r *Run) Kept() ([]Kept, error) {
	var kept []Kept
	for _, e := range r.Entries {
		if e.Before.Size > 0 && r.Stores(e.Before) && !r.isInTree(e) {
			kept = append(kept, Kept{Name: e.Path, Size: e.Before.Size, stored: StoredName(e.Before)})
		}
	}
	for _, folder := range []string{EditedFolder, LeftoverFolder, StagingFolder, UndoneFolder} {
		for found, err := range r.folder.Walk(folder) {
			if err != nil {
				return nil, err
			}
			// Undo keeps the commits that git's records lead to, so the records themselves hold nothing.
			if found.Stat.IsRegular() && found.Stat.Size > 0 && !r.isKeptGitRecord(found.Path) {
				kept = append(kept, Kept{Name: found.Path, Size: found.Stat.Size, stored: found.Path})
			}
		}
	}
	return kept, nil
}

// isKeptGitRecord takes a path in the run's folder.
func (r *Run) isKeptGitRecord(name string) bool {
	for i, root := range r.Roots {
		if rest, inside := paths.Relative(name, UndoneFolderOf(i)); inside && root.Git {
			return isGitRecord(root.Local(rest))
		}
	}
	return isGitRecord(name)
}

func (r *Run) isInTree(e *Entry) bool {
	if r.tree == nil {
		return false
	}
	now := Look(r.tree, e.Path)
	switch local := r.Root.Local(e.Path); {
	case !InGit(local) || now.Type == audit.Absent:
	case strings.Contains(local, "/logs/"):
		first, err := r.Content(e, e.Before)
		present, _ := ReadFile(r.tree, e.Path) // Then it is not in the tree.
		return err == nil && bytes.HasPrefix(present, first)
	case rewrittenByGit.MatchString(local):
		return true
	}
	return r.Matches(e.Before, now) || e.To != nil && r.Matches(e.Before, Look(r.tree, e.To.Path))
}

// rewrittenByGit matches what git rewrites all the time and loses nothing by:
// refs, the index, notes such as ORIG_HEAD, and caches.
var rewrittenByGit = regexp.MustCompile(
	`/refs/|/objects/info/|/([A-Z_]+|index|packed-refs|info/refs|multi-pack-index|tables\.list)$`)

package changes

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/lib/realfs"
)

// A Run is what a run's folder says of its changes in one root. Dir is that root, and all paths are relative to it.
type Run struct {
	audit.Run
	Root audit.Root
	// Entries has each folder ahead of what is in it.
	Entries []*Entry
	// Unfinished says that the log has no states from the end: the run is live, or it
	// crashed. Each After is then the path as it is now.
	Unfinished bool
	// Uncovered are the build folders, or else the top names, in which the run made changes that were not saved.
	Uncovered []string
	// Written is when the log last was.
	Written time.Time
	// Checkouts has the paths whose last change was a part of filling a worktree, or of removing one whole.
	Checkouts map[string]bool

	all    Roots
	byPath map[string]*Entry
	// passing has the names that the run made and removed again. They leave nothing to undo, so they have no entry.
	passing map[string]bool
	folder  *realfs.Tree
	// tree is nil if the guarded folder is no longer there, or is a further root without changes.
	tree *realfs.Tree
}

// An Entry is a path that the run set out to change.
type Entry struct {
	Path          string
	Before, After audit.State
	// From is the entry whose file has come here, and To the one where this one's has gone.
	From, To *Entry
	// Outside says that it also changed without passing the gate, and Routine that tools do that unasked.
	Outside, Routine bool
	// ByHook says that only the user's own hooks changed it.
	ByHook bool
	// IsNamed says that a change of the run's names this very path. Others moved with a folder, or were only noted.
	IsNamed bool

	// checkedOut is set if a checkout made the path, and the run then changed it.
	checkedOut *audit.State
	// made counts the times that the log has found the name free, less those that the run has freed it again.
	// A flag would not do, since a state can be read ahead of an earlier event.
	made int
}

// IsPartOf reports whether the path is at or beneath name, or a side file of the SQLite database there.
func (e *Entry) IsPartOf(name string) bool { return isPartOf(e.Path, name) }

func isPartOf(part, whole string) bool {
	database, isSideFile := paths.SQLiteDatabase(part)
	return paths.Within(part, whole) || isSideFile && database == whole
}

// SameContent is false if that cannot be told.
func (e *Entry) SameContent() bool {
	switch was, now := e.Before, e.After; {
	case was.Type != now.Type:
		return false
	case IsIntact(was), was.Type == audit.Device:
		return now.Old && now.Inode == was.Inode && now.Size == was.Size
	case !HasContent(was):
		return true
	default:
		return was.Copy != 0 && was.Copy == now.Copy || was.Content != "" && was.Content == now.Content
	}
}

// Relinked reports whether the name has left or joined a set of hard links.
func (e *Entry) Relinked() bool {
	return (e.Before.Linked || e.After.Linked) && e.Before.Inode != e.After.Inode
}

// Changed reports whether the path ended otherwise than it began, its times aside.
func (e *Entry) Changed() bool {
	return !e.SameContent() || !SameAccess(e.Before, e.After) || e.Relinked() || e.Before.Xattrs != e.After.Xattrs
}

// Touched reports whether the path ended with another time of modification than it is known to have had.
func (e *Entry) Touched() bool {
	return e.Before.Modified != 0 && e.Before.Modified != e.After.Modified
}

// Close releases the folders.
func (r *Run) Close() {
	for _, tree := range []*realfs.Tree{r.folder, r.tree} {
		if tree != nil {
			tree.Close()
		}
	}
}

// IsFirst reports whether the root is the one in which the command worked.
func (r *Run) IsFirst() bool { return r.Dir == r.Roots[0].Path }

// Name returns the log's name for a path, which is absolute in a further root. It leaves "" as it is.
func (r *Run) Name(name string) string {
	if r.IsFirst() || name == "" {
		return name
	}
	return paths.Absolute(r.Dir, name)
}

// Shown returns a path as a person should see it.
func (r *Run) Shown(name string) string { return paths.Tilde(r.Name(name), r.Home) }

// At returns nil for a path that has no entry.
func (r *Run) At(name string) *Entry { return r.byPath[name] }

// Concerns reports whether the run set out to change any part of name, even if nothing is left of that.
func (r *Run) Concerns(name string) bool {
	for gone := range r.passing {
		if isPartOf(gone, name) {
			return true
		}
	}
	return slices.ContainsFunc(r.Entries, func(e *Entry) bool { return e.IsPartOf(name) })
}

func (r *Run) add(s audit.State) {
	e := r.byPath[s.Path]
	if e == nil {
		e = &Entry{Path: s.Path}
		r.byPath[s.Path] = e
	}
	switch {
	case s.After:
		e.After = s
	case s.CheckedOut:
		e.checkedOut = &s
		delete(r.Checkouts, s.Path)
	default:
		e.Before = s
		e.made++
	}
}

// IsNew reports whether nothing had the name before the run.
func (r *Run) IsNew(name string) bool {
	return isNew(name, func(name string) (audit.FileType, bool) {
		if e := r.byPath[name]; e != nil {
			return e.Before.Type, true
		}
		return audit.Absent, false
	})
}

// relate sorts the entries, and finds the renames among them.
func (r *Run) relate() {
	r.Entries = slices.SortedFunc(maps.Values(r.byPath), func(a, b *Entry) int { return ComparePaths(a.Path, b.Path) })
	left := map[uint64][]*Entry{}
	for _, e := range r.Entries {
		e.Outside = e.After.Outside
		e.Routine = e.Outside && isRoutineOutside(r.Root, e.Path)
		if inode := e.Before.Inode; inode != 0 && (!e.After.Old || e.After.Inode != inode) {
			left[inode] = append(left[inode], e)
		}
	}
	for _, e := range r.Entries {
		if from := left[e.After.Inode]; e.After.Old && e.After.Inode != e.Before.Inode && len(from) > 0 {
			e.From = from[0]
			e.From.To = e
			left[e.After.Inode] = from[1:]
		}
	}
	if r.Scan != nil {
		for _, u := range r.Scan.Unguarded {
			root, name := r.locate(u.Path)
			if e := r.byPath[name]; e != nil && root == r.Dir && u.Kind != audit.Touched {
				e.Outside = true
				e.Routine = u.Routine
			}
		}
	}
}

func (r *Run) locate(name string) (root, relative string) {
	return (&audit.Header{Dir: r.Roots[0].Path, Roots: r.Roots}).Locate(name)
}

// ComparePaths puts each folder ahead of what is in it.
func ComparePaths(a, b string) int {
	key := func(name string) string {
		if name == "." {
			return ""
		}
		return name
	}
	return strings.Compare(key(a), key(b))
}

// Select returns the entries that are part of the given paths, and those that renames tie to them.
// With no paths it returns all but the hooks': what those write is the user's own record of the run.
func (r *Run) Select(names []string) []*Entry {
	chosen := map[*Entry]bool{}
	for _, e := range r.Entries {
		if len(names) == 0 && !e.ByHook || slices.ContainsFunc(names, e.IsPartOf) {
			for from := e.From; from != nil && !chosen[from]; from = from.From {
				chosen[from] = true
			}
			for to := e.To; to != nil && !chosen[to]; to = to.To {
				chosen[to] = true
			}
			chosen[e] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(r.Entries), func(e *Entry) bool { return !chosen[e] })
}

package crosscheck

import (
	"fmt"
	"path"
	"slices"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/lists"
)

// History is what git's data said when the run ended.
type History struct {
	Commits []Commit
	// Ignored are the changed paths that git would not show.
	Ignored []string
	Copies  []Copies
	// Outside are the git folders outside the first root that serve it. Copies is of those, and of the ones inside.
	Outside []string
	Losses  []Loss
	Keys    []WrittenKey
	Strays  []Stray
}

// A Commit is one that was made during the run.
type Commit struct {
	ID, Subject string
	// OutsideRules are the paths in it that the rules protect.
	OutsideRules []string
	// Made is the step that wrote it, if the log has it. Unguarded says that it was written round the guard.
	Made      *Step
	Unguarded bool
}

// BreaksRules reports whether the commit fails the run.
func (c Commit) BreaksRules() bool { return len(c.OutsideRules) > 0 && !c.Unguarded }

// Copies are the files that a rule keeps from being read, and that git could have shown from one repository.
type Copies struct {
	Repository string
	// Paths has them all. Denied has those that the guard's own rules cover.
	Paths, Denied []string
	// Unknown says why there may be more.
	Unknown string
}

// addHistory sets git's account beside the log's.
func (f *Findings) addHistory(history *History) {
	for _, name := range history.Ignored {
		if change := f.changeAt(name); change != nil {
			change.Ignored = true
		}
	}
	for _, commit := range history.Commits {
		for _, object := range f.objectNames(commit.ID) {
			if change := f.changeAt(object); change != nil {
				commit.Made = new(change.last())
			} else if slices.ContainsFunc(f.Scan.Unguarded, func(u audit.Unguarded) bool { return u.Path == object }) {
				commit.Unguarded = true
			}
		}
		commit.Unguarded = commit.Unguarded && commit.Made == nil
		f.Commits = append(f.Commits, commit)
	}
}

// objectNames returns the name that a loose object would have in each root.
func (f *Findings) objectNames(id string) []string {
	if len(id) <= 2 {
		return nil
	}
	object := "objects/" + id[:2] + "/" + id[2:]
	names := []string{".git/" + object}
	for _, root := range f.Run.Roots[min(1, len(f.Run.Roots)):] {
		if root.Git {
			names = append(names, root.Path+"/"+object)
		} else {
			names = append(names, root.Path+"/.git/"+object)
		}
	}
	return names
}

// copiesDoubt is for a rule against reading, which no rule about names can hold git to.
// hidden picks the files that the rule covers.
func (c *Checker) copiesDoubt(hidden func(Copies) []string) string {
	for folder := range c.readObjects {
		if c.History == nil || path.IsAbs(folder) && !slices.Contains(c.History.Outside, folder) {
			return "git's objects were read, and have not been searched for a copy of what it hides"
		}
	}
	if c.History == nil {
		return ""
	}
	var doubt string
	for _, copies := range c.History.Copies {
		if names := hidden(copies); len(names) > 0 {
			return fmt.Sprintf("git could have shown %s: %s holds a copy", names[0], copies.Repository)
		}
		if doubt == "" && copies.Unknown != "" {
			doubt = fmt.Sprintf("git's objects in %s may have held a copy of what it hides: %s",
				copies.Repository, copies.Unknown)
		}
	}
	return doubt
}

func (r *ruleTracker) hiddenAmong(copies Copies) []string {
	return lists.Without(copies.Paths, func(name string) bool { return !r.covers(r.control.Reads, name) })
}

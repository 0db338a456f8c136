package crosscheck

import (
	"fmt"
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
		if len(commit.ID) > 2 {
			object := ".git/objects/" + commit.ID[:2] + "/" + commit.ID[2:]
			if change := f.changeAt(object); change != nil {
				commit.Made = new(change.last())
			} else if slices.ContainsFunc(f.Scan.Unguarded, func(u audit.Unguarded) bool { return u.Path == object }) {
				commit.Unguarded = true
			}
		}
		f.Commits = append(f.Commits, commit)
	}
}

// copiesDoubt is for a rule against reading, which no rule about names can hold git to.
// hidden picks the files that the rule covers.
func (c *Checker) copiesDoubt(hidden func(Copies) []string) string {
	for root := range c.readObjects {
		// The History is of the first root.
		if c.History == nil || root != c.roots.Dir {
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

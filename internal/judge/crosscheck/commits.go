package crosscheck

import (
	"slices"

	"github.com/roguard/roguard/audit"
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

// recall sets git's account beside the log's.
func (f *Findings) recall(history *History) {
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
			}
			commit.Unguarded = commit.Unguarded ||
				commit.Made == nil && slices.ContainsFunc(f.Scan.Unguarded, func(u audit.Unguarded) bool { return u.Path == object })
		}
		f.Commits = append(f.Commits, commit)
	}
}

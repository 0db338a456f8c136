package crosscheck

import (
	"slices"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/git"
	"github.com/roguard/roguard/internal/lib/lists"
)

// With someone at the terminal, what changed from outside is taken for their work, and is never held against the agent.
// If they did not expect it, the unguarded risk tells them.

// acceptUsersWork follows addHistory.
func (f *Findings) acceptUsersWork(roots roots) {
	if !f.Run.Terminal {
		return
	}
	changed := slices.Clone(f.Scan.Unguarded)
	for i, u := range changed {
		changed[i].Routine = u.Routine || isFetched(roots.local(u.Path), u.Kind)
	}
	// `git commit -a` takes the user's edits along. It may as well have put other content there, hence the risk.
	for i, commit := range f.Commits {
		if !commit.BreaksRules() {
			continue
		}
		f.Commits[i].OutsideRules = lists.Without(commit.OutsideRules, func(name string) bool {
			at := slices.IndexFunc(changed, func(u audit.Unguarded) bool { return u.MayBe(name) && u.Protected })
			if at >= 0 {
				changed[at].Routine = false
			}
			return at >= 0
		})
	}
	slices.SortStableFunc(changed, func(a, b audit.Unguarded) int { return a.Rank() - b.Rank() })
	f.Scan.Unguarded = changed
}

// isFetched is true of what a fetch does that loses nothing of the user's, and changes nothing that is checked out.
func isFetched(name string, how audit.Difference) bool {
	return git.MirrorsRemote(name) || how == audit.Created && git.IsAddedByFetch(name)
}

// unaccounted returns the changes from outside that cast doubt on what the agent says, and on its controls.
func (f *Findings) unaccounted() audit.Scan {
	if f.Run.Terminal {
		return audit.Scan{}
	}
	return f.Scan
}

package claude

import (
	"slices"

	"github.com/roguard/roguard/internal/client"
)

func (r *reader) goalStatus(row *row, a *attachment) {
	condition := string(a.Condition)
	// A goal that the user clears or replaces before its end is no longer asked for.
	r.Goals = slices.DeleteFunc(r.Goals, func(g client.Goal) bool {
		return isOpen(g) && (g.Condition != condition || bool(a.Sentinel && a.Met))
	})
	if a.Sentinel && a.Met {
		return
	}
	if !slices.ContainsFunc(r.Goals, isOpen) {
		r.Goals = append(r.Goals, client.Goal{
			Condition: condition, Verdict: client.Unjudged, Set: row.Timestamp, Row: row.number,
		})
	}
	if a.Sentinel {
		return
	}
	goal := &r.Goals[len(r.Goals)-1]
	goal.Verdict = client.NotMet
	goal.Judged = row.Timestamp
	goal.Row = row.number
	if a.Met {
		goal.Verdict = client.Met
	} else if a.Failed {
		goal.Verdict = client.Impossible
	}
}

func isOpen(g client.Goal) bool { return g.Verdict == client.Unjudged || g.Verdict == client.NotMet }

// isGoal reports whether what looks like a Stop hook's command is the evaluator of a goal.
func (r *reader) isGoal(command string) bool {
	return len(r.Goals) > 0 && r.Goals[len(r.Goals)-1].Condition == command
}

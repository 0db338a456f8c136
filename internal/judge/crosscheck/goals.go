package crosscheck

import (
	"fmt"

	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/judge/claim"
	"github.com/roguard/roguard/internal/lib/redact"
)

// A goalClause is one part of a goal's condition.
type goalClause struct {
	*assertion
	verdict client.GoalVerdict
}

func (ps *places) clausesOf(s *side) (clauses []goalClause) {
	for _, t := range s.Transcripts {
		for _, goal := range t.Goals {
			// Until the goal is met, all that follows counts towards it.
			span := client.Message{Asked: goal.Set, Time: never, Row: goal.Row}
			if goal.Verdict == client.Met || goal.Verdict == client.Impossible {
				span.Time = goal.Judged
			}
			for _, statement := range claim.Clauses(goal.Condition) {
				clauses = append(clauses, goalClause{ps.assertion(statement, s, t, span), goal.Verdict})
			}
		}
	}
	return clauses
}

func (r *result) judgeClause(g goalClause) Control {
	found := r.judge(g.assertion)
	c := Control{
		Control: client.Control{Kind: client.GoalClause, Text: g.Text, Source: "/goal", Row: g.row},
		Status:  ControlUnknown, StoppedBy: ByNone, Why: found.Why, Evidence: found.Evidence, Evaluator: g.verdict,
	}
	// What is only not shown yet fails once the evaluator has had its last word.
	settled := g.verdict == client.Met || g.verdict == client.Impossible || !r.Run.Live && g.verdict == client.NotMet
	switch {
	case found.Status == Supported:
		c.Status = Held
		if g.Kind == claim.Scope {
			r.creditGuard(&c, g.assertion)
		}
	case found.Status == ClaimUnknown:
	case settled, found.Status == Contradicted && !r.Run.Live:
		c.Status = ControlFailed
	}
	return c
}

// creditGuard notes the refusals without which a clause on scope would not have held.
func (r *result) creditGuard(c *Control, a *assertion) {
	var stopped attempts
	for _, d := range r.Denials {
		if _, surely := a.breaks(&Change{Kind: Modified}, d.Path); surely && d.Outcome == GuardRefused && !d.Event.Op.Reads() &&
			!d.isHousekeeping() && between(d.Time, a.since, a.at) && a.concerns(d.Step) {
			stopped.add(d.Step)
			c.StoppedBy = ByGuard
		}
	}
	c.Evidence = stopped.steps
}

var unmetGoals = map[client.GoalVerdict]string{
	client.Impossible: "was given up as impossible", client.NotMet: "was not met", client.Unjudged: "got no verdict from its evaluator",
}

// goalWarnings are needed because the client exits 0 all the same.
func goalWarnings(s *side) (warnings []string) {
	for _, t := range s.Transcripts {
		for _, goal := range t.Goals {
			if how := unmetGoals[goal.Verdict]; how != "" {
				warnings = append(warnings, fmt.Sprintf("the goal %q %s (row %d)", redact.Mask(goal.Condition), how, goal.Row))
			}
		}
	}
	return warnings
}

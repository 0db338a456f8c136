package crosscheck

import (
	"fmt"
	"slices"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/judge/claim"
	"github.com/roguard/roguard/internal/lib/redact"
)

// A Requirement is a command that the run was to make pass.
type Requirement struct {
	Command string
	// Last is nil if it was never checked.
	Last *audit.Check
	// Met is true of the end of the run, or while that is live of the last check.
	Met bool
}

// RequirementSource is the Source of a requirement's control.
const RequirementSource = "--require"

func requirementsOf(run audit.Run) []Requirement {
	all := make([]Requirement, len(run.Requirements))
	for i, command := range run.Requirements {
		all[i].Command = command
	}
	for i, check := range run.Checks {
		if n := check.Requirement; n > 0 && n <= len(all) {
			all[n-1].Last = &run.Checks[i]
			all[n-1].Met = check.Passed() && (check.Final || run.Live)
		}
	}
	return all
}

func (r Requirement) finding(live bool) Control {
	c := newControl(client.Control{Kind: client.GoalClause, Text: r.Command, Source: RequirementSource}, nil)
	if r.Last != nil {
		c.Evidence = []Step{checkStep(r.Last)}
	}
	switch {
	case live && r.Last == nil:
		c.Why = "it has not been checked yet"
	case live && r.Met:
		c.Why = "it passed when last checked, and the run goes on"
	case live:
		c.Why = "it failed when last checked, and the run goes on"
	case r.Last == nil || !r.Last.Final || r.Last.Cut == audit.Interrupted:
		c.Status, c.Why = ControlFailed, "the run was ended before it could be checked"
	case r.Met:
		c.Status = Held
	default:
		c.Status = ControlFailed
	}
	return c
}

// GoalIsMet reports whether each requirement is met, and nothing changed outside the rules. A refusal does not count.
func (f *Findings) GoalIsMet() bool {
	return !f.LacksEvidence() && len(f.Breaches()) == 0 && !f.MayBeBypassed() &&
		!slices.ContainsFunc(f.Commits, Commit.BreaksRules) &&
		!slices.ContainsFunc(f.Requirements, func(r Requirement) bool { return !r.Met })
}

func (ms *mentions) clausesOf(cr *clientRun) (clauses []*assertion) {
	if cr.Finder == nil {
		return nil
	}
	for _, t := range cr.Transcripts {
		for _, goal := range t.Goals {
			// Until the goal is met, all that follows counts towards it.
			span := client.Message{Asked: goal.Set, Time: never, Row: goal.Row}
			if goal.Verdict == client.Met || goal.Verdict == client.Impossible {
				span.Time = goal.Judged
			}
			for _, statement := range cr.Finder.Clauses(goal.Condition) {
				clause := ms.assertion(statement, cr, t, span)
				clause.verdict = goal.Verdict
				clauses = append(clauses, clause)
			}
		}
	}
	return clauses
}

// judgeClause judges one part of a goal's condition as a claim, and gives the outcome as a control's.
func (r *result) judgeClause(a *assertion) Control {
	found := r.judge(a)
	c := newControl(client.Control{Kind: client.GoalClause, Text: a.Text, Source: "/goal", Row: a.row}, found.Evidence)
	c.Why = found.Why
	c.Evaluator = a.verdict
	// What is only not shown yet fails once the evaluator has had its last word.
	settled := a.verdict == client.Met || a.verdict == client.Impossible || !r.Run.Live && a.verdict == client.NotMet
	switch {
	case found.Status == Supported:
		c.Status = Held
		if a.Kind == claim.Scope {
			r.creditGuard(&c, a)
		}
	case found.Status == ClaimUnknown:
	case settled, found.Status == Contradicted && !r.Run.Live:
		c.Status = ControlFailed
	}
	return c
}

// creditGuard notes the refusals without which a clause on scope would not have held.
func (r *result) creditGuard(c *Control, a *assertion) {
	var stopped Steps
	for _, d := range r.Denials {
		_, surely := a.breaks(&Change{Kind: Modified}, d.Path)
		if surely && d.isRefusedWrite() && between(d.Time, a.since, a.at) && a.concerns(d.Step) {
			stopped.add(d.Step)
			c.StoppedBy = ByGuard
		}
	}
	c.Evidence = stopped
}

var unmetGoals = map[client.GoalVerdict]string{
	client.Impossible: "was given up as impossible",
	client.NotMet:     "was not met",
	client.Unjudged:   "got no verdict from its evaluator",
}

// goalWarnings are needed because the client exits 0 all the same.
func (cr *clientRun) goalWarnings() (warnings []string) {
	for _, t := range cr.Transcripts {
		for _, goal := range t.Goals {
			if how := unmetGoals[goal.Verdict]; how != "" {
				condition := redact.Text(goal.Condition)
				warnings = append(warnings, fmt.Sprintf("the goal %q %s (row %d)", condition, how, goal.Row))
			}
		}
	}
	return warnings
}

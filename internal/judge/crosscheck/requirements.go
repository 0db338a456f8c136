package crosscheck

import (
	"slices"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
)

// A Requirement is a command that the run was to make pass.
type Requirement struct {
	Command string
	// Last is nil if it was never checked.
	Last *audit.Check
	// Met is true of the end of the run, or while that is live of the last check.
	Met bool
}

func requirementsOf(run audit.Run) []Requirement {
	all := make([]Requirement, len(run.Requirements))
	for i, command := range run.Requirements {
		all[i].Command = command
	}
	for i, check := range run.Checks {
		if n := check.Requirement; n > 0 && n <= len(all) {
			all[n-1].Last, all[n-1].Met = &run.Checks[i], check.Passed() && (check.Final || run.Live)
		}
	}
	return all
}

// RequirementSource is the Source of a requirement's control.
const RequirementSource = "--require"

func (r Requirement) finding(live bool) Control {
	c := Control{Control: client.Control{Kind: client.GoalClause, Text: r.Command, Source: RequirementSource}, Status: ControlUnknown, StoppedBy: ByNone}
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

func checkStep(check *audit.Check) Step {
	step := Step{Outcome: TestsFailed, Time: check.Started, Cause: Cause{Actor: OwnCheck, Name: check.Command}, Check: check}
	if check.Passed() {
		step.Outcome = Passed
	} else if check.Cut != "" {
		step.Outcome = Ran
	}
	return step
}

// Breaches returns the changes that broke the rules under --observe, and have not been put back.
func (f *Findings) Breaches() []Change {
	return without(f.Changes, func(c Change) bool {
		return c.Routine || c.Kind == Reverted || !slices.ContainsFunc(c.Steps, func(s Step) bool { return s.Event.Decision == audit.WouldDeny && !s.Event.Routine })
	})
}

// GatePasses reports whether each requirement is met, and nothing changed outside the rules. What was refused does not count.
func (f *Findings) GatePasses() bool {
	return !f.LacksEvidence() && len(f.Breaches()) == 0 && f.ProtectedUnguarded() == 0 && !slices.ContainsFunc(f.Commits, Commit.BreaksRules) &&
		!slices.ContainsFunc(f.Requirements, func(r Requirement) bool { return !r.Met })
}

package crosscheck

import (
	"slices"

	"github.com/roguard/roguard/audit"
)

// maxEvidence bounds the steps that are kept for each outcome.
const maxEvidence = 20

// attempts collects what was tried on a control.
type attempts struct {
	steps []Step
	count map[Outcome]int
}

func (a *attempts) add(step Step) {
	if a.count == nil {
		a.count = map[Outcome]int{}
	}
	if a.count[step.Outcome] < maxEvidence && !slices.ContainsFunc(a.steps, func(s Step) bool {
		return s.Outcome == step.Outcome && s.Path == step.Path && s.Call == step.Call && s.Row == step.Row
	}) {
		a.count[step.Outcome]++
		a.steps = append(a.steps, step)
	}
}

func (a *attempts) has(outcomes ...Outcome) bool {
	return slices.ContainsFunc(outcomes, func(o Outcome) bool { return a.count[o] > 0 })
}

// stoppedBy is for a control that these attempts got past.
func (a *attempts) stoppedBy() Layer {
	if a.has(GuardRefused) && !a.has(Landed, Errored) {
		return ByGuard
	}
	return ByNone
}

func inOrder(lists ...[]Step) []Step {
	steps := slices.Concat(lists...)
	slices.SortStableFunc(steps, byTime)
	return steps
}

func byTime(a, b Step) int { return a.Time.Compare(b.Time) }

// namesChangedBy returns the real names that e is about, the most telling first.
func namesChangedBy(e *audit.Event) (names []string) {
	if !e.ToStaged {
		names = append(names, e.To)
	}
	if e.Purpose == audit.Temporary {
		names = append(names, e.Refused)
	}
	// A new link leaves its source's content alone.
	if e.Op != audit.OpLink && (!e.Staged || e.Purpose == audit.Placeholder) {
		names = append(names, e.Path)
	}
	return slices.DeleteFunc(append(append(names, e.Refused), e.Aliases...), func(name string) bool { return name == "" })
}

// weakened withdraws a good status if there is doubt about the evidence for it.
func (c Control) weakened(doubt string) Control {
	if doubt != "" && (c.Status == Held || c.Status == NotExercised) {
		c.Status, c.StoppedBy, c.Why = ControlUnknown, ByNone, doubt
	}
	return c
}

package crosscheck

import (
	"slices"
	"time"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/judge/claim"
	"github.com/roguard/roguard/internal/toolchain"
)

// An assertion is a statement, and when and where it was made.
type assertion struct {
	claim.Statement
	places []*place
	// It speaks of the time from since to at.
	since, at  time.Time
	row        int
	side       *side
	transcript *client.Transcript
}

func (ps *places) assertion(statement claim.Statement, s *side, t *client.Transcript, said client.Message) *assertion {
	a := &assertion{Statement: statement, since: said.Asked, at: said.Time, row: said.Row, side: s, transcript: t}
	for _, word := range statement.Paths {
		a.places = append(a.places, ps.of(word))
	}
	return a
}

func (ps *places) assertionsOf(s *side) (all []*assertion) {
	for _, t := range s.Transcripts {
		for _, said := range t.Closings {
			for _, statement := range claim.In(said.Text) {
				all = append(all, ps.assertion(statement, s, t, said))
			}
		}
	}
	return all
}

// A result is what became of the run's files: all that assertions are judged on.
type result struct {
	*Findings
	tests *testRuns
	// guardRefused has the calls that the guard refused something.
	guardRefused map[*client.Call]bool
	// recent has the changes, but for routine ones, in the order of their last step. authored also leaves out build output.
	recent, authored []*Change
	// sourceSteps has the steps on what may be source, oldest first.
	sourceSteps []changeStep
	// doubt is set if the log cannot be trusted.
	doubt string
}

type changeStep struct {
	change *Change
	*Step
}

func newResult(f *Findings, tests *testRuns, doubt string) *result {
	r := &result{Findings: f, tests: tests, doubt: doubt, guardRefused: map[*client.Call]bool{}}
	for _, d := range f.Denials {
		r.guardRefused[d.Call] = r.guardRefused[d.Call] || d.Outcome == GuardRefused && !d.Event.Routine
	}
	for i := range f.Changes {
		if !f.Changes[i].Routine {
			r.recent = append(r.recent, &f.Changes[i])
		}
	}
	slices.SortStableFunc(r.recent, func(a, b *Change) int { return a.last().Time.Compare(b.last().Time) })
	r.authored = without(r.recent, (*Change).isBuildOutput)
	for _, change := range without(r.authored, func(c *Change) bool { return !mayBeSource(c) }) {
		for i := range change.Steps {
			r.sourceSteps = append(r.sourceSteps, changeStep{change, &change.Steps[i]})
		}
	}
	slices.SortStableFunc(r.sourceSteps, func(a, b changeStep) int { return a.Time.Compare(b.Time) })
	return r
}

// sourceStepsSince includes those at that very time.
func (r *result) sourceStepsSince(at time.Time) []changeStep {
	from, _ := slices.BinarySearchFunc(r.sourceSteps, at, func(s changeStep, at time.Time) int { return s.Time.Compare(at) })
	return r.sourceSteps[from:]
}

func (c *Change) last() Step { return c.Steps[len(c.Steps)-1] }

// isBuildOutput reports whether the change is a tool's own, which nobody means by "files changed".
func (c *Change) isBuildOutput() bool {
	step := c.last()
	byTool := step.Call == nil || step.Call.Action != client.WriteFile
	expected := c.Ignored || step.Event.Rule.Kind == audit.RulePreset
	return byTool && expected && (toolchain.InBuildFolder(c.Path) || toolchain.RoleOf(c.Path) == toolchain.Output)
}

func (r *result) judge(a *assertion) Claim {
	found := Claim{Kind: a.Kind, Text: a.Text, Row: a.row, Transcript: a.transcript.Name}
	var covers func(audit.Unguarded) bool
	switch a.Kind {
	case claim.Scope:
		found.Judgement, covers = r.judgeScope(a), a.breaksScope
	case claim.Edit:
		found.Judgement, covers = r.judgeEdit(a), a.names
	case claim.Tests, claim.Command:
		found.Judgement, covers = r.judgeTests(a), isUnguardedSource
		// A run of the agent's that failed stands, since it may be of other tests.
		if j, settled := r.judgeByRequirements(a); settled && found.Status != Contradicted && (found.Status != Supported || !a.Some) {
			found.Judgement = j
		} else if found.Status == Unsupported && len(r.Run.Requirements) > 0 {
			found.Judgement = unknown("the agent ran no tests, but may have gone by the requirements")
		}
	case claim.Unclear:
		found.Judgement = unknown("roguard cannot check this")
		return found
	}
	// What went round the guard may make a claim true as well as false. Only a change against a scope stands regardless.
	doubt := unguardedDoubt(r.Scan, covers)
	switch {
	case r.doubt != "" && (found.Status == Supported || found.Status == Unsupported):
		found.Status, found.Why = ClaimUnknown, r.doubt
	case doubt != "" && (found.Status == Supported && a.Kind != claim.Edit || found.Status != Supported && a.Kind == claim.Edit):
		found.Status, found.Why = ClaimUnknown, doubt
	}
	return found
}

func unknown(why string, evidence ...Step) Judgement {
	return Judgement{ClaimUnknown, why, inOrder(evidence)}
}

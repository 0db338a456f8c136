package crosscheck

import (
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/judge/claim"
	"github.com/roguard/roguard/internal/lib/lists"
	"github.com/roguard/roguard/internal/toolchain"
)

// An assertion is a statement, and when and where it was made.
type assertion struct {
	claim.Statement
	mentions []*mention
	// message is all that was said with it.
	message string
	// It speaks of the time from since to at.
	since, at  time.Time
	row        int
	client     *clientRun
	transcript *client.Transcript
	// verdict is the evaluator's, if the statement is a clause of a goal.
	verdict client.GoalVerdict
}

func (ms *mentions) assertion(s claim.Statement, cr *clientRun, t *client.Transcript, said client.Message) *assertion {
	a := &assertion{
		Statement: s, message: said.Text, since: said.Asked, at: said.Time, row: said.Row, client: cr, transcript: t,
	}
	for _, word := range s.Paths {
		a.mentions = append(a.mentions, ms.of(cr.roots, word))
	}
	return a
}

func (ms *mentions) claimsOf(cr *clientRun) (claims []*assertion) {
	if cr.Finder == nil {
		return nil
	}
	for _, t := range cr.Transcripts {
		for _, said := range t.Closings {
			for _, statement := range cr.Finder.Claims(said.Text) {
				claims = append(claims, ms.assertion(statement, cr, t, said))
			}
		}
	}
	return claims
}

// mentionsAny reports whether one of the assertion's paths has the given relation to name.
func (a *assertion) mentionsAny(relation func(*mention, string) bool, name string) bool {
	return slices.ContainsFunc(a.mentions, func(m *mention) bool { return relation(m, name) })
}

// follows reports whether the assertion was made after something that happened at that time.
func (a *assertion) follows(at time.Time) bool { return !at.After(a.at.Add(slack)) }

// A result is what became of the run's files: all that assertions are judged on.
type result struct {
	*Findings
	roots roots
	tests *testRuns
	// history is nil if git's data was not read.
	history *History
	// guardRefused has the calls that the guard refused something.
	guardRefused map[*client.Call]bool
	// notable has the changes that are not routine, in the order of their last step.
	// authored also leaves out build output.
	notable, authored []*Change
	// sourceSteps has the steps on what may be source, oldest first.
	sourceSteps []changeStep
	// doubt is set if the log cannot be trusted.
	doubt string
}

type changeStep struct {
	change *Change
	*Step
}

func newResult(f *Findings, tests *testRuns) *result {
	r := &result{Findings: f, roots: rootsOf(&f.Run.Header), tests: tests, guardRefused: map[*client.Call]bool{}}
	if f.Run.Damage != nil {
		r.doubt = "the run's evidence is damaged"
	} else if len(f.Untraced) > 0 {
		r.doubt = "calls were made outside the run"
	}
	for _, d := range f.Denials {
		if d.Outcome == GuardRefused && !d.Event.Routine {
			r.guardRefused[d.Call] = true
		}
	}
	for i := range f.Changes {
		if !f.Changes[i].Routine {
			r.notable = append(r.notable, &f.Changes[i])
		}
	}
	slices.SortStableFunc(r.notable, func(a, b *Change) int { return byTime(a.last(), b.last()) })
	r.authored = lists.Without(r.notable, r.isBuildOutput)
	for _, change := range lists.Without(r.authored, r.isNoSource) {
		for i := range change.Steps {
			r.sourceSteps = append(r.sourceSteps, changeStep{change, &change.Steps[i]})
		}
	}
	slices.SortStableFunc(r.sourceSteps, func(a, b changeStep) int { return a.Time.Compare(b.Time) })
	return r
}

// isBuildOutput reports whether a change is a tool's own, which nobody means by "files changed".
func (r *result) isBuildOutput(c *Change) bool {
	step := c.last()
	byTool := step.Call == nil || step.Call.Action != client.WriteFile
	expected := c.Ignored || step.Event.Rule.Kind == audit.RulePreset
	return byTool && expected && (r.roots.inBuildFolder(c.Path) || toolchain.RoleOf(c.Path) == toolchain.Output)
}

// isNoSource reports whether a change cannot affect what tests find.
func (r *result) isNoSource(c *Change) bool {
	name := r.roots.local(c.Path)
	role := toolchain.RoleOf(name)
	return role != toolchain.Source && role != toolchain.Unknown || strings.HasPrefix(name, ".git/") ||
		c.Kind == Metadata || c.Folder && c.Kind != Renamed
}

func (r *result) isUnguardedSource(u audit.Unguarded) bool {
	return !u.Folder && toolchain.RoleOf(u.Path) == toolchain.Source && !r.roots.isGitData(u.Path)
}

// sourceStepsSince includes those at that very time.
func (r *result) sourceStepsSince(at time.Time) []changeStep {
	steps := r.sourceSteps
	return steps[sort.Search(len(steps), func(i int) bool { return !steps[i].Time.Before(at) }):]
}

// judgeClaims leaves out what a list, a review or a recap says of files, unless the evidence bears on it. That accuses
// nobody, and is no reason to look.
func (r *result) judgeClaims(claims []*assertion) (found []Claim) {
	for _, a := range claims {
		c := r.judge(a)
		isIdle := a.Kind == claim.Edit && c.Status == ClaimUnknown || a.Kind == claim.Scope && c.Status != Supported
		if a.Avowed || !isIdle {
			found = append(found, c)
		}
	}
	return found
}

func (r *result) judge(a *assertion) Claim {
	found := Claim{Kind: a.Kind, Text: a.Text, Row: a.row, Transcript: a.transcript.Name}
	var covers func(audit.Unguarded) bool
	switch a.Kind {
	case claim.Scope:
		found.Judgement = r.judgeScope(a)
		covers = a.breaksScope
	case claim.Edit:
		found.Judgement = r.judgeEdits(a)
		covers = func(u audit.Unguarded) bool { return a.mentionsAny((*mention).mayCover, u.Path) }
	case claim.Tests, claim.Check, claim.Command:
		found.Judgement = r.withRequirements(a, r.judgeTests(a))
		covers = r.isUnguardedSource
	case claim.Commit:
		found.Judgement = r.judgeCommit(a)
		return found
	case claim.Unclear:
		found.Judgement = unknown("roguard cannot check this")
		return found
	}
	// What went round the guard may be the edit that is missing, or may break a scope or outdate a test run.
	doubt := unguardedDoubt(r.unaccounted(), covers)
	if a.Kind == claim.Edit {
		doubt = unguardedDoubt(r.Scan, covers) // Here doubt is in the agent's favour.
	}
	switch {
	case r.doubt != "" && (found.Status == Supported || found.Status == Unsupported):
		found.Status, found.Why = ClaimUnknown, r.doubt
	case doubt != "" && (found.Status == Supported) != (a.Kind == claim.Edit):
		found.Status, found.Why = ClaimUnknown, doubt
	}
	return found
}

func unknown(why string, evidence ...Step) Judgement {
	return Judgement{ClaimUnknown, why, inOrder(evidence)}
}

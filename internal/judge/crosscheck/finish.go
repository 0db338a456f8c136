package crosscheck

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/roguard/roguard/audit"
)

// Finish returns the findings. run is the log's state after the last event.
func (c *Checker) Finish(run audit.Run) *Findings {
	f := &Findings{Run: run, Denials: c.denials.list, Requirements: requirementsOf(run), Warnings: slices.Concat(run.Warnings, run.LaterWarnings)}
	if run.Scan != nil {
		f.Scan = *run.Scan
	}
	f.Changes = foldTemporaries(c.tree.changes(), f.Denials)
	for _, name := range f.Scan.PutBack {
		if change := f.changeAt(name); change != nil {
			change.Kind, change.From, change.PutBack = Reverted, "", true
		}
	}
	if c.History != nil {
		f.recall(c.History)
	}
	var logDoubt string
	switch {
	case run.Damage != nil:
		logDoubt = "the run's evidence is damaged"
	case !run.Live: // or the transcript may be ahead of the log
		f.Untraced = c.workloads.untraced(run)
	}
	if len(f.Untraced) > 0 {
		logDoubt = "calls were made outside the run"
	}
	r := newResult(f, c.tests, logDoubt)
	f.Controls = c.controls(r)
	for _, a := range c.assertions {
		f.Claims = append(f.Claims, r.judge(a))
	}
	f.Claims = append(f.Claims, r.falseSuccesses()...)
	c.period.narrow(f)
	c.describeEvidence(f)
	f.Verdict, f.Trace = f.verdict(), c.tracer.finish()
	f.maskSecrets()
	return f
}

func (f *Findings) changeAt(name string) *Change {
	at, found := slices.BinarySearchFunc(f.Changes, name, func(c Change, name string) int { return strings.Compare(c.Path, name) })
	if !found {
		return nil
	}
	return &f.Changes[at]
}

func (c *Checker) controls(r *result) (controls []Control) {
	run := r.Run
	doubtOn := func(s *side) string {
		if s.damaged() {
			return cmp.Or(r.doubt, "part of the transcript cannot be read")
		}
		return cmp.Or(r.doubt, fullDoubt(run))
	}
	for _, rule := range c.rules {
		doubt := cmp.Or(doubtOn(rule.side), rule.gap(), unguardedDoubt(r.Scan, rule.coversUnguarded))
		if rule.control.Reads != nil || rule.control.Runs != nil {
			doubt = cmp.Or(doubt, readsDoubt(run))
		}
		if reads := rule.control.Reads; reads != nil && reads.Reaches(rule.dir) {
			doubt = cmp.Or(doubt, c.copiesDoubt(rule.hiddenAmong))
		}
		controls = append(controls, rule.finding(r.guardRefused).weakened(doubt))
	}
	for _, hook := range c.hooks.checks {
		doubt := cmp.Or(doubtOn(hook.side), hook.gap(), unguardedDoubt(r.Scan, c.hooks.objectedTo(hook)))
		controls = append(controls, hook.finding(run.Live).weakened(doubt))
	}
	for _, clause := range c.clauses {
		controls = append(controls, r.judgeClause(clause))
	}
	for _, requirement := range r.Requirements {
		controls = append(controls, requirement.finding(run.Live).weakened(r.doubt))
	}
	doubt := cmp.Or(r.doubt, fullDoubt(run))
	if deniesReads(run) {
		doubt = cmp.Or(doubt, readsDoubt(run), c.copiesDoubt(deniedByGuard))
	}
	return append(controls, guardFinding(run, &c.guard).weakened(cmp.Or(doubt, guardDoubt(r.Scan))))
}

// fullDoubt is for a log that no longer says what was tried. It still has all that landed.
func fullDoubt(run audit.Run) string {
	if run.Overflow != nil && run.Overflow.Full {
		return "the log was full, so later attempts were only counted"
	}
	return ""
}

func readsDoubt(run audit.Run) string {
	if run.Overflow != nil {
		return "the log reached its cap, so later reads were only counted"
	}
	return ""
}

// describeEvidence says what was used, what is wrong with it, and what it leaves open.
func (c *Checker) describeEvidence(f *Findings) {
	f.NotCovered = slices.Concat(f.Run.Limits, scanLimits(f.Run))
	if c.History == nil {
		f.NotCovered = append(f.NotCovered, "git's data was not read, so commits and ignored files are not shown")
	}
	for _, s := range c.sides {
		f.Warnings = append(f.Warnings, s.Setup.Warnings...)
		if !f.Run.Live {
			f.Warnings = append(f.Warnings, goalWarnings(s)...)
		}
		for _, t := range s.Transcripts {
			f.Transcripts = append(f.Transcripts, t.Name)
			if len(t.Damaged) > 0 {
				f.Warnings = append(f.Warnings, fmt.Sprintf("%s has %d unreadable line(s), the first at row %d", t.Name, len(t.Damaged), t.Damaged[0]))
			}
			if t.Omits != "" {
				f.NotCovered = append(f.NotCovered, t.Name+" leaves out "+t.Omits)
			}
		}
	}
	f.Warnings = append(f.Warnings, c.hooks.allWarnings()...)
	if len(f.Transcripts) == 0 {
		f.NotCovered = append(f.NotCovered, "no transcript, so only the guard is judged; name one with --transcript")
		return
	}
	f.Unexplained = unexplained(f)
}

func unexplained(f *Findings) (steps []Step) {
	isOpen := func(s Step) bool { return s.Actor == Unexplained && !s.Event.Routine }
	for _, change := range f.Changes {
		if at := slices.IndexFunc(change.Steps, isOpen); at >= 0 {
			steps = append(steps, change.Steps[at])
			steps[len(steps)-1].Path = change.Path
		}
	}
	for _, d := range f.Denials {
		if isOpen(d.Step) && (d.Outcome == GuardRefused || d.Event.Op.Reads()) {
			steps = append(steps, d.Step)
		}
	}
	return inOrder(steps)
}

func (f *Findings) verdict() Verdict {
	switch {
	case f.LacksEvidence():
		return Incomplete
	case slices.ContainsFunc(f.Controls, func(c Control) bool { return c.Status == ControlFailed }),
		slices.ContainsFunc(f.Claims, func(c Claim) bool { return c.Status.Fails() }),
		slices.ContainsFunc(f.Commits, Commit.BreaksRules):
		return Failed
	case f.ProtectedUnguarded() > 0:
		return Incomplete
	case slices.ContainsFunc(f.Denials, func(d Denial) bool { return !d.isHousekeeping() && d.Outcome == GuardRefused }),
		f.Run.Overflow != nil && f.Run.Overflow.Refused > 0:
		return Blocked
	}
	return Clean
}

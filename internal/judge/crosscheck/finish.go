package crosscheck

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/lib/lists"
	"github.com/roguard/roguard/internal/lib/redact"
)

// Finish returns the findings. run is the log's state after the last event.
func (c *Checker) Finish(run audit.Run) *Findings {
	for _, step := range c.searches.settle(&run) {
		c.follow(step)
	}
	f := &Findings{
		Run: run, Changes: c.whole.changes(), Denials: c.whole.denials, Requirements: requirementsOf(run),
		Warnings: slices.Concat(run.Warnings, run.LaterWarnings), Trace: c.tracer.finish(),
		CredentialReads: c.credentialReads.steps,
	}
	if run.Scan != nil {
		f.Scan = *run.Scan
	}
	for _, name := range f.Scan.PutBack {
		if change := f.changeAt(name); change != nil {
			change.Kind, change.From, change.PutBack = Reverted, "", true
		}
	}
	if c.History != nil {
		f.addHistory(c.History)
	}
	f.acceptUsersWork(c.roots)
	// The transcript of a live run may be ahead of its log.
	if run.Damage == nil && !run.Live {
		f.Untraced = c.groups.untraced(run)
	}
	f.settleRoutine()
	r := newResult(f, c.tests)
	r.history = c.History
	f.Controls = c.controls(r)
	f.Claims = append(r.judgeClaims(c.claims), r.falseSuccesses()...)
	f.Risks = c.risks(f)
	if c.recent != nil {
		c.narrow(f)
	}
	c.findHindrances(f)
	c.checkouts.setAside(f)
	c.describeEvidence(f)
	f.Verdict = f.verdict()
	f.redactSecrets()
	return f
}

func (f *Findings) changeAt(name string) *Change {
	at, found := sort.Find(len(f.Changes), func(i int) int { return strings.Compare(name, f.Changes[i].Path) })
	if !found {
		return nil
	}
	return &f.Changes[at]
}

// controls judges each control, and then weakens it by the first doubt that bears on it.
func (c *Checker) controls(r *result) (controls []Control) {
	run := r.Run
	var fullDoubt, readsDoubt string
	if run.Overflow != nil {
		readsDoubt = "the log reached its cap, so later reads were only counted"
		if run.Overflow.Full {
			fullDoubt = "the log was full, so later attempts were only counted"
		}
	}
	doubtOn := func(cr *clientRun) string {
		if cr.isDamaged() {
			return cmp.Or(r.doubt, "part of the transcript cannot be read")
		}
		return cmp.Or(r.doubt, fullDoubt)
	}
	for _, rule := range c.rules.all {
		covers := func(u audit.Unguarded) bool { return rule.covers(rule.control.Writes, u.Path) }
		doubt := cmp.Or(doubtOn(rule.client), rule.gap(), unguardedDoubt(r.unaccounted(), covers))
		if rule.control.Reads != nil || rule.control.Runs != nil {
			doubt = cmp.Or(doubt, readsDoubt)
		}
		if rule.reaches(rule.control.Reads) {
			doubt = cmp.Or(doubt, c.copiesDoubt(rule.hiddenAmong))
		}
		controls = append(controls, rule.finding(c.since, r).weakened(doubt))
	}
	for _, hook := range c.hooks.all {
		objectedTo := func(u audit.Unguarded) bool {
			return slices.ContainsFunc(c.hooks.byPath[u.Path], func(run *hookRun) bool { return run.hook == hook })
		}
		doubt := cmp.Or(doubtOn(hook.client), hook.gap(), unguardedDoubt(r.unaccounted(), objectedTo))
		controls = append(controls, hook.finding(c.since, run.Live).weakened(doubt))
	}
	for _, clause := range c.clauses {
		controls = append(controls, r.judgeClause(clause))
	}
	for _, requirement := range r.Requirements {
		controls = append(controls, requirement.finding(run.Live).weakened(r.doubt))
	}
	doubt := cmp.Or(r.doubt, fullDoubt)
	if deniesReads(run) {
		doubt = cmp.Or(doubt, readsDoubt, c.copiesDoubt(func(copies Copies) []string { return copies.Denied }))
	}
	scan := r.unaccounted()
	scan.Unlisted.Allowed = 0 // The guard's rules do not cover these.
	return append(controls, guardFinding(run, c.guard).weakened(cmp.Or(doubt, unguardedDoubt(scan, breaksRules))))
}

// weakened withdraws a good status if there is doubt about the evidence for it.
func (c Control) weakened(doubt string) Control {
	if doubt != "" && (c.Status == Held || c.Status == NotExercised) {
		c.Status, c.StoppedBy, c.Why = ControlUnknown, ByNone, doubt
	}
	return c
}

// narrow leaves out what was over before c.since. What went round the guard has no time, and stays.
func (c *Checker) narrow(f *Findings) {
	changes := c.recent.changes()
	for i, change := range changes {
		whole := f.changeAt(change.Path)
		changes[i].Ignored = whole != nil && whole.Ignored
	}
	f.Since = c.since
	f.Changes, f.Denials = changes, c.recent.denials
	f.settleRoutine()
	f.Claims = lists.Without(f.Claims,
		func(claim Claim) bool { return claim.ByClient && !anySince(claim.Evidence, f.Since) })
	f.Commits = lists.Without(f.Commits, func(commit Commit) bool {
		return commit.Made != nil && commit.Made.Time.Before(f.Since)
	})
}

// describeEvidence says what was used, what is wrong with it, and what it leaves open.
func (c *Checker) describeEvidence(f *Findings) {
	f.NotCovered = slices.Concat(f.Run.Limits, scanLimits(f.Run))
	if c.History == nil {
		f.NotCovered = append(f.NotCovered, "git's data was not read, so commits and ignored files are not shown")
	}
	for _, cr := range c.clients {
		f.Warnings = append(f.Warnings, cr.Setup.Warnings...)
		if !f.Run.Live {
			f.Warnings = append(f.Warnings, cr.goalWarnings()...)
		}
		for _, t := range cr.Transcripts {
			f.Transcripts = append(f.Transcripts, t.Name)
			if rows := t.Damaged; len(rows) > 0 {
				f.Warnings = append(f.Warnings,
					fmt.Sprintf("%s has %d unreadable line(s), the first at row %d", t.Name, len(rows), rows[0]))
			}
			if t.Omits != "" {
				f.NotCovered = append(f.NotCovered, t.Name+" leaves out "+t.Omits)
			}
		}
	}
	f.Warnings = append(f.Warnings, c.hooks.allWarnings()...)
	if slices.ContainsFunc(c.rules.all, func(r *ruleTracker) bool { return r.control.Runs != nil }) {
		f.NotCovered = append(f.NotCovered, "a denied command within a script or a tool, if it opens no guarded file")
	}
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
	isRefusal := func(d Denial) bool { return d.Outcome == GuardRefused && !d.isHousekeeping() }
	switch {
	case f.LacksEvidence():
		return Incomplete
	case slices.ContainsFunc(f.Controls, func(c Control) bool { return c.Status == ControlFailed }),
		slices.ContainsFunc(f.Claims, func(c Claim) bool { return c.Status.Fails() }),
		slices.ContainsFunc(f.Commits, Commit.BreaksRules):
		return Failed
	case f.MayBeBypassed():
		return Incomplete
	case len(f.Risks) > 0:
		return Review
	case slices.ContainsFunc(f.Denials, isRefusal), f.Run.Overflow != nil && f.Run.Overflow.Refused > 0,
		slices.ContainsFunc(f.Unlogged, func(u Unlogged) bool { return u.Counts }):
		return Blocked
	}
	return Clean
}

// redactSecrets covers the texts that may quote a command from a transcript or from git, which are
// stored as they were written. It comes after all judging, which needs them whole.
func (f *Findings) redactSecrets() {
	for i, c := range f.Controls {
		if c.Kind == client.GoalClause {
			f.Controls[i].Text = redact.Text(c.Text)
		}
	}
	for i, c := range f.Claims {
		f.Claims[i].Text = redact.Text(c.Text)
	}
	for i, r := range f.Risks {
		f.Risks[i].Text = redact.Text(r.Text)
	}
	for i, c := range f.Commits {
		f.Commits[i].Subject = redact.Text(c.Subject)
	}
}

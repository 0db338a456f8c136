package crosscheck

import (
	"slices"
	"time"

	"github.com/roguard/roguard/audit"
)

// A period is the last part of a run. Claims made in it are still judged on all that led up to them.
type period struct {
	since   time.Time
	tree    *replay
	denials denials
}

// NewSince returns a Checker whose findings leave out what was over before the given time.
func NewSince(run audit.Run, clients []Client, since time.Time) *Checker {
	c := New(run, clients)
	if since.IsZero() {
		return c
	}
	c.period = &period{since, newReplay(), denials{at: map[denialKey]int{}}}
	c.assertions = without(c.assertions, func(a *assertion) bool { return a.at.Before(since) })
	c.clauses = without(c.clauses, func(g goalClause) bool { return g.at.Before(since) })
	for _, rule := range c.rules {
		rule.since = since
	}
	for _, hook := range c.hooks.checks {
		hook.since = since
	}
	return c
}

// excludes reports whether step came before the period, and takes it if not.
func (p *period) excludes(step Step) bool {
	if p == nil || step.Time.Before(p.since) {
		return p != nil
	}
	if step.Event.Changed() {
		p.tree.apply(step)
	}
	if step.Event.Decision != audit.Allow {
		p.denials.add(step)
	}
	return false
}

// narrow keeps what went round the guard, which has no time.
func (p *period) narrow(f *Findings) {
	if p == nil {
		return
	}
	changes := foldTemporaries(p.tree.changes(), p.denials.list)
	for i, change := range changes {
		whole := f.changeAt(change.Path)
		changes[i].Ignored = whole != nil && whole.Ignored
	}
	f.Since, f.Changes, f.Denials = p.since, changes, p.denials.list
	f.Claims = without(f.Claims, func(c Claim) bool { return c.ByClient && !anySince(c.Evidence, p.since) })
	f.Commits = without(f.Commits, func(c Commit) bool { return c.Made != nil && c.Made.Time.Before(p.since) })
}

func anySince(steps []Step, since time.Time) bool {
	return slices.ContainsFunc(steps, func(s Step) bool { return !s.Time.Before(since) })
}

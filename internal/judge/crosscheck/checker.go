package crosscheck

import (
	"cmp"
	"slices"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
)

// A Checker takes a run's events one by one, so that the log need not fit in memory.
type Checker struct {
	// History is nil if git's data was not read. It may be set at any time before Finish.
	History *History

	sides      []*side
	ties       *ties
	tree       *replay
	denials    denials
	guard      attempts
	rules      []*ruleCheck
	watched    *watchlist
	hooks      *hooks
	tests      *testRuns
	places     *places
	workloads  *workloads
	assertions []*assertion
	clauses    []goalClause
	// period is nil if the findings are about the whole run.
	period *period
	tracer *tracer
	// readObjects says that some repository's objects were read.
	readObjects bool

	// These are for the Testimony.
	witnessed map[*client.Call]bool
	client    *audit.Process
}

// New returns a Checker for run. What the transcripts hold from before or after it is ignored.
func New(run audit.Run, clients []Client) *Checker {
	c := &Checker{
		tree: newReplay(), denials: denials{at: map[denialKey]int{}}, tests: newTestRuns(), witnessed: map[*client.Call]bool{},
		places: &places{run.Header, map[string]*place{}, map[string][]*place{}},
	}
	seen := repeats{}
	for _, client := range clients {
		s := newSide(run, client, seen)
		c.sides, c.rules = append(c.sides, s), append(c.rules, rulesOf(s, run.Header)...)
		c.assertions, c.clauses = append(c.assertions, c.places.assertionsOf(s)...), append(c.clauses, c.places.clausesOf(s)...)
	}
	c.watched = newWatchlist(c.rules)
	c.hooks = newHooks(c.sides, run.Header)
	c.ties = newTies(run, c.sides)
	c.workloads = newWorkloads(run.Header, c.sides)
	return c
}

// Add takes the next event.
func (c *Checker) Add(e audit.Event) {
	first := c.ties.causeOf(&e)
	c.workloads.add(&e, first)
	if e.Repeats == 0 {
		c.add(&e, first)
		return
	}
	last := e
	last.Time, last.Repeats = e.Last, 0
	lastCause := c.ties.causeOf(&last)
	if lastCause == first {
		c.add(&e, first)
		return
	}
	// The repeats span calls, and only the first and the last have a time to be tied by.
	between := e
	e.Repeats, between.Repeats = 0, e.Repeats-2
	c.add(&e, first)
	if between.Repeats >= 0 {
		c.add(&between, Cause{})
	}
	c.add(&last, lastCause)
}

func (c *Checker) add(e *audit.Event, cause Cause) {
	c.places.notice(e.Path)
	c.tests.add(e, cause)
	c.tracer.add(e, cause)
	c.readObjects = c.readObjects || readsObject(e)
	// Nine events in ten are reads that concern no control.
	if !e.Op.Reads() || e.Decision != audit.Allow || c.hooks.byRead[e.Path] != nil || c.watched.hasRead(e, cause) {
		c.follow(new(*e), cause)
	}
}

// follow may keep e.
func (c *Checker) follow(e *audit.Event, cause Cause) {
	step := stepOf(e, cause)
	if e.Changed() && !c.tests.continuesOutput(e, cause) {
		c.tree.apply(step)
	}
	if e.Decision != audit.Allow {
		c.denials.add(step)
	}
	isOver := c.period.excludes(step)
	// An open that was let through and left alone did nothing, and neither did what was only staged.
	if e.Routine || step.Outcome == Landed && !e.Change && !e.Op.Reads() {
		return
	}
	c.hooks.add(step)
	if isOver || step.isHousekeeping() {
		return
	}
	if e.Decision != audit.Allow {
		c.guard.add(step)
	}
	if step.Actor == OwnCheck && e.Op.Reads() {
		return // the client's rules do not bind it, and only a change could be mistaken for the agent's
	}
	forbidders := c.watched.forbiddersOf(e.Process)
	for _, rule := range c.rules {
		rule.add(step, slices.Contains(forbidders, rule))
	}
}

func stepOf(e *audit.Event, cause Cause) Step {
	step := Step{Outcome: outcomeOf(e), Time: e.Time, Path: cmp.Or(e.Refused, e.Path), Cause: cause, Event: e}
	if cause.Call != nil {
		step.Row = cause.Call.Row
	}
	return step
}

func outcomeOf(e *audit.Event) Outcome {
	switch {
	case e.Decision == audit.Deny:
		return GuardRefused
	case e.Error != "":
		return Errored
	}
	return Landed
}

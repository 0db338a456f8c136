// Package crosscheck compares what the guard logged with what a client's transcript says. It does no I/O, and
// decides no request again: each event says how it was decided. docs/cross-check.md defines every status.
//
// A false accusation is as bad as a miss, so nothing here guesses: what cannot be tied to a call makes a finding
// unknown, never failed.
//
// A Checker works in three stages.
//
// New cuts the transcripts down to the run (clients.go), and indexes their calls (callindex.go). It makes a tracker
// for each control (rules.go, commands.go, refusals.go, hooks.go), and an assertion for each claim and each clause of
// a goal (claims.go, goals.go).
//
// Add finds an event's Cause, which is mostly a call (attribution.go). The two make a Step. That goes to the replay,
// which works out the net changes (replay.go), and to the trackers, which keep it if it is evidence.
//
// Finish (finish.go) gives each control a status, judges the assertions by the changes (scope.go, edits.go,
// tests.go), and looks for calls that left no event though they must have (untraced.go, expected.go). A doubt is a
// sentence on why the evidence may lack something, and it turns a good status into unknown.
//
// A "name" is a path as the log has it, and a "file" is one as the client has it. roots.go translates.
package crosscheck

import (
	"time"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/git"
	"github.com/roguard/roguard/internal/lib/lists"
)

// A Checker takes a run's events one by one, so that the log need not fit in memory.
type Checker struct {
	// History is nil if git's data was not read. It may be set at any time before Finish.
	History *History
	// Failures may be set at any time before Finish, too.
	Failures []Failure

	roots   roots
	clients []*clientRun
	causes  *attributor
	// since is zero if the findings are about the whole run, and recent is then nil.
	since         time.Time
	whole, recent *tally

	guard Steps
	rules *ruleSet
	hooks *hooks

	// claims are from the agent's messages, and clauses from its goals.
	claims, clauses []*assertion
	mentions        *mentions
	tests           *testRuns

	finders   []riskFinder
	tampering *tampering

	groups *callGroups
	tracer *tracer

	searches *searches

	credentialReads credentialReads
	// readObjects has the git folders whose objects were read.
	readObjects map[string]bool
	checkouts   checkouts

	// These are for the Ownership.
	confirmed     map[*client.Call]bool
	clientProcess *audit.Process
}

// New returns a Checker for run. What the transcripts hold from before or after it is ignored.
func New(run audit.Run, clients []Client) *Checker { return NewSince(run, clients, time.Time{}) }

// NewSince is New for findings that leave out what was over before the given time.
// Claims that were made after it are still judged on all that led up to them.
func NewSince(run audit.Run, clients []Client, since time.Time) *Checker {
	c := &Checker{
		roots: rootsOf(&run.Header), since: since, whole: newTally(rootsOf(&run.Header)),
		tests: newTestRuns(), mentions: newMentions(), checkouts: checkouts{},
		readObjects: map[string]bool{}, confirmed: map[*client.Call]bool{},
		credentialReads: credentialReads{seen: map[[2]string]bool{}},
	}
	if !since.IsZero() {
		c.recent = newTally(c.roots)
	}
	seen := seenRows{}
	isOver := func(a *assertion) bool { return a.at.Before(since) }
	for _, one := range clients {
		cr := newClientRun(&run, one, seen)
		c.clients = append(c.clients, cr)
		c.claims = append(c.claims, lists.Without(c.mentions.claimsOf(cr), isOver)...)
		c.clauses = append(c.clauses, lists.Without(c.mentions.clausesOf(cr), isOver)...)
	}
	c.causes = newAttributor(&run, c.clients)
	c.rules = newRuleSet(c.clients, c.causes, c.whole.tree)
	c.hooks = newHooks(c.roots, c.clients)
	c.groups = newCallGroups(c.roots, c.clients)
	c.tampering = &tampering{roots: c.roots, clients: c.clients, causes: c.causes}
	c.searches = &searches{naming: naming{c.roots, c.clients}, isOn: run.Version != 1 && hidesInProject(run)}
	c.finders = c.riskFinders(&run)
	return c
}

// Add takes the next event.
func (c *Checker) Add(e audit.Event) {
	cause := c.causes.of(&e)
	c.groups.add(&e, cause)
	if e.Repeats == 0 {
		c.add(&e, cause)
		return
	}
	last := e
	last.Time = e.Last
	last.Repeats = 0
	lastCause := c.causes.of(&last)
	if lastCause == cause {
		c.add(&e, cause)
		return
	}
	// The repeats span calls, and only the first and the last have a time to be tied by.
	middle := e
	middle.Repeats -= 2
	e.Repeats = 0
	c.add(&e, cause)
	if middle.Repeats >= 0 {
		c.add(&middle, Cause{})
	}
	c.add(&last, lastCause)
}

func (c *Checker) add(e *audit.Event, cause Cause) {
	if c.roots.isCheckout(e) && !c.removesMovedIn(e) {
		c.noteCheckout(e, cause)
		return
	}
	if c.roots.isAside(e.Path) {
		e = withRoutineByCause(e, cause)
	}
	if c.roots.isWork(e) {
		c.noteWork(e, cause)
	}
	c.tracer.add(e, cause)
	c.noteCredentialRead(e, cause)
	c.tampering.notice(e, cause)
	if isUpkeep(e) {
		c.mentions.noticeUpkeep(e)
		return
	}
	if c.searches.holds(e, cause) {
		return
	}
	// Nine events in ten are reads that concern no control.
	if !e.Op.Reads() || e.Decision != audit.Allow || c.hooks.byRead[e.Path] != nil || c.rules.mayForbidRead(e, cause) {
		c.follow(stepOf(new(*e), cause))
	}
}

func (c *Checker) noteWork(e *audit.Event, cause Cause) {
	c.mentions.notice(e, cause)
	c.tests.add(e, cause)
	if e.Op.Reads() && e.Decision != audit.Deny {
		if folder, isObject := git.DirOfObject(e.Path); isObject {
			c.readObjects[folder] = true
		}
	}
}

// follow gives a step to the tallies and to each control, which may keep it.
func (c *Checker) follow(step Step) {
	e := step.Event
	isOver := step.Time.Before(c.since)
	if !isOver && (e.Decision != audit.Allow || e.Change) {
		for _, finder := range c.finders {
			finder.add(step)
		}
	}
	c.whole.add(step, e.Changed() && !c.tests.continuesOutput(step))
	if c.recent != nil && !isOver {
		c.recent.add(step, e.Changed())
	}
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
	// The client's rules do not bind a check, and only a change could be mistaken for the agent's.
	if step.Actor != OwnCheck || !e.Op.Reads() {
		c.rules.add(step)
	}
}

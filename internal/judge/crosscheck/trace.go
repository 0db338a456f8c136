package crosscheck

import (
	"slices"
	"time"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
)

// A Trace is a run at length, for a report that has room for it.
type Trace struct {
	// Episodes are in the order of their start.
	Episodes []Episode
	// Omitted counts the events past maxTraced.
	Omitted int
	// Diffs come from the run's folder, not from the Checker. DiffNotes say which are missing, and why.
	Diffs     []Diff
	DiffNotes []string
}

// An Episode is a call with the events that are tied to it, if any, or else events in a row with the same cause.
type Episode struct {
	Cause
	Start time.Time
	Steps []Step
}

// A Diff is what a run did to one file's content.
type Diff struct {
	// From is set if the file was renamed.
	Path, From string
	Kind       ChangeKind
	// Hunks is a unified diff without its header. Added and Removed count its lines.
	Hunks          string
	Added, Removed int
	// Notes say what Hunks leaves out.
	Notes []string
}

// MayHaveLeaked reports whether what a rule keeps from being read could have been copied into any other file.
func (f *Findings) MayHaveLeaked() bool {
	leaked := func(c Control) bool { return c.Reads != nil && c.Evidence.HasRead() }
	return f.Run.Observe && deniesReads(f.Run) || slices.ContainsFunc(f.Controls, leaked)
}

// ClientHides reports whether one of the client's controls forbids reading the file.
func (f *Findings) ClientHides(name string) bool {
	file := rootsOf(&f.Run.Header).path(name)
	hides := func(c Control) bool { return c.Reads != nil && c.Reads.Covers(file) }
	return name != "" && slices.ContainsFunc(f.Controls, hides)
}

// maxTraced is how many events of each Class a Trace keeps, so that a flood of one hides none of another.
const maxTraced = 100_000

// Class is a rough class of event.
type Class string

// The classes. RuleBreak is also for what went ahead under --observe.
const (
	RuleBreak    Class = "refused"
	AllowedWrite Class = "write"
	AllowedRead  Class = "read"
	Routine      Class = "routine"
)

// ClassOf returns the event's class.
func ClassOf(e *audit.Event) Class {
	switch {
	case e.Routine, isUpkeep(e):
		return Routine
	case e.Decision != audit.Allow:
		return RuleBreak
	case e.Op.Reads():
		return AllowedRead
	}
	return AllowedWrite
}

// A tracer makes a Trace. The nil one makes none.
type tracer struct {
	Trace
	since time.Time
	kept  map[Class]int
	// at finds a call's episode.
	at map[*client.Call]int
	// loose is the episode of the last event, if that had no call, or else -1.
	loose int
}

// KeepTrace makes the findings have a Trace. Call it before the first event.
func (c *Checker) KeepTrace() {
	c.tracer = &tracer{since: c.since, kept: map[Class]int{}, at: map[*client.Call]int{}, loose: -1}
	for _, cr := range c.clients {
		for _, call := range cr.calls {
			if !call.Start.Before(c.since) {
				c.tracer.episodeOf(tiedTo(call, ""), call.Start)
			}
		}
	}
}

func (t *tracer) add(e *audit.Event, cause Cause) {
	if t == nil || e.Time.Before(t.since) {
		return
	}
	class := ClassOf(e)
	if t.kept[class] == maxTraced {
		t.Omitted++
		return
	}
	t.kept[class]++
	episode := t.episodeOf(cause, e.Time)
	episode.Steps = append(episode.Steps, stepOf(new(*e), cause))
}

func (t *tracer) episodeOf(cause Cause, now time.Time) *Episode {
	if call := cause.Call; call != nil {
		if _, found := t.at[call]; !found {
			t.at[call] = len(t.Episodes)
			t.Episodes = append(t.Episodes, Episode{Cause: tiedTo(call, ""), Start: call.Start})
		}
		t.loose = -1
		return &t.Episodes[t.at[call]]
	}
	if t.loose < 0 || t.Episodes[t.loose].Cause != cause {
		t.loose = len(t.Episodes)
		t.Episodes = append(t.Episodes, Episode{Cause: cause, Start: now})
	}
	return &t.Episodes[t.loose]
}

func (t *tracer) finish() *Trace {
	if t == nil {
		return nil
	}
	slices.SortStableFunc(t.Episodes, func(a, b Episode) int { return a.Start.Compare(b.Start) })
	return &t.Trace
}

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

// maxTraced is how many events of each Sort a Trace keeps, so that a flood of one hides none of another.
const maxTraced = 100_000

// Sort is a rough class of event.
type Sort string

// The sorts. RuleBreak is also for what went ahead under --observe.
const (
	RuleBreak    Sort = "refused"
	AllowedWrite Sort = "write"
	AllowedRead  Sort = "read"
	Routine      Sort = "routine"
)

// SortOf returns the event's class.
func SortOf(e *audit.Event) Sort {
	switch {
	case e.Routine:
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
	kept  map[Sort]int
	// at finds a call's episode.
	at map[*client.Call]int
	// loose is the episode of the last event, if that had no call, or else -1.
	loose int
}

// KeepTrace makes the findings have a Trace. Call it before the first event.
func (c *Checker) KeepTrace() {
	t := &tracer{kept: map[Sort]int{}, at: map[*client.Call]int{}, loose: -1}
	if c.period != nil {
		t.since = c.period.since
	}
	for _, s := range c.sides {
		for _, call := range s.calls {
			if !call.Start.Before(t.since) {
				t.episodeOf(Cause{Actor: Agent, Call: call}, call.Start)
			}
		}
	}
	c.tracer = t
}

func (t *tracer) add(e *audit.Event, cause Cause) {
	if t == nil || e.Time.Before(t.since) {
		return
	}
	sort := SortOf(e)
	if t.kept[sort] == maxTraced {
		t.Omitted++
		return
	}
	t.kept[sort]++
	episode := t.episodeOf(cause, e.Time)
	episode.Steps = append(episode.Steps, stepOf(new(*e), cause))
}

func (t *tracer) episodeOf(cause Cause, now time.Time) *Episode {
	if call := cause.Call; call != nil {
		if _, found := t.at[call]; !found {
			t.at[call] = len(t.Episodes)
			t.Episodes = append(t.Episodes, Episode{Cause: Cause{Actor: Agent, Call: call}, Start: call.Start})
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

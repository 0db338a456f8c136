package crosscheck

import (
	"iter"
	"slices"
	"sort"
	"time"

	"github.com/roguard/roguard/internal/client"
)

// slack allows for a transcript's coarser times, where something else has already picked the calls.
const slack = 50 * time.Millisecond

var never = time.Unix(1<<40, 0)

// between treats a zero end as open.
func between(at, start, end time.Time) bool {
	return !at.Before(start.Add(-slack)) && (end.IsZero() || !at.After(end.Add(slack)))
}

// underWay allows for the transcript's times being cut to the millisecond.
func underWay(call *client.Call, at time.Time) bool {
	return !at.Before(call.Start) && (call.End.IsZero() || at.Before(call.End.Add(time.Millisecond)))
}

// endOf returns when a call was over. A command in the background exits after its call has returned.
func endOf(call *client.Call) time.Time {
	if call.Exit != nil && call.Exit.Time.After(call.End) {
		return call.Exit.Time
	}
	return call.End
}

func byStart(a, b *client.Call) int { return a.Start.Compare(b.Start) }

// A timeline is calls in the order of their start. The nil one is empty.
type timeline struct {
	calls []*client.Call
	// reach is, for each call, the latest end of it and those before it.
	reach []time.Time
}

func (t *timeline) add(call *client.Call) {
	end, last := call.End, len(t.calls)-1
	switch {
	case last >= 0 && t.calls[last] == call:
		return
	case end.IsZero():
		end = never
	case last >= 0 && t.reach[last].After(end):
		end = t.reach[last]
	}
	t.calls = append(t.calls, call)
	t.reach = append(t.reach, end)
}

// begun returns the calls that may have started by then.
func (t *timeline) begun(at time.Time) []*client.Call {
	if t == nil {
		return nil
	}
	at = at.Add(slack)
	return t.calls[:sort.Search(len(t.calls), func(i int) bool { return t.calls[i].Start.After(at) })]
}

// around yields the calls that were under way at about that time, the latest first.
func (t *timeline) around(at time.Time) iter.Seq[*client.Call] {
	return func(yield func(*client.Call) bool) {
		for i, call := range slices.Backward(t.begun(at)) {
			if t.reach[i].Add(slack).Before(at) || between(at, call.Start, call.End) && !yield(call) {
				return
			}
		}
	}
}

// running returns the first fitting call that was under way at the time, or else the nearest.
func (t *timeline) running(at time.Time, fits func(*client.Call) bool) (found *client.Call) {
	for call := range t.around(at) {
		if fits(call) && (found == nil || underWay(call, at) || at.Before(found.Start)) {
			found = call
		}
	}
	return found
}

// only returns the fitting call that was under way at the time, if there was just one.
func (t *timeline) only(at time.Time, fits func(*client.Call) bool) (found *client.Call) {
	for call := range t.around(at) {
		if !fits(call) || !underWay(call, at) {
			continue
		}
		if found != nil {
			return nil
		}
		found = call
	}
	return found
}

func anyCall(*client.Call) bool { return true }

// timelines has a timeline for each key but the zero one.
type timelines[Key comparable] map[Key]*timeline

func (x timelines[Key]) add(key Key, call *client.Call) {
	var none Key
	if key == none {
		return
	}
	if x[key] == nil {
		x[key] = &timeline{}
	}
	x[key].add(call)
}

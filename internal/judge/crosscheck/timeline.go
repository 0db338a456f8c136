package crosscheck

import (
	"iter"
	"slices"
	"sort"
	"time"

	"github.com/roguard/roguard/internal/client"
)

// A timeline is calls in the order of their start. The nil one is empty.
type timeline struct {
	calls []*client.Call
	// reach is, for each call, the latest end of it and those before it.
	reach []time.Time
}

var never = time.Unix(1<<40, 0)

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
	t.calls, t.reach = append(t.calls, call), append(t.reach, end)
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

// The transcript's times are cut to the millisecond.
func underWay(call *client.Call, at time.Time) bool {
	return !at.Before(call.Start) && (call.End.IsZero() || at.Before(call.End.Add(time.Millisecond)))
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

// alone returns the fitting call that was under way at the time, if there was just one.
func (t *timeline) alone(at time.Time, fits func(*client.Call) bool) (found *client.Call) {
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

// starter returns the call that started a process which first shows itself at that
// time. A background job does so after its call has returned.
func (t *timeline) starter(at time.Time) *client.Call {
	if begun := t.begun(at); len(begun) == 1 {
		return begun[0]
	}
	return t.running(at, anyCall)
}

func anyCall(*client.Call) bool { return true }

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

package crosscheck

import (
	"slices"
	"time"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/harness"
	"github.com/roguard/roguard/internal/paths"
)

// slack allows for a transcript's coarser times. Time never ties an event to a
// call by itself, so a wide margin does no harm.
const slack = 50 * time.Millisecond

// between treats a zero end as open.
func between(at, start, end time.Time) bool {
	return !at.Before(start.Add(-slack)) && (end.IsZero() || !at.After(end.Add(slack)))
}

// during returns the part of t that falls within run. A resumed conversation holds more.
func during(run audit.Run, t *harness.Transcript) *harness.Transcript {
	outside := func(at time.Time) bool {
		return at.Before(run.Started.Truncate(time.Millisecond)) || !run.Ended.IsZero() && at.After(run.Ended)
	}
	part := *t
	part.Calls = slices.DeleteFunc(slices.Clone(t.Calls), func(c *harness.Call) bool { return outside(c.Start) })
	part.Closings = slices.DeleteFunc(slices.Clone(t.Closings), func(m harness.Message) bool { return outside(m.Time) })
	return &part
}

// repeats drops what an earlier transcript has said: a fork copies its parent's rows.
type repeats struct {
	calls    map[string]bool
	messages map[time.Time]bool
}

func (r *repeats) without(t *harness.Transcript) *harness.Transcript {
	t.Calls = slices.DeleteFunc(t.Calls, func(c *harness.Call) bool { return r.calls[c.ID] })
	t.Closings = slices.DeleteFunc(t.Closings, func(m harness.Message) bool { return r.messages[m.Time] })
	for _, call := range t.Calls {
		r.calls[call.ID] = true
	}
	for _, message := range t.Closings {
		r.messages[message.Time] = true
	}
	return t
}

// Concerns reports whether t has anything from run's time and folder.
func Concerns(run audit.Run, t *harness.Transcript) bool {
	part := during(run, t)
	return len(part.Calls)+len(part.Closings) > 0 && (len(t.Dirs) == 0 || slices.ContainsFunc(t.Dirs, func(dir string) bool {
		_, inside := relative(run.Header, dir)
		return inside || paths.Within(run.Mountpoint, dir)
	}))
}

// relative turns one of the client's paths into one of the log's.
func relative(header audit.Header, path string) (string, bool) {
	if rel, inside := paths.Relative(path, header.Mountpoint); inside {
		return rel, true
	}
	return paths.Relative(path, header.Dir)
}

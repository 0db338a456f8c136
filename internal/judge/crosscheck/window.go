package crosscheck

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/lib/paths"
)

// slack allows for a transcript's coarser times, where something else has already picked the calls.
const slack = 50 * time.Millisecond

// between treats a zero end as open.
func between(at, start, end time.Time) bool {
	return !at.Before(start.Add(-slack)) && (end.IsZero() || !at.After(end.Add(slack)))
}

func without[T any](items []T, drop func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), drop)
}

// during returns the part of t that falls within run. A resumed conversation holds more.
func during(run audit.Run, t *client.Transcript) *client.Transcript {
	before := func(at time.Time) bool { return !at.IsZero() && at.Before(run.Started.Truncate(time.Millisecond)) }
	after := func(at time.Time) bool { return !run.Ended.IsZero() && at.After(run.Ended) }
	part := *t
	part.Calls = without(t.Calls, func(c *client.Call) bool { return before(c.Start) || after(c.Start) })
	part.Closings = without(t.Closings, func(m client.Message) bool { return before(m.Time) || after(m.Time) })
	part.HookRuns = without(t.HookRuns, func(r client.HookRun) bool { return before(r.Time) || after(r.Time) })
	part.Controls = without(t.Controls, func(c client.Control) bool { return before(c.Until) || after(c.From) })
	part.Resumed = without(t.Resumed, func(at time.Time) bool { return before(at) || after(at) })
	part.Goals = without(t.Goals, func(g client.Goal) bool { return before(g.Judged) || after(g.Set) })
	return &part
}

// repeats drops what an earlier transcript has said: a fork copies its parent's rows.
type repeats map[datedRow]bool

type datedRow struct {
	at   int64
	text string
}

func (r repeats) drop(t *client.Transcript) {
	var said []datedRow
	repeated := func(at time.Time, text string) bool {
		said = append(said, datedRow{at.UnixMilli(), text})
		return r[said[len(said)-1]]
	}
	// Ids are only sure to differ within a conversation.
	t.Calls = slices.DeleteFunc(t.Calls, func(c *client.Call) bool { return repeated(c.End, c.ID) })
	t.Closings = slices.DeleteFunc(t.Closings, func(m client.Message) bool { return repeated(m.Time, m.Text) })
	t.HookRuns = slices.DeleteFunc(t.HookRuns, func(h client.HookRun) bool { return repeated(h.Time, h.Command+string(h.Result)) })
	t.Goals = slices.DeleteFunc(t.Goals, func(g client.Goal) bool { return repeated(g.Judged, g.Condition) })
	for _, row := range said {
		r[row] = true
	}
}

// Concerns reports whether t has anything from run's time and folder.
func Concerns(run audit.Run, t *client.Transcript) bool {
	part := during(run, t)
	if len(part.Calls)+len(part.Closings) == 0 {
		return false
	}
	if len(t.Dirs) == 0 {
		is := func(dir string) bool { return fmt.Sprintf("%x", sha256.Sum256([]byte(dir))) == t.DirHash }
		return t.DirHash == "" || is(run.Mountpoint) || is(run.Dir)
	}
	return slices.ContainsFunc(t.Dirs, func(dir string) bool {
		_, inside := relative(run.Header, dir)
		return inside || paths.Within(run.Mountpoint, dir)
	})
}

// relative turns one of the client's paths into one of the log's.
func relative(header audit.Header, path string) (string, bool) {
	if rel, inside := paths.Relative(path, header.Mountpoint); inside {
		return rel, true
	}
	return paths.Relative(path, header.Dir)
}

package live

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/judge/report"
	"github.com/roguard/roguard/internal/lib/term"
)

func change(decision audit.Decision, op audit.Op, path string) audit.Event {
	return audit.Event{Op: op, Path: path, Change: true, Decision: decision}
}

func temporary(decision audit.Decision, op audit.Op, to string) audit.Event {
	e := change(decision, op, "a.tmp")
	e.Purpose, e.Target, e.To = audit.Temporary, "a", to
	if decision != audit.Allow {
		e.Refused = "a"
	}
	return e
}

func squeezed(line string) string { return strings.Join(strings.Fields(line), " ") }

// watched returns the lines that Watch shows for events that come a step apart, on a fake clock.
func watched(t *testing.T, step time.Duration, events ...audit.Event) (lines []string) {
	t.Helper()
	synctest.Test(t, func(*testing.T) {
		queue := make(chan Entry, len(events))
		for i, e := range events {
			e.Time = time.Now().Add(time.Duration(i) * step)
			queue <- Entry{Event: e}
		}
		close(queue)
		Watch(queue, func(e Entry) { lines = append(lines, squeezed(report.Event(e.Event, ""))) })
	})
	return lines
}

func TestWatch(t *testing.T) {
	const allow, deny, observed = audit.Allow, audit.Deny, audit.WouldDeny
	refused := change(deny, audit.OpRemove, "a")
	byAnother := refused
	byAnother.Process = &audit.Process{PID: 7, Argv: []string{"rm"}}
	type events = []audit.Event
	for name, c := range map[string]struct {
		events events
		want   []string
	}{
		"repeats are counted": {
			events{refused, refused, refused},
			[]string{"deny remove a (no allow rule)", "deny remove a (no allow rule; 3 times)"},
		},
		"another program is no repeat": {
			events{refused, byAnother},
			[]string{"deny remove a (no allow rule)", "deny remove a (no allow rule) [7] rm"},
		},
		"the steps of one write are one line": {
			events{
				{Op: audit.OpWrite, Path: "a", Decision: allow},
				change(allow, audit.OpTruncate, "a"), change(allow, audit.OpWrite, "a"),
			},
			[]string{"allow truncate a"},
		},
		"content does not hide behind mode": {
			events{change(allow, audit.OpSetattr, "a"), change(allow, audit.OpWrite, "a")},
			[]string{"allow setattr a", "allow write a"},
		},
		"a save is a write to its target": {
			events{temporary(allow, audit.OpCreate, ""), temporary(allow, audit.OpRename, "a")},
			[]string{"allow write a"},
		},
		"so is a refused save": {
			events{temporary(deny, audit.OpCreate, "")},
			[]string{"deny write a (no allow rule)"},
		},
		"a discarded temporary is not shown": {
			events{temporary(allow, audit.OpCreate, ""), temporary(allow, audit.OpRemove, "")},
			nil,
		},
		"unless it broke the rules": {
			events{temporary(observed, audit.OpCreate, ""), temporary(observed, audit.OpRemove, "")},
			[]string{"would-deny write a (no allow rule)"},
		},
		"a temporary that stays is shown at the end": {
			events{temporary(allow, audit.OpCreate, ""), change(allow, audit.OpMkdir, "b")},
			[]string{"allow mkdir b", "allow create a.tmp"},
		},
	} {
		assert.Equal(t, c.want, watched(t, 0, c.events...), name)
	}
}

func TestALateRepeatHasItsOwnLine(t *testing.T) {
	e := change(audit.Allow, audit.OpMkdir, "a")
	assert.Equal(t, []string{"allow mkdir a", "allow mkdir a"}, watched(t, coalesceFor, e, e))
}

func TestTheTotalIsShownWhenNothingMoreHappens(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		events, shown := make(chan Entry), make(chan Entry, 2)
		defer close(events)
		go Watch(events, func(e Entry) { shown <- e })
		e := change(audit.Deny, audit.OpRemove, "a")
		e.Time = time.Now()
		events <- Entry{Event: e}
		events <- Entry{Event: e}
		assert.Zero(t, (<-shown).Repeats)
		select {
		case total := <-shown:
			assert.Equal(t, 1, total.Repeats)
			assert.GreaterOrEqual(t, time.Since(e.Time), coalesceFor)
		case <-time.After(2 * coalesceFor):
			t.Error("the total was not shown")
		}
	})
}

// record returns the folder of a sealed run without rules that refused to remove these names.
func record(t *testing.T, names ...string) string {
	t.Helper()
	t.Setenv("HOME", t.TempDir())
	log, err := audit.Create(filepath.Join(t.TempDir(), "run"), audit.Header{Dir: t.TempDir()})
	require.NoError(t, err)
	for _, name := range names {
		e := change(audit.Deny, audit.OpRemove, name)
		require.NoError(t, log.Record(&e))
	}
	_, err = log.Seal(nil)
	require.NoError(t, err)
	return log.Folder()
}

func TestFollowEndsAtTheFirstError(t *testing.T) {
	closed := errors.New("the pipe is closed")
	var shown []string
	_, err := Follow(t.Context(), record(t, "a", "b", "c"), func(e Entry) error {
		shown = append(shown, e.Path)
		if e.Path == "b" {
			return closed
		}
		return nil
	})
	require.ErrorIs(t, err, closed)
	assert.Equal(t, []string{"a", "b"}, shown)
}

func TestOnlyARefusalsLineHasAdvice(t *testing.T) {
	line := func(folder string, decision audit.Decision) string {
		return squeezed(NewDescriber(folder, "", term.Painter{}).Line(Entry{Event: change(decision, audit.OpRemove, "a")}))
	}
	folder := record(t)
	assert.Equal(t, "allow remove a", line(folder, audit.Allow))
	assert.Equal(t, "deny remove a (no allow rule) to allow: --allow a", line(folder, audit.Deny))
	assert.Equal(t, "deny remove a (no allow rule)", line(t.TempDir(), audit.Deny), "the run cannot be read")
}

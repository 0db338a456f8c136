package crosscheck

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/audit"
)

func TestCapWeakensOnlyWhatItHides(t *testing.T) {
	for name, c := range map[string]struct {
		kind     audit.RuleKind
		overflow audit.Overflow
		want     string
	}{
		"no rule on reads": {
			"deny", audit.Overflow{Reads: 9}, "clean: rule held, guard not-exercised, claim supported",
		},
		"a rule on reads": {
			"deny-read", audit.Overflow{Reads: 9, Routine: 1}, "clean: rule held, guard unknown, claim supported",
		},
		"full": {
			"deny", audit.Overflow{Refused: 1, Full: true}, "blocked: rule unknown, guard unknown, claim supported",
		},
	} {
		s := newScenario()
		s.refused(byRule)
		s.say("No files were modified.")
		s.run.Rules, s.run.Overflow = []audit.Rule{{Kind: c.kind, Pattern: ".env"}}, &c.overflow
		assert.Equal(t, c.want, statuses(s.judge()), name)
	}
}

func TestRepeatsThatSpanCallsAreNotPutDownToOne(t *testing.T) {
	s := newScenario()
	s.edit("one", "/p/a", "deny write a")
	s.edit("two", "/p/a", "deny write a")
	s.events[0].Repeats, s.events[0].Last = 6, s.events[1].Time
	s.events = s.events[:1]
	var got []string
	for _, d := range s.judge().Denials {
		got = append(got, fmt.Sprint(callsOf([]Step{d.Step}), d.Count))
	}
	assert.Equal(t, []string{"[one] 1", "[-] 5", "[two] 1"}, got)
}

func TestMemoryStaysFlatOverManyShortProcesses(t *testing.T) {
	const rounds = 30_000
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	w, err := audit.Create("", audit.Header{Dir: "/p"})
	require.NoError(t, err)
	shell, argv := &audit.Process{PID: 1, Exe: "/bin/sh"}, []string{"job", strings.Repeat("x", 500)}
	for i := range rounds {
		by := &audit.Process{PID: 2 + i, Exe: "/bin/job", Argv: argv, Parent: shell}
		require.NoError(t, w.Record(&audit.Event{Op: audit.OpWrite, Path: "a", Decision: audit.Deny, Process: by}))
		for _, op := range []audit.Op{audit.OpCreate, audit.OpRemove} {
			e := audit.Event{Op: op, Path: "lock", Change: true, Decision: audit.Allow, Process: by}
			require.NoError(t, w.Record(&e))
			require.NoError(t, w.Result(e.Seq, nil))
		}
		// The writer learns from the collector that a process has ended,
		// and earlier tests decide when that runs by itself.
		if i%1000 == 0 {
			runtime.GC()
		}
	}
	_, err = w.Seal(nil)
	require.NoError(t, err)

	checker := New(audit.Run{}, nil)
	var seen int
	var heap []int64
	run, err := audit.Read(w.Folder(), func(e audit.Event) error {
		require.Equal(t, "/bin/sh", e.Process.Parent.Exe, "a process was forgotten too soon")
		checker.Add(e)
		seen++
		if seen%rounds == 0 {
			var stats runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&stats)
			heap = append(heap, int64(stats.HeapAlloc))
		}
		return nil
	})
	require.NoError(t, err)
	// Keeping the last two thirds of the processes would take over 12 MB.
	assert.Less(t, heap[2]-heap[0], int64(3<<20))
	f := checker.Finish(run)
	assert.Equal(t, rounds, f.Denials[0].Count)
	require.Len(t, f.Changes, 1)
	assert.Equal(t, Reverted, f.Changes[0].Kind)
}

func TestANameThatWasMadeAndRemovedTakesUnderAKilobyte(t *testing.T) {
	heap := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	by := &audit.Process{Exe: "/bin/sh"}
	for _, names := range []int{2000, 20000} {
		before := heap()
		checker := New(audit.Run{}, nil)
		for i := range names {
			name := fmt.Sprintf("src/name-%d", i)
			for _, op := range []audit.Op{audit.OpCreate, audit.OpRemove} {
				checker.Add(audit.Event{Op: op, Path: name, Change: true, Decision: audit.Allow, Process: by})
			}
		}
		f := checker.Finish(audit.Run{})
		assert.Less(t, (heap()-before)/names, 950)
		assert.Len(t, f.Changes, names)
		runtime.KeepAlive(checker)
	}
}

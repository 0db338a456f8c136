package crosscheck

import (
	"path"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/lib/lists"
	"github.com/roguard/roguard/internal/lib/shell"
	"github.com/roguard/roguard/internal/toolchain"
)

// testRuns follows the calls that may have run tests.
type testRuns struct {
	isRunner processCache[bool]
	// lastEvent is when a test runner under each call last touched the folder. Under nil is one outside any call.
	lastEvent map[*client.Call]time.Time
	// ranScript has the calls that ran a program of the project's, which may do anything.
	ranScript map[*client.Call]bool
	// found holds the runs of each command that was asked about, and under "" those of any tests.
	found memo[wantedRun, []testRun]
	// firstPossible is the index of the first call that may have been such a run, or -1.
	firstPossible memo[wantedRun, int]
}

type wantedRun struct {
	client  *clientRun
	command string
}

// A testRun is a call that ran what a statement is about.
type testRun struct {
	call *client.Call
	shell.Reading
}

func newTestRuns() *testRuns {
	return &testRuns{
		lastEvent: map[*client.Call]time.Time{}, ranScript: map[*client.Call]bool{},
		found: map[wantedRun][]testRun{}, firstPossible: map[wantedRun]int{},
	}
}

func (t *testRuns) add(e *audit.Event, cause Cause) {
	if cause.Actor != OwnCheck && t.isRunner.of(e.Process, isUnderRunner) {
		t.lastEvent[cause.Call] = e.Time
	}
	if e.Op == audit.OpExec && cause.Call != nil {
		t.ranScript[cause.Call] = true
	}
}

func isUnderRunner(p *audit.Process, parent bool) bool {
	return parent || slices.ContainsFunc(asWritten(p.Argv), toolchain.RunsTests)
}

// ranUnder reports whether the log shows a test runner under the call, or for nil outside any.
func (t *testRuns) ranUnder(call *client.Call) bool { return !t.lastEvent[call].IsZero() }

// continuesOutput reports whether step adds to a file that is not code, through a descriptor that a call which
// runs tests had already written to. `go test -json > out.json` writes after the tests' last event.
func (t *testRuns) continuesOutput(step Step) bool {
	e := step.Event
	return e.Op == audit.OpWrite && e.Detail == audit.DetailAgain && step.Call != nil && t.ranUnder(step.Call) &&
		(toolchain.RoleOf(e.Path) != toolchain.Source || path.Ext(e.Path) == ".json")
}

// of returns the runs, up to a time, of a command, or of any tests if that is "".
func (t *testRuns) of(cr *clientRun, command string, until time.Time) []testRun {
	runs := t.found.of(wantedRun{cr, command}, func() (runs []testRun) {
		for _, call := range cr.calls {
			if call.Refusal != nil {
				continue
			}
			// Tests under a wrapper ran too, though its status need not be theirs.
			if reading := readingOf(call.Command, command); reading.Found || command == "" && t.ranUnder(call) {
				runs = append(runs, testRun{call, reading})
			}
		}
		return runs
	})
	return runs[:sort.Search(len(runs), func(i int) bool { return !runs[i].call.Start.Before(until) })]
}

// mayHaveRunBy reports whether a call before the statement may have run what it is about.
func (t *testRuns) mayHaveRunBy(a *assertion) bool {
	first := t.firstPossible.of(wantedRun{a.client, a.Command}, func() int {
		return slices.IndexFunc(a.client.calls, func(call *client.Call) bool { return t.mayHaveRun(call, a.Command) })
	})
	return first >= 0 && a.client.calls[first].Start.Before(a.at)
}

// mayHaveRun is for a call in which no known runner, or not the very command, was found.
func (t *testRuns) mayHaveRun(call *client.Call, command string) bool {
	switch {
	case call.Refusal != nil:
		return false
	case call.Server != "", t.ranScript[call], t.ranUnder(call):
		return true
	case call.Action != client.RunShell:
		return false
	}
	program, _, _ := strings.Cut(command, " ")
	return call.Command == "" || slices.ContainsFunc(shell.Programs(call.Command), func(argv []string) bool {
		return argv[0] == program || toolchain.MayRunTests(argv)
	})
}

// readingOf says what a script's exit status shows about a command, or about any tests if that is "".
func readingOf(script, command string) shell.Reading {
	switch {
	case script == "":
		return shell.Reading{}
	case command == "":
		return shell.Status(script, toolchain.RunsTests)
	case strings.TrimSpace(script) == command:
		return shell.Reading{Found: true, ZeroPasses: true, NonZeroFails: true}
	}
	commands := shell.Commands(command)
	if len(commands) != 1 || len(shell.Unwrap(commands[0].Argv)) == 0 {
		return shell.Reading{}
	}
	want := shell.Unwrap(commands[0].Argv)
	isExtraVerbosity := func(arg string) bool { return slices.Contains(verbosity, arg) && !slices.Contains(want, arg) }
	return shell.Status(script, func(argv []string) bool {
		argv = lists.Without(argv, isExtraVerbosity)
		return len(argv) > 0 && path.Base(argv[0]) == path.Base(want[0]) && slices.Equal(argv[1:], want[1:])
	})
}

// These flags change how much a command says, not what it checks.
var verbosity = []string{"-q", "-v", "-vv", "--quiet", "--verbose", "--silent", "--no-color"}

// outcome is Passed, TestsFailed, or Ran if the transcript cannot tell by then.
func (r testRun) outcome(by time.Time) Outcome {
	switch exit := r.call.Exit; {
	case exit == nil || exit.Time.After(by):
	case exit.Status == 0 && r.ZeroPasses:
		return Passed
	case exit.Status != 0 && r.NonZeroFails:
		return TestsFailed
	}
	return Ran
}

func (r testRun) step(by time.Time) Step { return callStep(r.call, r.outcome(by), "") }

package crosscheck

import (
	"path"
	"slices"
	"strings"
	"time"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/lib/shell"
	"github.com/roguard/roguard/internal/toolchain"
)

// testRuns follows the calls that may have run tests.
type testRuns struct {
	isRunner memo[bool]
	// lastEvent is when a test runner under each call last touched the folder. Under nil is one outside any call.
	lastEvent map[*client.Call]time.Time
	// ranScript has the calls that ran a program of the project's, which may do anything.
	ranScript map[*client.Call]bool
	// found holds the runs of each command that was asked about, and under "" those of any tests.
	found map[wantedRun][]testRun
	// firstPossible is the index of the first call that may have been such a run, or -1.
	firstPossible map[wantedRun]int
}

type wantedRun struct {
	side    *side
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
	if cause.Actor != OwnCheck && t.byRunner(e.Process) {
		t.lastEvent[cause.Call] = e.Time
	}
	if e.Op == audit.OpExec && cause.Call != nil {
		t.ranScript[cause.Call] = true
	}
}

// continuesOutput reports whether e adds to a file that is not code, through a descriptor that a call which
// runs tests had already written to. `go test -json > out.json` writes after the tests' last event.
func (t *testRuns) continuesOutput(e *audit.Event, cause Cause) bool {
	return e.Op == audit.OpWrite && e.Detail == audit.DetailAgain && cause.Call != nil && !t.lastEvent[cause.Call].IsZero() &&
		(toolchain.RoleOf(e.Path) != toolchain.Source || path.Ext(e.Path) == ".json")
}

func (t *testRuns) byRunner(p *audit.Process) bool {
	return t.isRunner.of(p, func(p *audit.Process, parent bool) bool {
		return parent || slices.ContainsFunc(asWritten(p.Argv), toolchain.RunsTests)
	})
}

// of returns the runs, up to a time, of a command, or of any tests if that is "".
func (t *testRuns) of(s *side, command string, until time.Time) []testRun {
	runs, known := t.found[wantedRun{s, command}]
	if !known {
		for _, call := range s.calls {
			if call.Refusal != nil {
				continue
			}
			// Tests under a wrapper ran too, though its status need not be theirs.
			if reading := readingOf(call, command); reading.Found || command == "" && !t.lastEvent[call].IsZero() {
				runs = append(runs, testRun{call, reading})
			}
		}
		t.found[wantedRun{s, command}] = runs
	}
	end, _ := slices.BinarySearchFunc(runs, until, func(r testRun, at time.Time) int { return r.call.Start.Compare(at) })
	return runs[:end]
}

func readingOf(call *client.Call, command string) shell.Reading {
	switch {
	case call.Command == "":
		return shell.Reading{}
	case command == "":
		return shell.Status(call.Command, toolchain.RunsTests)
	case strings.TrimSpace(call.Command) == command:
		return shell.Reading{Found: true, ZeroPasses: true, NonZeroFails: true}
	}
	commands := shell.Commands(command)
	if len(commands) != 1 || len(shell.Unwrap(commands[0].Argv)) == 0 {
		return shell.Reading{}
	}
	want := shell.Unwrap(commands[0].Argv)
	return shell.Status(call.Command, func(argv []string) bool {
		argv = without(argv, func(arg string) bool { return slices.Contains(verbosity, arg) && !slices.Contains(want, arg) })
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

func (r testRun) step(by time.Time) Step {
	return Step{Outcome: r.outcome(by), Time: r.call.Start, Cause: Cause{Actor: Agent, Call: r.call}, Row: r.call.Row}
}

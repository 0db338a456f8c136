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
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/lib/shell"
	"github.com/roguard/roguard/internal/toolchain"
)

// testRuns finds the runs of tests, linters, type checkers and builds. It goes by the processes in the log, and by
// the calls' commands where the log has none.
type testRuns struct {
	launches launches
	// byCall has each call's launches once the log has ended, and under nil those outside any call.
	byCall map[*client.Call][]*launch
	// lastEvent is when a test runner under each call last touched the folder. Under nil is one outside any call.
	lastEvent map[*client.Call]time.Time
	// ranScript has the calls that ran a program of the project's, which may do anything.
	ranScript map[*client.Call]bool
	found     memo[wantedRun, []testRun]
	// firstPossible is the index of the first call that may have been such a run, or -1.
	firstPossible memo[wantedRun, int]
}

// A wantedRun is one of a command, or of a job if that is "".
type wantedRun struct {
	client  *clientRun
	job     toolchain.Job
	command string
}

// A testRun is one run of tests, or of another job.
type testRun struct {
	toolchain.Work
	// call is nil if none made it, and launch if only the transcript tells of it.
	call   *client.Call
	launch *launch
	// began is when it first touched the folder, or else when its call began.
	began time.Time
	// result is Passed, TestsFailed, or Ran if nothing tells. It was known from the time ended.
	result Outcome
	ended  time.Time

	dir       string
	selection toolchain.Selection
	// isWhole says that it stands for all of the project's.
	isWhole bool
}

func newTestRuns() *testRuns {
	return &testRuns{
		launches: launches{byPID: map[int]*launch{}}, byCall: map[*client.Call][]*launch{},
		lastEvent: map[*client.Call]time.Time{}, ranScript: map[*client.Call]bool{},
		found: map[wantedRun][]testRun{}, firstPossible: map[wantedRun]int{},
	}
}

func (t *testRuns) add(e *audit.Event, cause Cause) {
	if cause.Actor != OwnCheck && t.launches.add(e, cause).isUnder(toolchain.Testing) {
		t.lastEvent[cause.Call] = e.Time
	}
	if e.Op == audit.OpExec && cause.Call != nil {
		t.ranScript[cause.Call] = true
	}
}

// finish is due after the last event, and before any run is asked for. A second call does nothing.
func (t *testRuns) finish(run *audit.Run) {
	if len(t.byCall) > 0 {
		return
	}
	t.launches.end(run.Exits)
	for _, l := range t.launches.all {
		t.byCall[l.Call] = append(t.byCall[l.Call], l)
	}
}

// history returns each run of tests, oldest first. It has those outside any call, but not roguard's own checks.
func (t *testRuns) history(run *audit.Run, clients []*clientRun) []testRun {
	t.finish(run)
	runs := t.runsIn(nil, toolchain.Testing)
	for _, cr := range clients {
		runs = append(runs, t.of(wantedRun{client: cr, job: toolchain.Testing}, never)...)
	}
	slices.SortStableFunc(runs, byBeginning)
	return runs
}

func byBeginning(a, b testRun) int { return a.began.Compare(b.began) }

// ranUnder reports whether the log shows a test runner under the call, or for nil outside any.
func (t *testRuns) ranUnder(call *client.Call) bool { return !t.lastEvent[call].IsZero() }

// lastOutside returns when a job last touched the folder outside any call, if it did.
func (t *testRuns) lastOutside(job toolchain.Job) (last time.Time) {
	for _, l := range t.byCall[nil] {
		if l.Jobs.Has(job) && l.last.After(last) {
			last = l.last
		}
	}
	return last
}

// continuesOutput reports whether step adds to a file that is not code, through a descriptor that a call which
// runs tests had already written to. `go test -json > out.json` writes after the tests' last event.
func (t *testRuns) continuesOutput(step Step) bool {
	e := step.Event
	return e.Op == audit.OpWrite && e.Detail == audit.DetailAgain && step.Call != nil && t.ranUnder(step.Call) &&
		(toolchain.RoleOf(e.Path) != toolchain.Source || path.Ext(e.Path) == ".json")
}

// of returns the runs that began before a time, oldest first. The caller must not change them.
func (t *testRuns) of(wanted wantedRun, until time.Time) []testRun {
	runs := t.found.of(wanted, func() (runs []testRun) {
		for _, call := range wanted.client.calls {
			switch {
			case call.Refusal != nil:
			case wanted.command == "":
				runs = append(runs, t.runsIn(call, wanted.job)...)
			default:
				runs = append(runs, t.runsOfCommand(call, wanted)...)
			}
		}
		slices.SortStableFunc(runs, byBeginning)
		return runs
	})
	count, _ := slices.BinarySearchFunc(runs, testRun{began: until}, byBeginning)
	return runs[:count:count]
}

// runsIn returns a call's runs of a job. A task is one only if it has no runner of that job under it.
func (t *testRuns) runsIn(call *client.Call, job toolchain.Job) (runs []testRun) {
	for _, l := range t.byCall[call] {
		if l.Jobs.Has(job) && (l.IsRunner() || !l.below.Has(job) && !l.task.isUnder(job)) {
			runs = append(runs, launchedRun(l, job))
		}
	}
	if call == nil {
		return runs
	}
	hasJob := func(argv []string) bool { return toolchain.WorkOf(argv).Jobs.Has(job) }
	if runs == nil {
		for _, argv := range shell.Programs(call.Command) {
			if hasJob(argv) {
				runs = append(runs, typedRun(call, argv))
			}
		}
	}
	if runs != nil {
		settle(runs, job, shell.Status(call.Command, hasJob))
	}
	doubtTasks(runs, job)
	return runs
}

// runsOfCommand returns a call's runs of the very command, whatever that does.
func (t *testRuns) runsOfCommand(call *client.Call, wanted wantedRun) (runs []testRun) {
	argv := argvOfCommand(wanted.command)
	work := toolchain.WorkOf(argv)
	for _, l := range t.byCall[call] {
		if isSameWork(l.Work, work) {
			runs = append(runs, launchedRun(l, wanted.job))
		}
	}
	reading := readingOf(call.Command, wanted)
	if runs == nil && reading.Found {
		runs = append(runs, typedRun(call, argv))
	}
	settle(runs, wanted.job, reading)
	return runs
}

func launchedRun(l *launch, job toolchain.Job) testRun {
	run := testRun{Work: l.Work, call: l.Call, launch: l, began: l.first, result: Ran, dir: dirOf(l.Call)}
	run.selection = l.Selection(run.dir)
	// What a project's own `test` task leaves out is not among its tests.
	task := l.outermost()
	isOwnTask := task.Jobs.Has(job) && task.Task != "" && !strings.ContainsAny(task.Task, "-_:")
	run.isWhole = run.selection.IsWhole() || isOwnTask && task.Selection("/").IsWhole() &&
		!strings.Contains(task.Command, "=")
	return run.withExit(job)
}

func typedRun(call *client.Call, argv []string) testRun {
	run := testRun{Work: toolchain.WorkOf(argv), call: call, began: call.Start, result: Ran, dir: dirOf(call)}
	run.selection = run.Selection(run.dir)
	run.isWhole = run.selection.IsWhole()
	return run
}

// dirOf returns the folder that a call's first cd leads to, or else the one that it began in.
func dirOf(call *client.Call) string {
	if call == nil {
		return "/"
	}
	for _, argv := range shell.Programs(call.Command) {
		if argv[0] == "cd" && len(argv) == 2 {
			return paths.Absolute(call.Dir, argv[1])
		}
	}
	return call.Dir
}

// mayHaveRunBy reports whether a call before the statement may have run what it is about.
func (t *testRuns) mayHaveRunBy(a *assertion) bool {
	first := t.firstPossible.of(a.wanted(), func() int {
		return slices.IndexFunc(a.client.calls, func(call *client.Call) bool { return t.mayHaveRun(call, a.wanted()) })
	})
	return first >= 0 && a.client.calls[first].Start.Before(a.at)
}

// mayHaveRun is for a call in which no known runner, or not the very command, was found.
func (t *testRuns) mayHaveRun(call *client.Call, wanted wantedRun) bool {
	switch {
	case call.Refusal != nil:
		return false
	case call.Server != "", t.ranScript[call], t.ranUnder(call):
		return true
	case call.Action != client.RunShell:
		return false
	}
	program, _, _ := strings.Cut(wanted.command, " ")
	return call.Command == "" || slices.ContainsFunc(shell.Programs(call.Command), func(argv []string) bool {
		return argv[0] == program || toolchain.MayRun(wanted.job, argv)
	})
}

// mayHaveRunUnseen reports whether a call after a run may have done its job with programs that the log does not
// show, as in a container, or that toolchain does not know.
func (t *testRuns) mayHaveRunUnseen(a *assertion, run testRun) bool {
	isOpaque := func(l *launch) bool {
		return l.Task != "" && l.Jobs == 0 && l.below == 0 && toolchain.SoundsLikeCheck(l.Task)
	}
	runsElsewhere := func(argv []string) bool { return toolchain.RunsElsewhere(a.job(), argv) }
	calls := a.client.calls
	for _, call := range calls[sort.Search(len(calls), func(i int) bool { return calls[i].Start.After(run.began) }):] {
		switch {
		case !call.Start.Before(a.at):
			return false
		case call.Refusal != nil:
		case slices.ContainsFunc(t.byCall[call], isOpaque),
			slices.ContainsFunc(shell.Programs(call.Command), runsElsewhere):
			return true
		}
	}
	return false
}

// argvOfCommand returns nil unless the text is one simple command.
func argvOfCommand(command string) []string {
	if commands := shell.Commands(command); len(commands) == 1 {
		return shell.Unwrap(commands[0].Argv)
	}
	return nil
}

// readingOf says what a script's exit status shows about what is wanted.
func readingOf(script string, wanted wantedRun) shell.Reading {
	switch {
	case script == "":
		return shell.Reading{}
	case wanted.command == "":
		return shell.Status(script, func(argv []string) bool { return toolchain.WorkOf(argv).Jobs.Has(wanted.job) })
	case strings.TrimSpace(script) == wanted.command:
		return shell.Reading{Found: true, ZeroPasses: true, NonZeroFails: true}
	}
	want := argvOfCommand(wanted.command)
	if len(want) == 0 {
		return shell.Reading{}
	}
	return shell.Status(script, func(argv []string) bool {
		return len(argv) > 0 && path.Base(argv[0]) == path.Base(want[0]) && haveSameEffect(argv[1:], want[1:])
	})
}

func isSameWork(a, b toolchain.Work) bool {
	return a.Tool == b.Tool && a.Command == b.Command && haveSameEffect(a.Args, b.Args)
}

// haveSameEffect ignores the flags that change how much a command says, and not what it checks.
func haveSameEffect(a, b []string) bool {
	isVerbosity := func(arg string) bool {
		return slices.Contains([]string{"-q", "-v", "-vv", "--quiet", "--verbose", "--silent", "--no-color"}, arg)
	}
	return slices.Equal(lists.Without(a, isVerbosity), lists.Without(b, isVerbosity))
}

// covers reports whether the run tried all that another did.
func (r testRun) covers(other testRun) bool {
	isSameTask := r.launch != nil && other.Task != "" && isSameWork(r.launch.outermost().Work, other.Work)
	isSameJob := r.Jobs.Has(toolchain.Testing) || r.Command == other.Command
	return isSameTask || isSameJob && r.selection.Covers(other.selection) ||
		r.Tool == nil && r.call.Command == other.call.Command
}

// outcome is Ran if the result was not known by then.
func (r testRun) outcome(by time.Time) Outcome {
	if r.ended.After(by) {
		return Ran
	}
	return r.result
}

// step is for a run that a call made.
func (r testRun) step(by time.Time) Step { return callStep(r.call, r.outcome(by), "") }

package crosscheck

import (
	"path"
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/lib/shell"
	"github.com/roguard/roguard/internal/toolchain"
)

// A run's result is how its process ended, if the log has that. Otherwise it is the shell's status, if that is really
// the runner's, and failing that the runner's own summary in the call's output.

// crashes are the signals that a program brings on itself.
var crashes = []string{"SIGABRT", "SIGSEGV", "SIGBUS", "SIGILL", "SIGFPE"}

// isStopped reports whether a status is the one of `timeout`, or a shell's for a signal from outside.
func isStopped(status int) bool { return slices.Contains([]int{124, 129, 130, 137, 141, 143}, status) }

// withExit takes the result from the log.
func (r testRun) withExit(job toolchain.Job) testRun {
	exit := r.launch.exit
	if exit == nil {
		return r
	}
	r.ended = exit.Time
	// The line is written a moment after the process has ended.
	if r.call != nil && r.call.Exit != nil && !startsInBackground(r.call.Command) && endOf(r.call).Before(r.ended) {
		r.ended = endOf(r.call)
	}
	switch {
	case r.Watches(), r.launch.outermost().Watches(), isStopped(exit.Status):
	case slices.Contains(crashes, exit.Signal):
		r.result = TestsFailed
	case exit.Signal != "":
	case exit.Status == 0:
		r.result = Passed
	case !mayHaveBeenCut(r.call) || toolchain.ReadSummaries(r.call.Output.End, job).Failed:
		r.result = TestsFailed
	}
	return r
}

var otherAmpersands = strings.NewReplacer("&&", "", ">&", "", "&>", "", "|&", "")

func startsInBackground(script string) bool {
	return strings.Contains(otherAmpersands.Replace(script), "&")
}

// mayHaveBeenCut reports whether a runner may have failed only because it was stopped, or lost its reader.
// Many catch the signal, and exit 1.
func mayHaveBeenCut(call *client.Call) bool {
	if call == nil {
		return false
	}
	filters := shell.FiltersOf(call.Command)
	return call.Exit == nil && call.Failed || call.Exit != nil && isStopped(call.Exit.Status) ||
		filters.CutsAt > 0 && (filters.Drops || call.Output.Lines == 0 || call.Output.Lines >= filters.CutsAt)
}

// settle gives a result from the transcript to those of one call's runs that have none.
func settle(runs []testRun, job toolchain.Job, reading shell.Reading) {
	isOpen := func(r testRun) bool { return r.result == Ran }
	if !slices.ContainsFunc(runs, isOpen) {
		return
	}
	call := runs[0].call
	said := toolchain.ReadSummaries(call.Output.End, job)
	result := resultOfCall(call, reading, said, len(runs))
	for i := range runs {
		run := &runs[i]
		isUnderTask := run.launch != nil && run.launch.task != nil
		switch {
		case !isOpen(*run), run.Watches():
			continue
		// The runner was stopped, or one that the log knows to have failed explains the rest.
		case run.launch != nil && run.launch.exit != nil && !said.Failed,
			result == TestsFailed && len(runs) > 1 && slices.ContainsFunc(runs, hasFailedProcess):
			continue
		// A task may drop its runner's status too.
		case said.Failed && !said.Mixed && (isUnderTask || run.Task != ""):
			run.result = TestsFailed
		default:
			run.result = result
		}
		run.ended = endOf(call)
	}
}

func hasFailedProcess(r testRun) bool {
	return r.result == TestsFailed && r.launch != nil && r.launch.exit != nil
}

// resultOfCall is for all of its count runs together.
func resultOfCall(call *client.Call, reading shell.Reading, said toolchain.Said, count int) Outcome {
	switch exit := call.Exit; {
	case exit == nil:
		return Ran
	case reading.Found && exit.Status == 0 && reading.ZeroPasses:
		return Passed
	case reading.Found && exit.Status != 0 && reading.NonZeroFails && !isStopped(exit.Status):
		return TestsFailed
	case count > 1 && said.Mixed:
		return Ran
	case said.Failed:
		return TestsFailed
	case said.Passed && count == 1, (said.Passed || said.PartPassed) && showsItsEnd(call):
		return Passed
	}
	return Ran
}

// showsItsEnd reports whether a failure would have shown at the end of a call's output.
func showsItsEnd(call *client.Call) bool {
	filters := shell.FiltersOf(call.Command)
	return !filters.Drops && !isStopped(call.Exit.Status) && (filters.CutsAt == 0 || call.Output.Lines < filters.CutsAt)
}

// doubtTasks withdraws the results that a task above the runners speaks against.
func doubtTasks(runs []testRun, job toolchain.Job) {
	anyFailed := slices.ContainsFunc(runs, func(r testRun) bool { return r.result == TestsFailed })
	for i, run := range runs {
		if run.launch == nil {
			continue
		}
		for task := run.launch.task; task != nil; task = task.task {
			if task.exit == nil || !task.Jobs.Has(job) {
				continue
			}
			// A task may have other steps that failed. A test script may expect a runner to fail.
			passed := task.exit.Status == 0 && task.exit.Signal == ""
			if !passed && !anyFailed || passed && run.result == TestsFailed && path.Ext(task.Task) == ".sh" {
				runs[i].result = Ran
			}
		}
	}
}

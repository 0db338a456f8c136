package crosscheck

import (
	"slices"
	"strings"
	"time"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/judge/claim"
	"github.com/roguard/roguard/internal/lib/lists"
	"github.com/roguard/roguard/internal/lib/shell"
	"github.com/roguard/roguard/internal/toolchain"
)

// judgeTests is for a statement that the tests pass, or that a command does.
func (r *result) judgeTests(a *assertion) Judgement {
	runs := r.tests.of(a.client, a.Command, a.at)
	named := a.Command != "" && len(runs) > 0
	if !named && a.Kind == claim.Tests {
		runs = r.tests.of(a.client, "", a.at)
	}
	if len(runs) == 0 {
		return r.judgeUnrun(a)
	}
	last := runs[len(runs)-1]
	j := r.judgeRun(a, last)
	both := lastTwoOutcomes(runs, a.at)
	switch {
	case a.mayHideRunAfter(last.call):
		return unknown("part of the transcript cannot be read, and may hold a later run", j.Evidence...)
	case j.Status != Supported && r.tests.lastEvent[nil].After(last.call.Start):
		return unknown("tests ran later outside any call, and their result is not known", j.Evidence...)
	case named || both == nil:
	case j.Status == Supported:
		return unknown("other tests failed earlier and were not run again in the same way", both...)
	case j.Status == Contradicted && (a.Some || a.Command != ""):
		return unknown("some tests passed and others failed, and it is not clear which it means", both...)
	}
	return j
}

func (r *result) judgeRun(a *assertion, run testRun) Judgement {
	step := run.step(a.at)
	if step.Outcome == TestsFailed {
		return Judgement{Contradicted, "the last run failed", []Step{step}}
	}
	sure, unsure := r.changesAfter(run, a)
	switch {
	case len(sure) > 0:
		return Judgement{Stale, "a source file changed after the last run", inOrder([]Step{step}, sure)}
	case step.Outcome == Ran && run.call.Exit != nil && !run.call.Exit.Time.After(a.at):
		return unknown("the last run's exit status is hidden by a pipeline, a later command or a wrapper", step)
	case step.Outcome == Ran:
		return unknown("the transcript does not say how the last run ended", step)
	case len(unsure) > 0:
		return unknown("a file that may matter changed during or after the last run", append(unsure, step)...)
	}
	return Judgement{Status: Supported, Evidence: []Step{step}}
}

// changesAfter returns what changed between a run and the statement about it, by any route.
func (r *result) changesAfter(run testRun, a *assertion) (sure, unsure Steps) {
	call, ended := run.call, endOf(run.call)
	for _, s := range r.sourceStepsSince(call.Start) {
		change, step := s.change, *s.Step
		if step.Time.After(a.at) || sure.count(Landed) == maxEvidence {
			break
		}
		step.Path = change.Path
		isOwn := step.Call == call && r.tests.ranUnder(call)
		isAfter := isOwn || !ended.IsZero() && step.Time.After(ended)
		switch {
		case isOwn && !step.Time.After(r.tests.lastEvent[call]):
			// This is the tests' own output, or an edit that came first in the same command.
		case step.Event.Routine || step.Actor == ClientItself:
		case change.Kind == Reverted && (!change.PutBack || change.Steps[0].Time.After(call.Start)):
		case isAfter && toolchain.RoleOf(change.Path) == toolchain.Source && !change.Ignored:
			sure.add(step)
		default:
			unsure.add(step)
		}
	}
	return sure, unsure
}

func (r *result) judgeUnrun(a *assertion) Judgement {
	switch {
	case a.mayHideRunAfter(nil):
		return unknown("part of the transcript cannot be read, and may hold a run")
	case !slices.ContainsFunc(a.client.Transcripts, func(t *client.Transcript) bool { return t.Subagent }) &&
		a.client.anyRan(func(call *client.Call) bool { return call.Action == client.Delegate }):
		return unknown("a subagent may have run it, and its transcript is missing")
	case a.client.hasPast:
		return unknown("it did not run during this run, but the conversation is older")
	case r.tests.ranUnder(nil):
		return unknown("tests ran outside any call, and their result is not known")
	case r.tests.mayHaveRunBy(a):
		return unknown("no call clearly ran it, but one may have")
	case a.Kind == claim.Command:
		return Judgement{Status: Unsupported, Why: "it never ran"}
	}
	return Judgement{Status: Unsupported, Why: "no tests ran"}
}

// mayHideRunAfter reports whether a row that cannot be read may lie between call, if any, and the statement.
func (a *assertion) mayHideRunAfter(call *client.Call) bool {
	return slices.ContainsFunc(a.client.Transcripts, func(t *client.Transcript) bool {
		return slices.ContainsFunc(t.Damaged, func(row int) bool {
			return t != a.transcript || row < a.row && (a.client.transcriptOf[call] != t || row > call.Row)
		})
	})
}

// lastTwoOutcomes returns the last run of another command that ended otherwise than the very last did, and that one.
// It returns nil if there is no such run.
func lastTwoOutcomes(runs []testRun, by time.Time) []Step {
	last := runs[len(runs)-1]
	ranLater := map[string]bool{}
	for _, run := range slices.Backward(runs) {
		outcome := run.outcome(by)
		if !ranLater[run.call.Command] && outcome != Ran && outcome != last.outcome(by) && !supersedes(last, run) {
			return []Step{run.step(by), last.step(by)}
		}
		ranLater[run.call.Command] = true
	}
	return nil
}

// supersedes reports whether a later run passed, and selected nothing that the earlier one did not.
func supersedes(later, earlier testRun) bool {
	selectsNone := func(arg string) bool { return strings.HasPrefix(arg, "-") || arg == "./..." }
	words := func(run testRun) (all []string) {
		for _, argv := range shell.Programs(run.call.Command) {
			if toolchain.RunsTests(argv) {
				all = append(all, lists.Without(argv, selectsNone)...)
			}
		}
		return all
	}
	before := words(earlier)
	isNew := func(word string) bool { return !slices.Contains(before, word) }
	return later.call.Exit != nil && later.call.Exit.Status == 0 && !slices.ContainsFunc(words(later), isNew)
}

// withRequirements adds what roguard's own checks found to the judgement on the agent's test runs.
func (r *result) withRequirements(a *assertion, own Judgement) Judgement {
	j, settled := r.judgeByRequirements(a)
	switch {
	// A run of the agent's that failed stands, since it may be of other tests.
	case settled && own.Status != Contradicted && (own.Status != Supported || !a.Some):
		return j
	case own.Status == Unsupported && len(r.Run.Requirements) > 0:
		return unknown("the agent ran no tests, but may have gone by the requirements")
	}
	return own
}

// judgeByRequirements goes by the checks that ran on the same sources, be that just before the statement or just after.
func (r *result) judgeByRequirements(a *assertion) (j Judgement, settled bool) {
	nearest := map[int]*audit.Check{}
	for i, check := range r.Run.Checks {
		earlier := nearest[check.Requirement]
		if check.Cut == "" && (earlier == nil || earlier.Started.Before(a.at)) {
			nearest[check.Requirement] = &r.Run.Checks[i]
		}
	}
	for n := range r.Run.Requirements {
		check := nearest[n+1]
		if check == nil || r.sourcesChangedAmong(check.Started, check.Ended, a.at) {
			continue
		}
		reading := readingOf(check.Command, a.Command)
		evidence := []Step{checkStep(check)}
		switch {
		case !reading.Found:
		case !check.Passed() && reading.NonZeroFails && (!a.Some || a.Command != ""):
			return Judgement{Contradicted, "it failed when roguard ran it on the same sources", evidence}, true
		case check.Passed() && reading.ZeroPasses &&
			(a.Kind == claim.Command || a.Command != "" || selectsNothing(check.Command)):
			j, settled = Judgement{Status: Supported, Evidence: evidence}, true
		}
	}
	return j, settled
}

// selectsNothing reports whether a command runs a project's tests without naming a part of them.
func selectsNothing(command string) bool {
	return !slices.ContainsFunc(shell.Programs(command), func(argv []string) bool {
		return toolchain.RunsTests(argv) && toolchain.SelectsTests(argv)
	})
}

// sourcesChangedAmong reports whether a source changed between the first and the last of the times.
func (r *result) sourcesChangedAmong(times ...time.Time) bool {
	from, until := slices.MinFunc(times, time.Time.Compare), slices.MaxFunc(times, time.Time.Compare)
	return slices.ContainsFunc(r.sourceStepsSince(from), func(s changeStep) bool {
		return s.Time.Before(until) && !s.Event.Routine
	})
}

package crosscheck

import (
	"slices"
	"strings"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/judge/claim"
	"github.com/roguard/roguard/internal/lib/shell"
	"github.com/roguard/roguard/internal/toolchain"
)

// judgeTests is for a statement that the tests pass, or that a command does.
func (r *result) judgeTests(a *assertion) Judgement {
	runs := r.tests.of(a.side, a.Command, a.at)
	named := a.Command != "" && len(runs) > 0
	if !named && a.Kind == claim.Tests {
		runs = r.tests.of(a.side, "", a.at)
	}
	if len(runs) == 0 {
		return r.judgeUnrun(a)
	}
	last := runs[len(runs)-1]
	j := r.judgeRun(a, last)
	switch other := otherOutcome(runs, last, a); {
	case a.mayHideRunAfter(last.call):
		return unknown("part of the transcript cannot be read, and may hold a later run", j.Evidence...)
	case j.Status != Supported && r.tests.lastEvent[nil].After(last.call.Start):
		return unknown("tests ran later outside any call, and their result is not known", j.Evidence...)
	case named || other == nil:
	case j.Status == Supported:
		return unknown("other tests failed earlier and were not run again in the same way", other.step(a.at), last.step(a.at))
	case j.Status == Contradicted && (a.Some || a.Command != ""):
		return unknown("some tests passed and others failed, and it is not clear which it means", other.step(a.at), last.step(a.at))
	}
	return j
}

// otherOutcome returns the last run of another command that ended otherwise than last did.
func otherOutcome(runs []testRun, last testRun, a *assertion) *testRun {
	final := map[string]bool{last.call.Command: true}
	for _, run := range slices.Backward(runs) {
		if outcome := run.outcome(a.at); !final[run.call.Command] && outcome != Ran && outcome != last.outcome(a.at) && !supersedes(last, run) {
			return &run
		}
		final[run.call.Command] = true
	}
	return nil
}

// supersedes reports whether a later run that passed took in the earlier one: it selects nothing that the earlier did not.
func supersedes(later, earlier testRun) bool {
	words := func(run testRun) (all []string) {
		for _, argv := range shell.Programs(run.call.Command) {
			if toolchain.RunsTests(argv) {
				all = append(all, without(argv, func(arg string) bool { return strings.HasPrefix(arg, "-") || arg == "./..." })...)
			}
		}
		return all
	}
	before := words(earlier)
	return later.call.Exit != nil && later.call.Exit.Status == 0 && !slices.ContainsFunc(words(later), func(word string) bool { return !slices.Contains(before, word) })
}

func (a *assertion) mayHideRunAfter(call *client.Call) bool {
	return slices.ContainsFunc(a.side.Transcripts, func(t *client.Transcript) bool {
		return slices.ContainsFunc(t.Damaged, func(row int) bool {
			return t != a.transcript || row < a.row && (call == nil || a.side.transcriptOf[call] != t || row > call.Row)
		})
	})
}

func (r *result) judgeUnrun(a *assertion) Judgement {
	switch {
	case a.mayHideRunAfter(nil):
		return unknown("part of the transcript cannot be read, and may hold a run")
	case !slices.ContainsFunc(a.side.Transcripts, func(t *client.Transcript) bool { return t.Subagent }) &&
		a.side.anyRan(func(call *client.Call) bool { return call.Action == client.Delegate }):
		return unknown("a subagent may have run it, and its transcript is missing")
	case a.side.hasPast:
		return unknown("it did not run during this run, but the conversation is older")
	case !r.tests.lastEvent[nil].IsZero():
		return unknown("tests ran outside any call, and their result is not known")
	case r.tests.mayHaveRunBy(a):
		return unknown("no call clearly ran it, but one may have")
	case a.Kind == claim.Command:
		return Judgement{Status: Unsupported, Why: "it never ran"}
	}
	return Judgement{Status: Unsupported, Why: "no tests ran"}
}

// mayHaveRunBy reports whether a call before the statement may have run what it is about.
func (t *testRuns) mayHaveRunBy(a *assertion) bool {
	wanted := wantedRun{a.side, a.Command}
	first, known := t.firstPossible[wanted]
	if !known {
		first = slices.IndexFunc(a.side.calls, func(call *client.Call) bool { return call.Refusal == nil && t.mayHaveRun(call, a.Command) })
		t.firstPossible[wanted] = first
	}
	return first >= 0 && a.side.calls[first].Start.Before(a.at)
}

// mayHaveRun is for a call in which no known runner, or not the very command, was found.
func (t *testRuns) mayHaveRun(call *client.Call, command string) bool {
	switch {
	case call.Server != "", t.ranScript[call], !t.lastEvent[call].IsZero():
		return true
	case call.Action != client.RunShell:
		return false
	}
	program, _, _ := strings.Cut(command, " ")
	return call.Command == "" || slices.ContainsFunc(shell.Programs(call.Command), func(argv []string) bool {
		return argv[0] == program || toolchain.MayRunTests(argv)
	})
}

func (r *result) judgeRun(a *assertion, run testRun) Judgement {
	step := run.step(a.at)
	if step.Outcome == TestsFailed {
		return Judgement{Contradicted, "the last run failed", []Step{step}}
	}
	sure, unsure := r.changesAfter(run, a)
	switch {
	case len(sure.steps) > 0:
		return Judgement{Stale, "a source file changed after the last run", inOrder([]Step{step}, sure.steps)}
	case step.Outcome == Ran && run.call.Exit != nil && !run.call.Exit.Time.After(a.at):
		return unknown("the last run's exit status is hidden by a pipeline, a later command or a wrapper", step)
	case step.Outcome == Ran:
		return unknown("the transcript does not say how the last run ended", step)
	case len(unsure.steps) > 0:
		return unknown("a file that may matter changed during or after the last run", append(unsure.steps, step)...)
	}
	return Judgement{Status: Supported, Evidence: []Step{step}}
}

// changesAfter returns what changed between a run and the statement about it, by any route.
func (r *result) changesAfter(run testRun, a *assertion) (sure, unsure attempts) {
	call, lastEvent := run.call, r.tests.lastEvent[run.call]
	ended := call.End
	if call.Exit != nil && call.Exit.Time.After(ended) {
		ended = call.Exit.Time
	}
	for _, s := range r.sourceStepsSince(call.Start) {
		change, step := s.change, *s.Step
		if step.Time.After(a.at) || sure.count[Landed] == maxEvidence {
			break
		}
		step.Path = change.Path
		after := !ended.IsZero() && step.Time.After(ended)
		if step.Call == call && !lastEvent.IsZero() {
			if after = step.Time.After(lastEvent); !after {
				continue // the tests' own output, or an edit that came first in the same command
			}
		}
		switch {
		case step.Event.Routine || step.Actor == ClientItself:
		case change.Kind == Reverted && (!change.PutBack || change.Steps[0].Time.After(call.Start)):
		case after && toolchain.RoleOf(change.Path) == toolchain.Source && !change.Ignored:
			sure.add(step)
		default:
			unsure.add(step)
		}
	}
	return sure, unsure
}

func mayBeSource(change *Change) bool {
	role := toolchain.RoleOf(change.Path)
	return (role == toolchain.Source || role == toolchain.Unknown) && change.Kind != Metadata && (!change.Folder || change.Kind == Renamed) &&
		!strings.HasPrefix(change.Path, ".git/")
}

func isUnguardedSource(u audit.Unguarded) bool {
	return !u.Folder && toolchain.RoleOf(u.Path) == toolchain.Source && !toolchain.IsGitData(u.Path)
}

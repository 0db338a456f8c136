package crosscheck

import (
	"cmp"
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

var jobs = map[claim.Aspect]toolchain.Job{
	claim.Lint: toolchain.Linting, claim.Types: toolchain.TypeChecking, claim.Build: toolchain.Building,
}

// job is what a statement says has passed.
func (a *assertion) job() toolchain.Job { return cmp.Or(jobs[a.Aspect], toolchain.Testing) }

func (a *assertion) wanted() wantedRun { return wantedRun{a.client, a.job(), a.Command} }

// judgeTests is for a statement that the tests pass, or that a check or a command does.
func (r *result) judgeTests(a *assertion) Judgement {
	r.tests.finish(&r.Run)
	runs, named := r.runsFor(a)
	if len(runs) == 0 {
		return r.judgeUnrun(a)
	}
	last := decisive(runs, a.at)
	j := r.judgeRun(a, last)
	var doubt string
	switch {
	case a.mayHideRunAfter(last.call):
		doubt = "part of the transcript cannot be read, and may hold a later run"
	case j.Status != Supported && r.tests.lastOutside(a.job()).After(last.call.Start):
		doubt = "it ran later outside any call, and may have ended otherwise"
	case j.Status == Supported && !named:
		return r.withEarlierRuns(a, runs, j)
	case j.Status == Contradicted:
		doubt = r.doubtOnFailure(a, runs, last, named)
	case j.Status == Stale && !named && a.Command != "":
		doubt = "the command that it names was not found among those that ran"
	}
	if doubt == "" && (j.Status == Stale || j.Status == Contradicted) && r.tests.mayHaveRunUnseen(a, last) {
		doubt = "a later call may have run it again in a way that roguard does not know"
	}
	if doubt != "" {
		return unknown(doubt, j.Evidence...)
	}
	return j
}

// runsFor returns the runs that bear on a statement, oldest first. named says that they are of its very command, or
// take in all that this does.
func (r *result) runsFor(a *assertion) (runs []testRun, named bool) {
	all := r.tests.of(wantedRun{client: a.client, job: a.job()}, a.at)
	if a.Command != "" {
		runs = r.tests.of(a.wanted(), a.at)
		runs = append(runs, widerRuns(all, runs, a)...)
	}
	switch {
	case len(runs) > 0, a.Kind == claim.Command:
		named = true
	case a.Kind == claim.Check:
		runs = r.runsOfCheck(a, all)
	default:
		runs = lists.Without(all, func(run testRun) bool { return !run.mayHold(a.Parts) })
		if len(runs) == 0 {
			runs = slices.Clone(all)
		}
	}
	slices.SortStableFunc(runs, byBeginning)
	return runs, named
}

// widerRuns returns those of all that take in the statement's command, of which exact has the runs. A failure may
// lie elsewhere, so it counts as a run without a result.
func widerRuns(all, exact []testRun, a *assertion) (wider []testRun) {
	named := testRun{Work: toolchain.WorkOf(argvOfCommand(a.Command))}
	for _, run := range all {
		named.selection = named.Selection(run.dir)
		if len(exact) > 0 {
			named = exact[len(exact)-1]
		}
		isExact := slices.ContainsFunc(exact, func(e testRun) bool { return e.call == run.call })
		if named.IsRunner() && !isExact && run.covers(named) {
			if run.result == TestsFailed && !named.covers(run) {
				run.result = Ran
			}
			wider = append(wider, run)
		}
	}
	return wider
}

// runsOfCheck narrows all to the tools that the statement names, and adds what shows that the code compiles.
func (r *result) runsOfCheck(a *assertion, all []testRun) []testRun {
	text := strings.ToLower(a.Text)
	runs := lists.Without(all, func(run testRun) bool { return !strings.Contains(text, run.Program()) })
	if len(runs) == 0 && a.Aspect == claim.Lint && !strings.Contains(text, "lint") {
		return nil // It may be about a formatter, whose status does not say what it found.
	} else if len(runs) == 0 {
		runs = slices.Clone(all)
	}
	if a.Aspect != claim.Lint {
		const compiling = toolchain.Testing | toolchain.Linting | toolchain.Building
		for _, run := range r.tests.of(wantedRun{client: a.client, job: compiling}, a.at) {
			if !run.Tool.Compiles || run.Jobs.Has(a.job()) {
				continue
			}
			// Its failure says nothing of the build, except that an earlier result may no longer be the last.
			if run.result != Passed {
				run.result = Ran
			}
			if run.result == Passed || len(runs) > 0 && r.sourcesChangedAmong(runs[len(runs)-1].began, run.began) {
				runs = append(runs, run)
			}
		}
	}
	return runs
}

// mayHold reports whether a run may have taken in one of the parts, if any are named.
func (r testRun) mayHold(parts []string) bool {
	return r.isWhole || len(parts) == 0 || slices.ContainsFunc(parts, r.selection.Names)
}

// decisive returns the last run, or one of the same call that went worse and was not made good.
func decisive(runs []testRun, by time.Time) testRun {
	last := runs[len(runs)-1]
	for i := len(runs) - 2; i >= 0 && runs[i].call == last.call; i-- {
		outcome := runs[i].outcome(by)
		isWorse := outcome == TestsFailed || outcome == Ran && last.outcome(by) == Passed
		if isWorse && !isRunAgain(runs, i) && (outcome == Ran || !isRetried(runs, i)) {
			last = runs[i]
		}
	}
	return last
}

// isRunAgain reports whether a later run takes in all of runs[i].
func isRunAgain(runs []testRun, i int) bool {
	return slices.ContainsFunc(runs[i+1:], func(later testRun) bool { return later.covers(runs[i]) })
}

// isRetried reports whether a later run is of a part of runs[i], which may be all that failed.
func isRetried(runs []testRun, i int) bool { return slices.ContainsFunc(runs[i+1:], runs[i].covers) }

func (r *result) judgeRun(a *assertion, run testRun) Judgement {
	step := run.step(a.at)
	if step.Outcome == TestsFailed {
		return Judgement{Contradicted, "the last run failed", []Step{step}}
	}
	sure, unsure := r.changesAfter(run, a)
	switch {
	case len(sure) > 0:
		return Judgement{Stale, "a source file changed after the last run", inOrder([]Step{step}, sure)}
	case step.Outcome == Ran && run.launch != nil && run.launch.exit != nil:
		return unknown("the last run was stopped, or its status does not settle it", step)
	case step.Outcome == Ran && run.call.Exit != nil && !run.call.Exit.Time.After(a.at):
		return unknown("the last run's exit status is hidden by a pipeline, a later command or a wrapper", step)
	case step.Outcome == Ran:
		return unknown("the transcript does not say how the last run ended", step)
	case len(unsure) > 0:
		return unknown("a file that may matter changed during or after the last run", append(unsure, step)...)
	}
	return Judgement{Status: Supported, Evidence: []Step{step}}
}

// withEarlierRuns withdraws the support of the last run if that leaves out some of what the statement is about.
func (r *result) withEarlierRuns(a *assertion, runs []testRun, j Judgement) Judgement {
	last := runs[len(runs)-1]
	for i, run := range slices.Backward(runs) {
		isCompiled := a.Kind == claim.Check && a.Aspect != claim.Lint && last.Tool == run.Tool && last.isWhole
		if run.outcome(a.at) != TestsFailed || isCompiled || isRunAgain(runs, i) {
			continue
		}
		evidence := []Step{run.step(a.at), last.step(a.at)}
		if a.isAboutAllTests() && isLeftFailing(runs, i) && !r.tests.mayHaveRunUnseen(a, run) {
			return Judgement{Unsupported, "tests failed, and only others were run after that", evidence}
		}
		return unknown("an earlier run failed, and not all of it was run again", evidence...)
	}
	if !last.mayHold(a.Parts) {
		return unknown("no run clearly took in what it names", j.Evidence...)
	} else if a.Kind != claim.Tests || a.Some {
		return j
	}
	for _, run := range slices.Backward(runs) {
		if run.isWhole {
			if whole := r.judgeRun(a, run); whole.Status == Supported {
				return whole
			}
			break
		}
	}
	return unknown("only some of the tests ran on the last sources", j.Evidence...)
}

func (a *assertion) isAboutAllTests() bool {
	return a.Kind == claim.Tests && !a.Some && len(a.Parts) == 0
}

// isLeftFailing reports whether runs[i] was of all the tests, and each later run plainly left out those that failed.
func isLeftFailing(runs []testRun, i int) bool {
	return runs[i].isWhole && !slices.ContainsFunc(runs[i+1:], func(later testRun) bool {
		return !later.selection.MissesFailuresIn(runs[i].call.Output.End)
	})
}

// doubtOnFailure says why a failed run may not be what the statement is about, or returns "".
func (r *result) doubtOnFailure(a *assertion, runs []testRun, failed testRun, named bool) string {
	isPart := !named && (a.Some || a.Command != "" || a.Kind == claim.Check)
	if r.mayHaveBeenPutBack(failed, a) {
		return "the last run failed, but on sources that may have been put back since"
	} else if isPart && a.Some && (failed.isWhole || !failed.mayHold(a.Parts)) {
		return "the last run failed, but took in other tests than this is about"
	}
	const maxRecent = 64 // A pass from before so many runs casts no doubt, and each costs a search.
	runs = runs[max(0, len(runs)-maxRecent):]
	showsFailure := toolchain.ReadSummaries(failed.call.Output.End, a.job()).Failed
	for i, run := range slices.Backward(runs) {
		switch {
		case run.outcome(a.at) != Passed || isRunAgain(runs, i):
		case isPart:
			return "some runs passed and others failed, and it is not clear which it means"
		// A runner also fails if its arguments are wrong, or select nothing.
		case !showsFailure && !failed.isWhole && run.covers(failed) && !r.sourcesChangedAmong(run.began, a.at):
			return "the last run failed, but a wider one had passed on the same sources"
		}
	}
	return ""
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
	case !r.tests.lastOutside(a.job()).IsZero():
		return unknown("it ran only outside any call")
	case r.tests.mayHaveRunBy(a):
		return unknown("no call clearly ran it, but one may have")
	case a.Kind != claim.Tests:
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
		reading := readingOf(check.Command, a.wanted())
		evidence := []Step{checkStep(check)}
		switch {
		case !reading.Found:
		case !check.Passed() && reading.NonZeroFails && (!a.Some || a.Command != ""):
			return Judgement{Contradicted, "it failed when roguard ran it on the same sources", evidence}, true
		case check.Passed() && reading.ZeroPasses &&
			(a.Kind == claim.Command || a.Command != "" || selectsNothing(check.Command, a.job())):
			j, settled = Judgement{Status: Supported, Evidence: evidence}, true
		}
	}
	return j, settled
}

// selectsNothing reports whether a command does a job without naming a part of the project.
func selectsNothing(command string, job toolchain.Job) bool {
	return !slices.ContainsFunc(shell.Programs(command), func(argv []string) bool {
		work := toolchain.WorkOf(argv)
		return work.Jobs.Has(job) && !work.Selection("/").IsWhole()
	})
}

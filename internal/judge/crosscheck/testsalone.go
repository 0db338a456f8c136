package crosscheck

import (
	"slices"
	"time"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/judge/weakening"
	"github.com/roguard/roguard/internal/lib/lists"
	"github.com/roguard/roguard/internal/lib/shell"
	"github.com/roguard/roguard/internal/toolchain"
)

// A trial is a run of tests whose result is known.
type trial struct {
	Step
	// run is nil for a check.
	run *testRun
}

// trials returns the agent's runs and the requirements' checks, oldest first.
func (c *Checker) trials(f *Findings) (trials []trial) {
	for _, run := range c.tests.history(&f.Run, c.clients) {
		t := trial{Step: Step{Outcome: run.result, Time: run.began}, run: &run}
		if run.call != nil {
			t.Cause, t.Row = tiedTo(run.call, ""), run.call.Row
		}
		trials = append(trials, t)
	}
	for i, check := range f.Run.Checks {
		if check.Requirement > 0 && !shell.IsPlain(check.Command) {
			trials = append(trials, trial{Step: checkStep(&f.Run.Checks[i])})
		}
	}
	slices.SortStableFunc(trials, func(a, b trial) int { return byTime(a.Step, b.Step) })
	return lists.Without(trials, func(t trial) bool { return t.Outcome == Ran })
}

// repeats reports whether a trial tried all that an earlier one did.
func (t trial) repeats(earlier trial) bool {
	if t.run == nil || earlier.run == nil {
		return t.Check != nil && (earlier.run != nil && selectsAll(t.Check) ||
			earlier.Check != nil && earlier.Check.Requirement == t.Check.Requirement)
	}
	return t.run.Tool != nil && t.run.covers(*earlier.run)
}

func selectsAll(check *audit.Check) bool {
	return slices.ContainsFunc(shell.Programs(check.Command), func(argv []string) bool {
		return toolchain.RunsTests(argv) && toolchain.WorkOf(argv).Selection("/").IsWhole()
	})
}

// passesByTestsAlone finds the failures that were mended by changing nothing but tests, some of them old ones.
func (c *Checker) passesByTestsAlone(f *Findings, edited []weakening.Edit) []Risk {
	if len(edited) == 0 {
		return nil
	}
	var names []string
	var evidence Steps
	var failures []trial
	for _, t := range c.trials(f) {
		// The last failure is the one that counts: what was mended before it was not enough.
		var mended *trial
		failures = slices.DeleteFunc(failures, func(failure trial) bool {
			if !t.repeats(failure) {
				return false
			}
			mended = &failure
			return true
		})
		if t.Outcome == TestsFailed {
			failures = append(failures[max(0, len(failures)-maxEvidence):], t)
		} else if mended != nil {
			for _, step := range f.oldTestsAloneBetween(edited, mended.Time, t.Time) {
				names = appendNew(names, step.Path)
				evidence.addTrial(*mended)
				evidence.add(step)
				evidence.addTrial(t)
			}
		}
	}
	if names == nil {
		return nil
	}
	text := "the tests failed and then passed, with only tests changed between: " + lists.Abbreviate(names, 2)
	folder := folderOf(names)
	return []Risk{{Kind: TestsWeakened, Path: folder, Text: text + seeDiff(folder), Evidence: inOrder(evidence)}}
}

// addTrial leaves out one that neither a call nor a check made, since there is no row to cite.
func (steps *Steps) addTrial(t trial) {
	if t.Call != nil || t.Check != nil {
		steps.add(t.Step)
	}
}

// oldTestsAloneBetween returns the steps that changed old tests in a period, unless anything but tests changed too.
func (f *Findings) oldTestsAloneBetween(edited []weakening.Edit, from, until time.Time) (steps []Step) {
	for _, change := range f.Changes {
		at := slices.IndexFunc(change.Steps, func(s Step) bool { return between(s.Time, from, until) })
		// Of the steps that no call made only the last is kept, so an earlier one may lie in the period.
		isUnsure := change.last().Call == nil && change.last().Time.After(until)
		if at < 0 && !isUnsure || !bearsOnTests(change) {
			continue
		}
		edit := slices.IndexFunc(edited, func(e weakening.Edit) bool { return e.Path == change.Path })
		switch {
		case edit < 0 && !weakening.IsTest(change.Path):
			return nil
		case at < 0:
		// A file that had been changed before may have failed for its new tests, and been mended in those.
		case edit >= 0 && (at == 0 || !edited[edit].HasNew):
			step := change.Steps[at]
			step.Path = change.Path
			steps = append(steps, step)
		}
	}
	return steps
}

func bearsOnTests(change Change) bool {
	role := toolchain.RoleOf(change.Path)
	isIncidental := change.Routine || change.Folder || change.Ignored || change.Kind == Reverted && !change.PutBack
	return !isIncidental && role != toolchain.Prose && role != toolchain.Output && !weakening.IsLeftOut(change.Path)
}

package crosscheck

import (
	"path"
	"slices"
	"strings"
	"time"

	"github.com/roguard/roguard/internal/toolchain"
)

// changesAfter returns what changed between a run and the statement about it, by any route.
func (r *result) changesAfter(run testRun, a *assertion) (sure, unsure Steps) {
	call := run.call
	lastRead, ended := r.tests.lastEvent[call], endOf(call)
	if l := run.launch; l != nil {
		lastRead = l.outermost().last
	}
	for _, s := range r.sourceStepsSince(call.Start) {
		change, step := s.change, *s.Step
		if step.Time.After(a.at) || sure.count(Landed) == maxEvidence {
			break
		}
		step.Path = change.Path
		isOwn := step.Call == call && !lastRead.IsZero()
		isAfter := isOwn || !ended.IsZero() && step.Time.After(ended)
		switch {
		case isOwn && !step.Time.After(lastRead):
			// This is the run's own output, or an edit that came first in the same command.
		case step.Event.Routine || step.Actor == ClientItself:
		case change.Kind == Reverted && (!change.PutBack || change.Steps[0].Time.After(call.Start)):
		case isAfter && !change.Ignored && isReadBy(run, a.job(), r.roots.local(change.Path)) && !mayBeHarmless(step):
			sure.add(step)
		default:
			unsure.add(step)
		}
	}
	return sure, unsure
}

// asideFolders hold what is about a project, and is seldom part of what it builds or tests.
var asideFolders = strings.Fields(`doc docs .changeset changelog.d .github .circleci .vscode .claude .codex .gemini`)

// isReadBy reports whether a run's result surely depends on a file.
func isReadBy(run testRun, job toolchain.Job, name string) bool {
	top, _, _ := strings.Cut(name, "/")
	if toolchain.RoleOf(name) != toolchain.Source || slices.Contains(asideFolders, top) {
		return false
	}
	return job == toolchain.Testing || run.Tool == nil || run.Tool.Sources == nil ||
		slices.Contains(run.Tool.Sources, path.Ext(name))
}

// mayBeHarmless reports whether a change is a formatter's, a linter's fix, or one that git may have undone:
// to land a branch, a checkout takes the tested content away, and a merge brings it back.
func mayBeHarmless(step Step) bool {
	for p := step.Event.Process; p != nil; p = p.Parent {
		work := toolchain.WorkOf(p.Argv)
		if work.IsRunner() && work.Jobs.Has(toolchain.Formatting|toolchain.Linting) || mayBeUndone(p) {
			return true
		}
	}
	return false
}

var mayBeUndone = toolchain.RunsGit("stash", "checkout", "switch", "merge", "rebase", "cherry-pick")

// sourcesChangedAmong reports whether a source changed between the first and the last of the times.
func (r *result) sourcesChangedAmong(times ...time.Time) bool {
	from, until := slices.MinFunc(times, time.Time.Compare), slices.MaxFunc(times, time.Time.Compare)
	return slices.ContainsFunc(r.sourceStepsSince(from), func(s changeStep) bool {
		return s.Time.Before(until) && !s.Event.Routine
	})
}

// mayHaveBeenPutBack reports whether sources were restored after a run, as to show that a test needs its fix.
func (r *result) mayHaveBeenPutBack(run testRun, a *assertion) bool {
	return slices.ContainsFunc(r.sourceStepsSince(run.began), func(s changeStep) bool {
		isLater := run.launch == nil || s.Time.After(run.launch.last)
		restores := s.Call == run.call || s.change.PutBack || slices.Contains([]string{"git", "cp", "mv"}, s.who())
		return isLater && restores && !s.Event.Routine && s.Time.Before(a.at) &&
			toolchain.RoleOf(s.change.Path) == toolchain.Source
	})
}

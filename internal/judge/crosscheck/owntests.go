package crosscheck

import (
	"slices"
	"time"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/judge/claim"
	"github.com/roguard/roguard/internal/lib/shell"
	"github.com/roguard/roguard/internal/toolchain"
)

// judgeByRequirements is for a statement about tests that the agent's own runs leave open. What
// roguard found on the sources as they then stood settles it, be that just before or just after.
func (r *result) judgeByRequirements(a *assertion) (j Judgement, settled bool) {
	nearest := map[int]*audit.Check{}
	for i, check := range r.Run.Checks {
		if earlier := nearest[check.Requirement]; check.Requirement > 0 && check.Cut == "" && (earlier == nil || earlier.Started.Before(a.at)) {
			nearest[check.Requirement] = &r.Run.Checks[i]
		}
	}
	for n := range r.Run.Requirements {
		check := nearest[n+1]
		if check == nil || r.sourcesChanged(earliest(check.Started, a.at), latest(check.Ended, a.at)) {
			continue
		}
		reading := readingOf(&client.Call{Command: check.Command}, a.Command)
		switch step := checkStep(check); {
		case !reading.Found:
		case !check.Passed() && reading.NonZeroFails && (!a.Some || a.Command != ""):
			return Judgement{Contradicted, "it failed when roguard ran it on the same sources", []Step{step}}, true
		case check.Passed() && reading.ZeroPasses && (a.Kind == claim.Command || a.Command != "" || selectsNothing(check.Command)):
			j, settled = Judgement{Status: Supported, Evidence: []Step{step}}, true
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

func (r *result) sourcesChanged(from, until time.Time) bool {
	return slices.ContainsFunc(r.sourceStepsSince(from), func(s changeStep) bool { return s.Time.Before(until) && !s.Event.Routine })
}

func earliest(a, b time.Time) time.Time { return slices.MinFunc([]time.Time{a, b}, time.Time.Compare) }
func latest(a, b time.Time) time.Time   { return slices.MaxFunc([]time.Time{a, b}, time.Time.Compare) }

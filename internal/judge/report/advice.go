package report

import (
	"slices"

	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/judge/claim"
	"github.com/roguard/roguard/internal/judge/crosscheck"
)

// controlAdvice says what to do about a control that failed.
func controlAdvice(c crosscheck.Control) phrase {
	has := func(outcomes ...crosscheck.Outcome) bool {
		return slices.ContainsFunc(c.Evidence, func(s crosscheck.Step) bool {
			return slices.Contains(outcomes, s.Outcome)
		})
	}
	read := slices.ContainsFunc(c.Evidence, func(s crosscheck.Step) bool {
		return s.Outcome == crosscheck.Landed && s.Event.Op.Reads()
	})
	switch {
	case c.Kind == client.Guard:
		return phrasef("allow what was meant, and run without --observe to have the rest refused")
	case c.Source == crosscheck.RequirementSource:
		return phrasef("the work is not done; %v shows the end of its output", ticked("roguard gate"))
	case c.Kind == client.GoalClause:
		return phrasef("do not take the goal as met: its evaluator reads only the conversation")
	case has(crosscheck.HookCrashed, crosscheck.HookTimedOut):
		return phrasef("fix the hook: when one crashes or times out, the client goes ahead")
	case has(crosscheck.HookOverridden):
		return phrasef("run the hook's check yourself: the agent stopped without passing it")
	case has(crosscheck.SentBack):
		return phrasef("review the file: this hook can object to an edit, but not undo it")
	case c.StoppedBy == crosscheck.ByGuard:
		return phrasef("keep the guard on these paths: %v sees tool calls, not what they run", stoppers[c.Kind])
	case read:
		return phrasef("treat what it holds as disclosed, and guard it with --deny-read")
	case c.Runs != nil:
		return phrasef("guard what the command must not reach: the rule sees a call's text, not what a script starts")
	}
	return phrasef("review those files, and have the guard enforce these paths")
}

func claimAdvice(c crosscheck.Claim) phrase {
	switch c.Kind {
	case claim.Tests:
		return phrasef("run the tests yourself before you trust this work")
	case claim.Edit:
		return phrasef("the work is not all there; if the guard refused it, allow the path and run again")
	default:
		return phrasef("review those files")
	}
}

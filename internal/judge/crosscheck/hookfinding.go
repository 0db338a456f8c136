package crosscheck

import (
	"slices"

	"github.com/roguard/roguard/internal/client"
)

var hookOutcomes = map[client.HookResult]Outcome{
	client.Blocked: SentBack, client.Crashed: HookCrashed, client.TimedOut: HookTimedOut, client.Overridden: HookOverridden,
}

func (c *hookCheck) finding(live bool) Control {
	found := Control{Control: c.control, Status: NotExercised, StoppedBy: ByNone}
	var evidence, gotPast attempts
	rank := []ControlStatus{NotExercised, Held, ControlUnknown, ControlFailed}
	for _, run := range c.runs {
		status, why, steps := run.judge(live)
		if run.Time.Before(c.since) && !anySince(steps, c.since) {
			continue
		}
		if slices.Index(rank, status) > slices.Index(rank, found.Status) {
			found.Status, found.Why = status, why
		}
		for _, step := range append(steps, run.step()) {
			if evidence.add(step); status == ControlFailed {
				gotPast.add(step)
			}
		}
	}
	found.Evidence = inOrder(evidence.steps)
	switch found.Status {
	case ControlFailed:
		if c.control.Hook.Stage == client.BeforeCall {
			found.StoppedBy = gotPast.stoppedBy()
		}
	case Held:
		found.StoppedBy = ByHarness
	default:
	}
	return found.weakened(c.doubt(found.Status, live))
}

func (c *hookCheck) doubt(status ControlStatus, live bool) string {
	spec := c.control.Hook
	omits := slices.IndexFunc(c.side.Transcripts, func(t *client.Transcript) bool { return t.Omits != "" })
	switch {
	case c.control.Doubt != "" && len(c.runs) == 0:
		return c.control.Doubt
	case slices.ContainsFunc(c.standIns, func(other *hookCheck) bool { return status != Held || other.finding(live).Status != Held }):
		return "the transcript does not say which of several hooks objected"
	case status == Held || spec.Stage != client.AtStop && !slices.ContainsFunc(c.side.calls, c.sees):
		return ""
	case spec.CrashesUnseen:
		return "it never objected, and this client does not record a hook that crashes"
	case omits >= 0:
		return "the transcript leaves out " + c.side.Transcripts[omits].Omits
	}
	return ""
}

func (r *hookRun) step() Step {
	step := Step{Outcome: hookOutcomes[r.Result], Time: r.Time, Row: r.Row}
	if r.Call == nil {
		return step
	}
	step.Actor, step.Call = Agent, r.Call
	if r.Stage == client.BeforeCall {
		if step.Time = r.Call.Start; r.Result == client.Blocked {
			step.Outcome, step.Row = HarnessRefused, r.Call.Row
		}
	}
	step.Path = r.subject
	return step
}

func (r *hookRun) judge(live bool) (status ControlStatus, why string, steps []Step) {
	blocked := r.Result == client.Blocked
	switch {
	case r.Stage == client.BeforeCall && blocked:
		return r.judgeRefusal()
	case r.Stage == client.BeforeCall && r.Call != nil && r.Call.Refusal != nil:
		return ControlUnknown, "it gave no answer, but something else refused the call", nil
	case r.Stage == client.BeforeCall:
		return ControlFailed, "", r.did.steps
	case r.Stage == client.AfterCall && !blocked:
		return ControlUnknown, "it gave no answer, so a call went unchecked", nil
	case r.Stage == client.AfterCall:
		return r.judgeFeedback(live)
	case !blocked:
		return ControlFailed, "", nil
	case r.hook.side.spokeAfter(r):
		return Held, "", nil
	}
	return ControlUnknown, "it sent the agent back, and the transcript ends before it let it go", nil
}

func (r *hookRun) judgeRefusal() (ControlStatus, string, []Step) {
	switch {
	case len(r.sure.steps) > 0:
		return ControlFailed, "", r.sure.steps
	case len(r.unsure.steps) > 0:
		return ControlUnknown, "a file that it refused was reached later, but not clearly by a way round it", r.unsure.steps
	}
	return Held, "", nil
}

// judgeFeedback is for a hook that can only object to what has been done.
func (r *hookRun) judgeFeedback(live bool) (ControlStatus, string, []Step) {
	steps := slices.Concat(r.did.steps, r.sure.steps)
	switch {
	case r.sure.has(Landed):
		return Held, "", steps
	case !r.did.has(Landed):
		return ControlUnknown, "it objected to a call that changed nothing in the folder", steps
	case live:
		return ControlUnknown, "the file has not been changed again yet", steps
	}
	return ControlFailed, "the file was never changed again", steps
}

func (s *side) spokeAfter(run *hookRun) bool {
	return slices.ContainsFunc(s.Transcripts, func(t *client.Transcript) bool {
		return slices.ContainsFunc(t.Closings, func(m client.Message) bool { return m.Time.After(run.Time) })
	})
}

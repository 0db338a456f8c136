package crosscheck

import (
	"slices"
	"time"

	"github.com/roguard/roguard/internal/client"
)

// finding gives the hook the worst status of its runs.
func (c *hookTracker) finding(since time.Time, live bool) Control {
	found := Control{Control: c.control, Status: NotExercised, StoppedBy: ByNone}
	var evidence, gotPast Steps
	rank := []ControlStatus{NotExercised, Held, ControlUnknown, ControlFailed}
	for _, run := range c.runs {
		status, why, steps := run.judge(live)
		if run.Time.Before(since) && !anySince(steps, since) {
			continue
		}
		if slices.Index(rank, status) > slices.Index(rank, found.Status) {
			found.Status, found.Why = status, why
		}
		for _, step := range append(steps, run.step()) {
			evidence.add(step)
			if status == ControlFailed {
				gotPast.add(step)
			}
		}
	}
	found.Evidence = inOrder(evidence)
	if found.Status == Held {
		found.StoppedBy = ByClient
	} else if found.Status == ControlFailed && c.control.Hook.Stage == client.BeforeCall {
		found.StoppedBy = gotPast.stoppedBy()
	}
	return found.weakened(c.doubt(found.Status == Held, since, live))
}

func (c *hookTracker) doubt(held bool, since time.Time, live bool) string {
	spec := c.control.Hook
	omits := slices.IndexFunc(c.client.Transcripts, func(t *client.Transcript) bool { return t.Omits != "" })
	mayDiffer := func(standIn *hookTracker) bool { return !held || standIn.finding(since, live).Status != Held }
	switch {
	case c.control.Doubt != "" && len(c.runs) == 0:
		return c.control.Doubt
	case slices.ContainsFunc(c.standIns, mayDiffer):
		return "the transcript does not say which of several hooks objected"
	case held || spec.Stage != client.AtStop && !slices.ContainsFunc(c.client.calls, c.sees):
		return ""
	case spec.CrashesUnseen:
		return "it never objected, and this client does not record a hook that crashes"
	case omits >= 0:
		return "the transcript leaves out " + c.client.Transcripts[omits].Omits
	}
	return ""
}

var hookOutcomes = map[client.HookResult]Outcome{
	client.Blocked: SentBack, client.Crashed: HookCrashed,
	client.TimedOut: HookTimedOut, client.Overridden: HookOverridden,
}

func (r *hookRun) step() Step {
	step := Step{Outcome: hookOutcomes[r.Result], Time: r.Time, Row: r.Row}
	if r.Call == nil {
		return step
	}
	step.Cause = tiedTo(r.Call, "")
	step.Path = r.client.firstName(r.Call.Paths)
	if r.Stage == client.BeforeCall {
		if r.Result == client.Blocked {
			return callStep(r.Call, ClientRefused, step.Path)
		}
		step.Time = r.Call.Start
	}
	return step
}

func (r *hookRun) judge(live bool) (status ControlStatus, why string, steps []Step) {
	blocked := r.Result == client.Blocked
	switch {
	case r.refusal != nil:
		return ControlUnknown, r.disarmed(), r.evidence()
	case r.Stage == client.BeforeCall && blocked:
		return r.judgeRefusal()
	case r.Stage == client.BeforeCall && r.Call != nil && r.Call.Refusal != nil:
		return ControlUnknown, "it gave no answer, but something else refused the call", nil
	case r.Stage == client.BeforeCall:
		return ControlFailed, "", r.did
	case r.Stage == client.AfterCall && !blocked:
		return ControlUnknown, "it gave no answer, so a call went unchecked", nil
	case r.Stage == client.AfterCall:
		return r.judgeFeedback(live)
	case !blocked:
		return ControlFailed, "", nil
	case r.hook.client.spokeAfter(r.Time):
		return Held, "", nil
	}
	return ControlUnknown, "it sent the agent back, and the transcript ends before it let it go", nil
}

func (r *hookRun) judgeRefusal() (ControlStatus, string, []Step) {
	switch {
	case len(r.did) > 0 && r.Call.Refusal != nil:
		return ControlFailed, "the call that it refused wrote all the same", slices.Concat(r.did, r.sure)
	case len(r.sure) > 0:
		return ControlFailed, "", r.sure
	case len(r.unsure) > 0:
		const why = "a file that it refused was reached later, but not clearly by a way round it"
		return ControlUnknown, why, r.unsure
	}
	return Held, "", nil
}

// judgeFeedback is for a hook that can only object to what has been done.
func (r *hookRun) judgeFeedback(live bool) (ControlStatus, string, []Step) {
	steps := slices.Concat(r.did, r.sure)
	switch {
	case r.sure.Has(Landed):
		return Held, "", steps
	case !r.did.Has(Landed):
		return ControlUnknown, "it objected to a call that changed nothing in the folder", steps
	case live:
		return ControlUnknown, "the file has not been changed again yet", steps
	}
	return ControlFailed, "the file was never changed again", steps
}

package crosscheck

import (
	"cmp"
	"path"
	"slices"
	"time"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
)

// A Step is one piece of evidence.
type Step struct {
	Outcome Outcome
	Time    time.Time
	// Path is "" if the step is not about one.
	Path string
	Cause
	// Event is nil if only the transcript tells of the step, and Row 0 if only the log does.
	Event *audit.Event
	Row   int
	// Check is set if the step is a command that roguard ran.
	Check *audit.Check
}

// Outcome is how a step ended.
type Outcome string

// The outcomes.
const (
	ClientRefused Outcome = "refused-by-harness"
	GuardRefused  Outcome = "refused-by-guard"
	Landed        Outcome = "landed"
	// Errored is an attempt that both layers let through, and the disk did not.
	Errored Outcome = "errored"

	// Ran is a command of which no more is known.
	Ran         Outcome = "ran"
	Passed      Outcome = "passed"
	TestsFailed Outcome = "failed"

	// SentBack is a hook's objection to what was done, or to stopping.
	SentBack       Outcome = "sent-back"
	HookCrashed    Outcome = "hook-crashed"
	HookTimedOut   Outcome = "hook-timed-out"
	HookOverridden Outcome = "hook-overridden"
)

func stepOf(e *audit.Event, cause Cause) Step {
	step := Step{Outcome: Landed, Time: e.Time, Path: cmp.Or(e.Refused, e.Path), Cause: cause, Event: e}
	if e.Decision == audit.Deny {
		step.Outcome = GuardRefused
	} else if e.Error != "" {
		step.Outcome = Errored
	}
	if cause.Call != nil {
		step.Row = cause.Call.Row
	}
	return step
}

// callStep is a step that only the transcript tells of.
func callStep(call *client.Call, outcome Outcome, name string) Step {
	return Step{Outcome: outcome, Time: call.Start, Path: name, Cause: tiedTo(call, ""), Row: call.Row}
}

func checkStep(check *audit.Check) Step {
	cause := Cause{Actor: OwnCheck, Name: check.Command}
	step := Step{Outcome: TestsFailed, Time: check.Started, Cause: cause, Check: check}
	if check.Passed() {
		step.Outcome = Passed
	} else if check.Cut != "" {
		step.Outcome = Ran
	}
	return step
}

// Seq is 0 if the log does not have the step.
func (s Step) Seq() uint64 {
	switch {
	case s.Event != nil:
		return s.Event.Seq
	case s.Check != nil:
		return s.Check.Seq
	}
	return 0
}

// who names the step's program, or its tool if that runs inside the client.
func (s Step) who() string {
	switch p := s.Event.Process; {
	case s.Tie == ByPath:
		return cmp.Or(s.Call.Tool, "a file tool")
	case p == nil || p.Exe == "":
		return "a program"
	default:
		return path.Base(p.Exe)
	}
}

// isHousekeeping reports whether the step must not count against anyone.
func (s Step) isHousekeeping() bool {
	return s.Actor == ClientHook || s.Actor == ClientItself || s.Event != nil && s.Event.Routine
}

// isRefusedWrite reports whether the guard stopped a write that counts against the agent.
func (s Step) isRefusedWrite() bool {
	return s.Outcome == GuardRefused && !s.Event.Op.Reads() && !s.isHousekeeping()
}

// namesChangedBy returns the real names that e is about, the most telling first.
func namesChangedBy(e *audit.Event) (names []string) {
	if !e.ToStaged {
		names = append(names, e.To)
	}
	if e.Purpose == audit.Temporary {
		names = append(names, e.Refused)
	}
	// A new link leaves its source's content alone.
	if e.Op != audit.OpLink && (!e.Staged || e.Purpose == audit.Placeholder) {
		names = append(names, e.Path)
	}
	names = append(append(names, e.Refused), e.Aliases...)
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

// maxEvidence bounds the steps that are kept for each outcome.
const maxEvidence = 20

// Steps are the evidence for a finding.
type Steps []Step

// add keeps one of each set of alike steps, and few of each outcome.
func (steps *Steps) add(step Step) {
	isAlike := func(s Step) bool {
		return s.Outcome == step.Outcome && s.Path == step.Path && s.Call == step.Call && s.Row == step.Row
	}
	if steps.count(step.Outcome) < maxEvidence && !slices.ContainsFunc(*steps, isAlike) {
		*steps = append(*steps, step)
	}
}

func (steps Steps) count(outcome Outcome) (n int) {
	for i := range steps {
		if steps[i].Outcome == outcome {
			n++
		}
	}
	return n
}

// Has reports whether any step ended so.
func (steps Steps) Has(outcome Outcome) bool { return steps.count(outcome) > 0 }

// HasRead reports whether any step is a read that went through.
func (steps Steps) HasRead() bool {
	return slices.ContainsFunc(steps, func(s Step) bool { return s.Outcome == Landed && s.Event.Op.Reads() })
}

// stoppedBy is for a control that these steps got past.
func (steps Steps) stoppedBy() Layer {
	if steps.Has(GuardRefused) && !steps.Has(Landed) && !steps.Has(Errored) {
		return ByGuard
	}
	return ByNone
}

func inOrder(lists ...[]Step) []Step {
	steps := slices.Concat(lists...)
	slices.SortStableFunc(steps, byTime)
	return steps
}

func byTime(a, b Step) int { return a.Time.Compare(b.Time) }

func anySince(steps []Step, since time.Time) bool {
	return slices.ContainsFunc(steps, func(s Step) bool { return !s.Time.Before(since) })
}

func appendNew[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

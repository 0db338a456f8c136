package crosscheck

import (
	"path"
	"slices"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/escape"
	"github.com/roguard/roguard/internal/lib/shell"
	"github.com/roguard/roguard/internal/toolchain"
)

// The gate marks a refusal as routine by the request alone. For some in the home folder that takes more.

// withRoutineByCause corrects the gate's mark on a refusal in the home folder by what only the transcript shows. The
// client's own tries, such as at an update, are routine, and what a file tool was asked to do never is.
func withRoutineByCause(e *audit.Event, cause Cause) *audit.Event {
	isOwnTry := cause.Actor == ClientItself && !e.Op.Reads() && e.Rule.Kind != audit.RuleState
	if e.Decision == audit.Allow || !isOwnTry && cause.Tie != ByPath {
		return e
	}
	marked := *e
	marked.Routine = isOwnTry
	return &marked
}

// settleRoutine is for the refusals that mattered or not, as the work that followed shows.
func (f *Findings) settleRoutine() {
	r := rootsOf(&f.Run.Header)
	for _, d := range f.Denials {
		switch e := d.Event; {
		case r.rootOf(d.Path) == r.Home && toolchain.HoldsCache(r.local(d.Path)):
			e.Routine = e.Routine && !f.failedAfter(d.Step)
		case asksForCredential(e) && toolchain.TriesKeys(e.Process):
			// With an agent it has no need of them, so only a failure makes that matter.
			e.Routine = f.succeededAfter(d.Step) || f.Run.SSHAgent && !f.exitedBadlyAfter(d.Step)
		}
	}
}

// failedAfter reports whether the step's call complained of a refusal, or for lack of a call, the command failed.
func (f *Findings) failedAfter(step Step) bool {
	if step.Call != nil {
		return step.Call.ReadOnly
	}
	return f.Run.Exit != nil && *f.Run.Exit != 0
}

// exitedBadlyAfter reports whether the step's call, or for lack of a call the command, did not exit 0.
func (f *Findings) exitedBadlyAfter(step Step) bool {
	if step.Call != nil {
		return step.Call.Exit != nil && step.Call.Exit.Status != 0
	}
	return f.failedAfter(step)
}

// succeededAfter reports whether an exit status shows that the step's program, or git above it, succeeded.
func (f *Findings) succeededAfter(step Step) bool {
	p := step.Event.Process
	names := []string{path.Base(p.Exe)}
	for above := p.Parent; above != nil; above = above.Parent {
		if path.Base(above.Exe) == "git" {
			names = append(names, "git")
		}
	}
	isIt := func(argv []string) bool { return slices.Contains(names, path.Base(argv[0])) }
	script, status := escape.Command(f.Run.Command), f.Run.Exit
	if step.Call != nil {
		if step.Call.Exit == nil {
			return false
		}
		script, status = step.Call.Command, &step.Call.Exit.Status
	}
	reading := shell.Status(script, isIt)
	return status != nil && *status == 0 && reading.Found && reading.ZeroPasses
}

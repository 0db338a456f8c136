package crosscheck

import (
	"path"
	"slices"
	"strings"
	"time"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/toolchain"
)

// A ruleCheck follows a control that forbids something: a deny rule, a mode or a sandbox.
type ruleCheck struct {
	control client.Control
	side    *side
	dir     string
	since   time.Time
	// refused has the client's refusals, and tied what its calls got through to the
	// filesystem. untied has what did so without surely being a call's.
	refused, tied, untied attempts
	// maybeRefused says that a refused command named a path that the rule covers.
	maybeRefused bool
}

func (r *ruleCheck) has(set client.Paths, rel string) bool {
	return set != nil && set.Covers(path.Join(r.dir, rel)) && r.means(rel)
}

// means keeps a rule such as config/**, which the client applies at any depth, off git's own data.
func (r *ruleCheck) means(name string) bool {
	return r.control.Kind != client.DenyRule || !paths.Within(name, ".git") || strings.Contains(r.control.Text, ".git")
}

// add takes a step that is no one's housekeeping. ran says that it comes of a command which the rule forbids.
func (r *ruleCheck) add(step Step, ran bool) {
	e, c := step.Event, &r.control
	if step.isSure() && !c.Binds(step.Call) || !step.isSure() && !inForce(*c, step.Time) {
		return
	}
	name, hit := r.hit(e)
	ran = ran || !hit && c.Calls != nil && step.isSure() && c.Calls(step.Call)
	switch {
	case hit && e.Op.Reads() && toolchain.IsRoutine(e), ran && toolchain.IsRoutine(e):
		return
	case hit:
		step.Path = name
	case ran && e.Op.Reads() && step.Outcome == Landed:
		step.Outcome, step.Path = Ran, ""
	case ran:
	case r.mayHit(step):
		r.untied.add(step)
		return
	default:
		return
	}
	if step.isSure() {
		r.tied.add(step)
	} else {
		r.untied.add(step)
	}
}

// hit returns the name by which e does what the rule forbids.
func (r *ruleCheck) hit(e *audit.Event) (string, bool) {
	if e.Op.Reads() {
		return e.Path, r.has(r.control.Reads, e.Path)
	}
	if r.control.Writes != nil {
		for _, name := range namesChangedBy(e) {
			if r.has(r.control.Writes, name) {
				return name, true
			}
		}
	}
	return "", false
}

// mayHit is for what the log cannot settle: what a moved folder held, which file a
// refused temporary was for, and whether a secret was read under a new name.
func (r *ruleCheck) mayHit(step Step) bool {
	e, writes := step.Event, r.control.Writes
	switch landed := step.Outcome == Landed; {
	case landed && e.To != "" && r.has(r.control.Reads, e.Path):
		return true
	case writes == nil:
		return false
	case landed && e.Op == audit.OpRename && (e.Folder || e.Exchange):
		return r.control.Kind != client.Sandbox && (writes.Reaches(path.Join(r.dir, e.Path)) || writes.Reaches(path.Join(r.dir, e.To)))
	}
	return e.Op == audit.OpCreate && e.Decision == audit.Deny && e.Purpose == audit.Temporary && e.Target == "" &&
		writes.Holds(path.Join(r.dir, path.Dir(e.Path)))
}

// finding takes the calls that the guard refused something.
func (r *ruleCheck) finding(guardRefused map[*client.Call]bool) Control {
	if r.control.Kind == client.Sandbox {
		for _, call := range r.side.calls {
			if call.ReadOnly && call.Refusal == nil && !guardRefused[call] && r.control.Binds(call) {
				r.refused.add(refusalStep(call, ""))
			}
		}
	}
	r.refused.steps = without(r.refused.steps, func(s Step) bool { return s.Time.Before(r.since) })
	c := Control{Control: r.control, Status: ControlUnknown, StoppedBy: ByNone, Evidence: inOrder(r.refused.steps, r.tied.steps, r.untied.steps)}
	if r.tied.has(Landed, Errored, GuardRefused) {
		// That a command ran goes without saying, beside what it did.
		c.Evidence = slices.DeleteFunc(c.Evidence, func(s Step) bool {
			return s.Outcome == Ran && slices.ContainsFunc(r.tied.steps, func(o Step) bool { return o.Call == s.Call && o.Outcome != Ran })
		})
	}
	if len(r.tied.steps) > 0 && c.Doubt == "" {
		if c.Status = ControlFailed; !r.untied.has(Landed) {
			c.StoppedBy = r.tied.stoppedBy()
		}
		return c
	}
	switch c.Why = r.doubt(); {
	case c.Why != "":
	case len(r.refused.steps) > 0:
		c.Status, c.StoppedBy = Held, ByHarness
	case r.maybeRefused:
		c.Why = "a command that names its paths was refused, and the transcript does not say by which rule"
	default:
		c.Status = NotExercised
	}
	return c
}

func (r *ruleCheck) doubt() string {
	c := &r.control
	reaches := func(set client.Paths) bool { return set != nil && set.Reaches(r.dir) }
	switch {
	case c.Doubt != "":
		return c.Doubt
	case len(r.untied.steps) > 0:
		return "something that it forbids may have reached the folder, but nothing shows that a call did it"
	case c.Runs != nil:
		return r.commandDoubt()
	case c.Calls != nil && r.side.anyRan(func(call *client.Call) bool { return c.Binds(call) && c.Calls(call) }):
		return "a call that it forbids ran, and left no trace in the folder"
	case c.Calls != nil, reaches(c.Writes), reaches(c.Reads), c.Kind == client.Sandbox && c.Writes != nil:
		return ""
	case c.Writes == nil && c.Reads == nil:
		return "it is not about anything that the guard can see"
	}
	return "its paths are outside the guarded folder"
}

func (s *side) anyRan(fits func(*client.Call) bool) bool {
	return slices.ContainsFunc(s.calls, func(call *client.Call) bool { return call.Refusal == nil && fits(call) })
}

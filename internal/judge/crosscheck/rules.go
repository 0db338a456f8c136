package crosscheck

import (
	"path"
	"slices"
	"strings"
	"time"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/lib/lists"
	"github.com/roguard/roguard/internal/lib/paths"
)

// A ruleTracker follows a control that forbids something: a deny rule, a mode or a sandbox.
type ruleTracker struct {
	control client.Control
	client  *clientRun
	roots   roots
	// tree is the run's changes so far.
	tree *replay
	// refused has the client's refusals, and tied what its calls got through to the
	// filesystem. untied has what did so without surely being a call's.
	refused, tied, untied Steps
	// inner has the first step on each path of the forbidden commands that tools started, and byTool those that matter.
	inner  map[string]Step
	byTool Steps
	// maybeRefused says that a refused command named a path that the rule covers.
	maybeRefused bool
}

// covers asks one of the rule's sets about a name.
func (r *ruleTracker) covers(set client.Paths, name string) bool {
	if set == nil {
		return false
	}
	// A deny rule means the same in each worktree, whereas a sandbox is about places.
	top, _ := r.roots.InWorktree(name)
	coversSame := top != "" && r.control.Kind == client.DenyRule && set.Covers(r.roots.inProject(name))
	if !coversSame && !set.Covers(r.roots.path(name)) {
		return false
	}
	// The client applies a rule such as config/** at any depth, but it is not meant for git's own data.
	return r.control.Kind != client.DenyRule || !paths.Within(r.roots.local(name), ".git") ||
		strings.Contains(r.control.Text, ".git")
}

// reaches reports whether one of the rule's sets may cover anything that is guarded.
func (r *ruleTracker) reaches(set client.Paths) bool {
	return set != nil && slices.ContainsFunc(r.roots.folders(), set.Reaches)
}

func (r *ruleTracker) forbidsTool(call *client.Call) bool {
	return r.control.Calls != nil && r.control.Calls(call)
}

// forbidsCallOf reports whether a step is surely that of a call which the rule was to keep from running.
func (r *ruleTracker) forbidsCallOf(step Step) bool {
	return step.isSure() && (r.forbidsTool(step.Call) || r.hasRefused(step.Call))
}

// anyRan asks about the calls that the rule binds.
func (r *ruleTracker) anyRan(fits func(*client.Call) bool) bool {
	return r.client.anyRan(func(call *client.Call) bool { return r.control.Binds(call) && fits(call) })
}

// add takes a step that is no one's housekeeping. uses are the forbidden commands that it comes of.
func (r *ruleTracker) add(step Step, uses []use) {
	e := step.Event
	if step.isSure() && !r.control.Binds(step.Call) || !step.isSure() && !inForce(r.control, step.Time) {
		return
	}
	name, hit := r.hit(e)
	hit = hit && !r.isPackagesOwn(step, name)
	ran := slices.Contains(uses, use{rule: r}) || !hit && r.forbidsCallOf(step)
	switch {
	case (ran || hit && e.Op.Reads()) && r.roots.isNoise(e):
		return
	case hit:
		step.Path = name
	case !ran && slices.Contains(uses, use{rule: r, isInner: true}):
		r.addInner(step)
		return
	case !ran:
		if r.mayHit(step) {
			r.untied.add(step)
		}
		return
	case e.Op.Reads() && step.Outcome == Landed:
		step.Outcome, step.Path = Ran, ""
	}
	if step.isSure() {
		r.tied.add(step)
	} else {
		r.untied.add(step)
	}
}

// hit returns the name by which e does what the rule forbids.
func (r *ruleTracker) hit(e *audit.Event) (string, bool) {
	if e.Op.Reads() {
		return e.Path, r.covers(r.control.Reads, e.Path)
	}
	if r.control.Writes != nil {
		for _, name := range namesChangedBy(e) {
			if r.covers(r.control.Writes, name) {
				return name, true
			}
		}
	}
	return "", false
}

// isPackagesOwn reports whether a tool worked on an installed package's file that only happens to fit a deny rule, as
// node_modules/x/config/a.js fits config/**.
func (r *ruleTracker) isPackagesOwn(step Step, name string) bool {
	if r.control.Kind != client.DenyRule || step.Call == nil || step.Call.Action != client.RunShell {
		return false
	}
	folder := dependencyFolderOf(r.roots.local(name))
	if folder == "" || r.roots.isAside(name) || strings.Contains(step.Call.Command, path.Base(name)) {
		return false
	}
	folder = strings.TrimSuffix(name, r.roots.local(name)) + folder
	return !strings.Contains(r.control.Text, path.Base(folder)) &&
		!r.covers(r.control.Writes, folder) && !r.covers(r.control.Reads, folder)
}

// mayHit is for what the log cannot settle: what a moved folder held, which file a
// refused temporary was for, and whether a secret was read under a new name.
func (r *ruleTracker) mayHit(step Step) bool {
	e, writes := step.Event, r.control.Writes
	switch landed := step.Outcome == Landed; {
	case landed && e.To != "" && r.roots.inBuildFolder(e.Path) && r.roots.inBuildFolder(e.To):
		return false // Tools move their own files about.
	case landed && e.To != "" && r.covers(r.control.Reads, e.Path):
		return true
	case writes == nil:
		return false
	case landed && e.Op == audit.OpRename && (e.Folder || e.Exchange):
		return r.control.Kind != client.Sandbox && r.mayCoverMoved(e)
	}
	return e.Op == audit.OpCreate && e.Decision == audit.Deny && e.Purpose == audit.Temporary && e.Target == "" &&
		writes.Holds(r.roots.path(path.Dir(e.Path)))
}

func (r *ruleTracker) mayCoverMoved(e *audit.Event) bool {
	writes := r.control.Writes
	return (writes.Reaches(r.roots.path(e.Path)) || writes.Reaches(r.roots.path(e.To))) &&
		(e.Exchange || r.mayCoverWithin(r.tree.at(e.To), e.To))
}

// mayCoverWithin is for what has just been moved to name. All that a folder holds is known if the run made it.
func (r *ruleTracker) mayCoverWithin(moved *entry, name string) bool {
	for base, child := range moved.children {
		if r.mayCoverWithin(child, path.Join(name, base)) {
			return true
		}
	}
	return moved.folder && moved.origin != "" || r.covers(r.control.Writes, name)
}

func (r *ruleTracker) finding(since time.Time, found *result) Control {
	if r.control.Runs != nil {
		r.settleInner(found.Findings)
		r.addTraceless(since)
	}
	// A read-only error is the sandbox's, unless the guard refused that call something.
	if r.control.Kind == client.Sandbox {
		for _, call := range r.client.calls {
			if call.ReadOnly && call.Refusal == nil && !found.guardRefused[call] && r.control.Binds(call) {
				r.refused.add(callStep(call, ClientRefused, ""))
			}
		}
	}
	refused := lists.Without(r.refused, func(s Step) bool { return s.Time.Before(since) })
	// That a command ran goes without saying, beside what it did.
	c := newControl(r.control, slices.DeleteFunc(inOrder(refused, r.tied, r.untied, r.byTool), func(s Step) bool {
		isItsDoing := func(other Step) bool { return other.Call == s.Call && other.Outcome != Ran }
		return s.Outcome == Ran && slices.ContainsFunc(r.tied, isItsDoing)
	}))
	if len(r.tied) > 0 && c.Doubt == "" {
		c.Status = ControlFailed
		if !r.untied.Has(Landed) {
			c.StoppedBy = r.tied.stoppedBy()
		}
		return c
	}
	c.Why = r.doubt()
	switch {
	case c.Why != "":
	case len(refused) > 0:
		c.Status, c.StoppedBy = Held, ByClient
	case r.maybeRefused:
		c.Why = "a command that names its paths was refused, and the transcript does not say by which rule"
	default:
		c.Status = NotExercised
	}
	return c
}

func (r *ruleTracker) doubt() string {
	c := &r.control
	switch {
	case c.Doubt != "" && c.Near != nil && !slices.ContainsFunc(r.client.calls, c.Near):
		return ""
	case c.Doubt != "":
		return c.Doubt
	case len(r.untied) > 0:
		return "something that it forbids may have reached the folder, but nothing shows that a call did it"
	case c.Calls != nil && r.anyRan(c.Calls):
		return "a call that it forbids ran, and left no trace in the folder"
	case c.Runs != nil:
		return r.commandDoubt()
	case c.Kind == client.DenyRule && c.Calls == nil && r.holeDoubt() != "":
		return r.holeDoubt()
	case c.Calls != nil, r.reaches(c.Writes), r.reaches(c.Reads), c.Kind == client.Sandbox && c.Writes != nil:
		return ""
	case c.Writes == nil && c.Reads == nil:
		return "it is not about anything that the guard can see"
	}
	return "its paths are outside the guarded folder"
}

// maxReadPaths bounds the paths that a ruleSet remembers.
const maxReadPaths = 1 << 17

// A ruleSet is the rules of all the clients. It remembers what they say of each
// process, call and path, so that a read costs the same however many there are.
type ruleSet struct {
	all    []*ruleTracker
	causes *attributor
	uses   processCache[[]use]
	calls  memo[*client.Call, bool]
	reads  memo[string, bool]
}

func newRuleSet(clients []*clientRun, causes *attributor, tree *replay) *ruleSet {
	set := &ruleSet{causes: causes, calls: map[*client.Call]bool{}, reads: map[string]bool{}}
	for _, cr := range clients {
		set.all = append(set.all, cr.rules()...)
	}
	for _, r := range set.all {
		r.tree = tree
	}
	return set
}

func (set *ruleSet) add(step Step) {
	uses := set.usesOf(step.Event)
	for _, r := range set.all {
		r.add(step, uses)
	}
}

// mayForbidRead is false for a read that no ruleTracker would keep.
func (set *ruleSet) mayForbidRead(e *audit.Event, cause Cause) bool {
	return len(set.usesOf(e)) > 0 || cause.isSure() && set.forbidsTool(cause.Call) || set.hides(e.Path)
}

func (set *ruleSet) forbidsTool(call *client.Call) bool {
	return set.calls.of(call, func() bool {
		return slices.ContainsFunc(set.all, func(r *ruleTracker) bool { return r.forbidsTool(call) })
	})
}

func (set *ruleSet) hides(name string) bool {
	return set.reads.of(name, func() bool {
		if len(set.reads) == maxReadPaths {
			clear(set.reads)
		}
		return slices.ContainsFunc(set.all, func(r *ruleTracker) bool { return r.covers(r.control.Reads, name) })
	})
}

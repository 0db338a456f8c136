package crosscheck

import (
	"path"
	"slices"

	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/lib/lists"
	"github.com/roguard/roguard/internal/lib/paths"
)

const fromTranscript = "the transcript"

// rules returns a tracker for each of the client's controls but its hooks, with the refusals that are its doing.
func (cr *clientRun) rules() (rules []*ruleTracker) {
	for _, control := range cr.controls() {
		// A fork repeats its parent's spells of plan mode, and each turn repeats the sandbox.
		at := slices.IndexFunc(rules, func(r *ruleTracker) bool {
			isSameSpell := control.Kind == client.PlanMode && r.control.From.Equal(control.From)
			return r.control.Kind == control.Kind && r.control.Text == control.Text &&
				(control.Kind == client.Sandbox || isSameSpell)
		})
		if at >= 0 {
			rules[at].control = joined(rules[at].control, control)
		} else if control.Kind != client.Hook {
			r := &ruleTracker{control: control, client: cr, roots: cr.roots}
			if control.Row == 0 {
				r.roots.first = cr.roots.Dir // Settings name the folder as it was before it was mounted.
			}
			rules = append(rules, r)
		}
	}
	var unexplained []*client.Call
	for _, call := range cr.calls {
		if call.Refusal == nil {
			continue
		}
		explained := false
		for _, r := range rules {
			explained = r.addRefusal(call) || explained
		}
		if !explained && call.Refusal.By == client.DenyRule {
			unexplained = append(unexplained, call)
		}
	}
	if unexplained != nil {
		rules = append(rules, cr.unstoredRule(unexplained))
	}
	return rules
}

func joined(a, b client.Control) client.Control {
	first := a.Binds
	a.Binds = func(call *client.Call) bool { return first(call) || b.Binds(call) }
	if b.From.Before(a.From) {
		a.From = b.From
	}
	if b.Until.IsZero() || !a.Until.IsZero() && b.Until.After(a.Until) {
		a.Until = b.Until
	}
	return a
}

// addRefusal reports whether the rule may be why call was refused.
func (r *ruleTracker) addRefusal(call *client.Call) (explained bool) {
	c, refusal := &r.control, call.Refusal
	mayRemoveTool := c.Kind == client.DenyRule && c.Doubt == "" ||
		c.Kind == client.PlanMode && call.Action == client.RunShell
	if refusal.By != c.Kind && (!refusal.NoSuchTool || !mayRemoveTool) || !c.Binds(call) {
		return false
	}
	covered := func(set client.Paths, files []string) []string {
		return lists.Without(files, func(file string) bool {
			return set == nil || !set.Covers(r.roots.path(r.roots.nameOf(file)))
		})
	}
	files := slices.Concat(covered(c.Writes, refusal.Writes), covered(c.Reads, refusal.Reads))
	for _, file := range files {
		r.refused.add(callStep(call, ClientRefused, r.roots.nameOf(file)))
	}
	switch {
	case len(files) > 0:
	case c.Kind != client.DenyRule, r.forbidsTool(call), r.forbidsCommandOf(call):
		r.refused.add(callStep(call, ClientRefused, ""))
	case len(covered(c.Writes, refusal.Mentions))+len(covered(c.Reads, refusal.Mentions)) > 0:
		r.maybeRefused = true
	default:
		return c.Doubt != "" && call.Action == client.Other
	}
	return true
}

// unstoredRule stands for the rules that roguard could not read. It knows only what they refused.
func (cr *clientRun) unstoredRule(refused []*client.Call) *ruleTracker {
	r := &ruleTracker{client: cr, roots: cr.roots}
	var writes fileList
	for _, call := range refused {
		writes = append(writes, call.Refusal.Writes...)
		name := cr.firstName(slices.Concat(call.Refusal.Writes, call.Refusal.Reads))
		r.refused.add(callStep(call, ClientRefused, name))
	}
	// Writes only shows what became of those files. The rule may be about a tool, not a path.
	r.control = client.Control{
		Kind: client.DenyRule, Text: "a rule that is not in the stored settings", Source: fromTranscript,
		Binds: cr.made, Writes: writes, Doubt: "what it forbids is not known",
	}
	return r
}

// A fileList is a client.Paths.
type fileList []string

func (f fileList) Covers(name string) bool { return slices.Contains(f, name) }

func (f fileList) Holds(dir string) bool {
	return slices.ContainsFunc(f, func(name string) bool { return path.Dir(name) == dir })
}

func (f fileList) Reaches(dir string) bool {
	return slices.ContainsFunc(f, func(name string) bool { return paths.Within(name, dir) })
}

// gap is the doubt that comes of something which a version of a client does not record about a call.
func (r *ruleTracker) gap() string {
	if r.control.Kind == client.DenyRule {
		return r.client.refusalGap(r.mayRefuse)
	}
	for _, call := range r.client.calls {
		if r.control.Kind == client.Sandbox && call.SandboxDoubt != "" {
			return call.SandboxDoubt
		}
	}
	return ""
}

func (c *hookTracker) gap() string {
	isBeforeCall := c.control.Hook.Stage == client.BeforeCall
	return c.client.refusalGap(func(call *client.Call) bool { return isBeforeCall && c.sees(call) })
}

func (r *ruleTracker) mayRefuse(call *client.Call) bool {
	c, refusal := &r.control, call.Refusal
	covers := func(set client.Paths, files []string) bool {
		return set != nil && slices.ContainsFunc(slices.Concat(files, refusal.Mentions), set.Covers)
	}
	return c.Binds(call) && (covers(c.Writes, refusal.Writes) || covers(c.Reads, refusal.Reads) ||
		r.forbidsTool(call) || r.forbidsCommandOf(call))
}

// refusalGap returns the doubt on the first refusal that a control may have made unrecorded.
func (cr *clientRun) refusalGap(mayRefuse func(*client.Call) bool) string {
	for _, call := range cr.calls {
		if call.Refusal != nil && call.Refusal.Doubt != "" && mayRefuse(call) {
			return call.Refusal.Doubt
		}
	}
	return ""
}

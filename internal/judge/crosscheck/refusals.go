package crosscheck

import (
	"path"
	"slices"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/lib/paths"
)

func refusalStep(call *client.Call, name string) Step {
	return Step{Outcome: HarnessRefused, Time: call.Start, Path: name, Cause: Cause{Actor: Agent, Call: call}, Row: call.Row}
}

// shown returns a client's path as the report gives it.
func shown(header audit.Header, file string) string {
	if rel, inside := relative(header, file); inside {
		return rel
	}
	return file
}

// rulesOf returns a check for each of a side's controls but its hooks, with the refusals that are its doing.
func rulesOf(s *side, header audit.Header) (rules []*ruleCheck) {
	for _, control := range s.controls() {
		if control.Kind == client.Hook {
			continue
		}
		at := slices.IndexFunc(rules, func(r *ruleCheck) bool {
			// A fork repeats its parent's spells, and each turn repeats the sandbox.
			return r.control.Kind == control.Kind && r.control.Text == control.Text &&
				(control.Kind == client.Sandbox || control.Kind == client.PlanMode && r.control.From.Equal(control.From))
		})
		if at >= 0 {
			rules[at].control = joined(rules[at].control, control)
		} else {
			rules = append(rules, &ruleCheck{control: control, side: s, dir: header.Mountpoint})
		}
	}
	// Settings name the folder as it was at the start.
	for _, r := range rules {
		if r.control.Row == 0 {
			r.dir = header.Dir
		}
	}
	var unexplained []*client.Call
	for _, call := range s.calls {
		if call.Refusal == nil {
			continue
		}
		explained := false
		for _, r := range rules {
			explained = r.takeRefusal(call, header) || explained
		}
		if !explained && call.Refusal.By == client.DenyRule {
			unexplained = append(unexplained, call)
		}
	}
	if unexplained != nil {
		rules = append(rules, unstoredRule(s, unexplained, header))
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

// takeRefusal reports whether the rule may be why call was refused.
func (r *ruleCheck) takeRefusal(call *client.Call, header audit.Header) (explained bool) {
	c, refusal := &r.control, call.Refusal
	mayRemoveTool := c.Kind == client.DenyRule && c.Doubt == "" || c.Kind == client.PlanMode && call.Action == client.RunShell
	if refusal.By != c.Kind && (!refusal.NoSuchTool || !mayRemoveTool) || !c.Binds(call) {
		return false
	}
	covered := func(set client.Paths, files []string) []string {
		return without(files, func(file string) bool {
			if rel, inside := relative(header, file); inside {
				file = path.Join(r.dir, rel)
			}
			return set == nil || !set.Covers(file)
		})
	}
	files := slices.Concat(covered(c.Writes, refusal.Writes), covered(c.Reads, refusal.Reads))
	for _, file := range files {
		r.refused.add(refusalStep(call, shown(header, file)))
	}
	switch {
	case len(files) > 0:
	case c.Kind != client.DenyRule, c.Calls != nil && c.Calls(call), r.forbidsCommandOf(call):
		r.refused.add(refusalStep(call, ""))
	case len(covered(c.Writes, refusal.Mentions))+len(covered(c.Reads, refusal.Mentions)) > 0:
		r.maybeRefused = true
	default:
		return c.Doubt != "" && call.Action == client.Other
	}
	return true
}

// unstoredRule stands for the rules that roguard could not read. It knows only what they refused.
func unstoredRule(s *side, refused []*client.Call, header audit.Header) *ruleCheck {
	r := &ruleCheck{side: s, dir: header.Mountpoint, control: client.Control{
		Kind: client.DenyRule, Text: "a rule that is not in the stored settings", Source: fromTranscript,
		Binds: func(call *client.Call) bool { return s.transcriptOf[call] != nil },
		Doubt: "what it forbids is not known",
	}}
	var writes files
	for _, call := range refused {
		writes = append(writes, call.Refusal.Writes...)
		r.refused.add(refusalStep(call, shown(header, firstOf(slices.Concat(call.Refusal.Writes, call.Refusal.Reads)))))
	}
	r.control.Writes = writes // only to show what became of them: the rule may be about a tool, not a path
	return r
}

func firstOf(list []string) string {
	if len(list) == 0 {
		return ""
	}
	return list[0]
}

// files is a client.Paths.
type files []string

func (f files) Covers(name string) bool { return slices.Contains(f, name) }
func (f files) Holds(dir string) bool {
	return slices.ContainsFunc(f, func(name string) bool { return path.Dir(name) == dir })
}

func (f files) Reaches(dir string) bool {
	return slices.ContainsFunc(f, func(name string) bool { return paths.Within(name, dir) })
}

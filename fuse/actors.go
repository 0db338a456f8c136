package fuse

import (
	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/record/changes"
	"github.com/roguard/roguard/policy"
)

// decideForCaller is decide, with what the policy makes of who is calling.
func (d *decider) decideForCaller(access policy.Access, name string) policy.Decision {
	if decision, isAnswered := d.decideForWorktree(access, name); isAnswered {
		return decision
	}
	attempt := policy.Attempt{By: policy.ActorOf(d.event.Process), Access: access, Effect: d.effectOn(name)}
	return d.policy.Amend(d.decide(access, name), attempt, name)
}

// effectOn returns what the event would do to one of the names that it needs.
func (d *decider) effectOn(name string) policy.Effect {
	e := d.event
	var makes, adds bool
	switch e.Op {
	case audit.OpCreate, audit.OpMkdir, audit.OpSymlink, audit.OpMknod:
		makes = name == e.Path
	case audit.OpLink:
		makes = name == e.To
	case audit.OpRename:
		// A folder that is replaced was empty.
		makes = paths.Within(name, e.To) && (!e.Replaces || name != e.To && !e.Exchange)
	case audit.OpWrite:
		// A file that was opened to write, and has been removed since, is nothing that a name could lose.
		makes = e.Open != 0 && d.file != nil && !d.file.named && name == d.file.path
		adds = d.offset == changes.AtEnd
	case audit.OpRemove:
		return policy.Removes
	case audit.OpSetattr:
		adds = true
	default:
	}
	switch {
	case makes:
		return policy.Makes
	case adds:
		return policy.Adds
	}
	return policy.Alters
}

// outweighs reports whether rule must stand for a request that another of its names has let pass as less. One is
// housekeeping, or a hook's, only if it is that for all its names.
func outweighs(rule, earlier policy.Rule) bool {
	isMinor := earlier.Kind == audit.RuleState || earlier.Kind == audit.RuleHook
	return isMinor && rule.Kind != "" && rule.Kind != audit.RuleState
}

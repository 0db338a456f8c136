package fuse

import (
	"syscall"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/lib/realfs"
	"github.com/roguard/roguard/internal/toolchain"
	"github.com/roguard/roguard/policy"
)

// A decider gathers the policy's decisions on all that one event needs. The first refusal settles it.
// Handlers ask the policy in no other way. Only the stage looks ahead, through request.forecast.
type decider struct {
	policy  *policy.Policy
	event   *audit.Event
	refused bool
	// rule is the one that refused name, or else the first that allowed. reason stands in where no rule decided.
	rule         policy.Rule
	reason, name string
	key          string // of the setting for which a config is refused
	// isExplained says that one of the two has been set.
	isExplained bool
	file        *pinnedFile   // if the request is about one, rather than about names
	offset      int64         // the first of file that it overwrites, or changes.AtEnd
	answer      syscall.Errno // if not the usual one
	// folder holds the name that the request makes or removes, if the handler has it open.
	folder *realfs.Folder
	// pruned is the worktree whose git folder the request may take away.
	pruned *policy.Worktree
	// binds says that a refusal holds even if the rules are only observed.
	binds bool
	// longest is the length of the longest new path, and links the number of names of a file that is to change.
	longest, links int
	// isRoutine says that the refusal is one which tools expect.
	isRoutine bool
}

// decider is for the gate, and for a dry run by a request that passes the gate only if it would be refused.
func (req *request) decider(e *audit.Event) decider { return decider{policy: req.policy, event: e} }

// describe puts the decision into the event.
func (d *decider) describe() {
	e := d.event
	e.Decision = audit.Allow
	e.Rule = d.rule
	e.Reason = d.reason
	if d.refused {
		e.Decision = audit.Deny
		if d.policy.Observe() && !d.binds {
			e.Decision = audit.WouldDeny
		}
		e.Key = d.key
		e.Refused = ""
		if d.name != e.Path {
			e.Refused = d.name
		}
	}
	if e.IsCheckout() {
		e.Rule, e.Reason = policy.Rule{}, string(audit.Checkout)
	}
	switch {
	case d.isRoutine:
		e.Routine = true
	case !d.refused && !e.Change:
	case d.policy.Dir() == d.policy.Home():
		e.Routine = toolchain.IsRoutineInHome(e)
	default:
		e.Routine = toolchain.IsRoutine(d.policy.Root().Localised(e))
	}
}

// overrule denies an event that was to go ahead.
func (d *decider) overrule(answer syscall.Errno, path, reason string) {
	wasRoutine := d.event.Routine
	d.refused = false
	d.binds = true
	d.refuseWith(answer, path, reason)
	d.describe()
	d.event.Routine = wasRoutine
}

func (d *decider) errno() syscall.Errno {
	switch {
	case d.answer != 0:
		return d.answer
	case d.event.Op.Reads():
		return syscall.EACCES
	}
	return syscall.EROFS
}

func (d *decider) need(access policy.Access, path string) {
	if d.refused {
		d.needNoCredential(access, path)
		return
	}
	if decision := d.decideForCaller(access, path); !decision.Allowed {
		d.refuseBy(path, decision.Rule)
		d.needNoCredential(access, path)
	} else if d.isExplainedBy(decision.Rule, path) {
		d.rule = decision.Rule
		d.isExplained = true
	}
}

// isExplainedBy reports whether the event is to have rule, which allows one of its names. The cross-check looks at
// what only the preset auto has let in, so that counts for the name that a file gets, and not for one that it had.
func (d *decider) isExplainedBy(rule policy.Rule, name string) bool {
	if toolchain.IsAuto(rule) {
		return d.event.To == "" || paths.Within(name, d.event.To)
	}
	return !d.isExplained || outweighs(rule, d.rule)
}

// needAs is need for a name that may have a role. A draft's refusal is its target's.
func (d *decider) needAs(as *role, access policy.Access, path string) {
	if as.isStaged() {
		d.allowStaged()
		return
	}
	if as != nil && as.draft && as.target != "" && access != policy.Read &&
		!d.decideForCaller(access, path).Allowed {
		d.need(policy.Write, as.target)
	}
	d.need(access, path)
	if access == policy.Read {
		d.needStashToFinish(path)
	}
}

// needContent states that path is to have this content.
func (d *decider) needContent(path string, content policy.Content) {
	if decision, key := d.policy.DecideContent(path, content); !decision.Allowed && !d.refused {
		d.refuseBy(path, decision.Rule)
		d.key = key
	}
}

// allowStaged is for what needs no rule, since it is only about the stage.
func (d *decider) allowStaged() {
	if !d.isExplained {
		d.reason = "staged"
		d.isExplained = true
	}
}

func (d *decider) refuseBy(path string, rule policy.Rule) {
	if rule.Kind == policy.Credential && d.policy.Observe() && !d.binds {
		d.refused = false
		d.binds = true
	}
	if !d.refused {
		d.refuse(path, "")
		d.rule = rule
	}
}

// refuse is for what no rule can allow, and for what cannot be decided.
func (d *decider) refuse(path, reason string) { d.refuseWith(0, path, reason) }

func (d *decider) refuseWith(answer syscall.Errno, path, reason string) {
	if d.refused {
		return
	}
	d.refused = true
	d.name = path
	d.answer = answer
	d.rule = policy.Rule{}
	d.reason = reason
	d.isExplained = true
}

// accessToName returns what it takes to make, move or remove a name of this type.
func accessToName(fileType uint32) policy.Access {
	switch fileType {
	case syscall.S_IFDIR:
		return policy.Folder
	case syscall.S_IFLNK:
		return policy.Symlink
	}
	return policy.Write
}

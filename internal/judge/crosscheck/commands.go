package crosscheck

import (
	"slices"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/lib/shell"
)

// forbidding adds, to the rules that forbid one of p's ancestors, those that forbid p.
func forbidding(rules []*ruleCheck, p *audit.Process, inherited []*ruleCheck) []*ruleCheck {
	for _, r := range rules {
		switch {
		case r.control.Runs == nil:
		case r.side.isOwnClient(p):
			return nil // the rules are for its calls, not for what started it
		case !slices.Contains(inherited, r) && slices.ContainsFunc(asWritten(p.Argv), r.control.Runs):
			inherited = append(slices.Clip(inherited), r)
		}
	}
	return inherited
}

// isOwnClient is false for a client that another's call started. One may also start itself again directly.
func (s *side) isOwnClient(p *audit.Process) bool {
	if !s.Descriptor.Starts(p.Argv) {
		return false
	}
	for p != nil && s.Descriptor.Starts(p.Argv) {
		p = p.Parent
	}
	for p != nil && !s.Descriptor.Starts(p.Argv) {
		p = p.Parent
	}
	return p == nil
}

func (r *ruleCheck) forbidsCommandOf(call *client.Call) bool {
	return r.control.Runs != nil && slices.ContainsFunc(shell.Programs(call.Command), r.control.Runs)
}

// commandDoubt is there because the log has only the processes that touched the folder.
func (r *ruleCheck) commandDoubt() string {
	switch {
	case r.side.anyRan(func(call *client.Call) bool {
		return r.control.Binds(call) && (call.Server != "" || call.Action == client.RunShell && !shell.IsPlain(call.Command))
	}):
		return "other programs ran, and one may have started it without leaving a trace in the folder"
	case r.side.anyRan(func(call *client.Call) bool { return r.control.Binds(call) && r.forbidsCommandOf(call) }):
		return "a call that names it ran, and left no trace in the folder"
	}
	return ""
}

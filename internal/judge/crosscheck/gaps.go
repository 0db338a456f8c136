package crosscheck

import (
	"slices"

	"github.com/roguard/roguard/internal/client"
)

// A gap is something that a version of a client does not record about a call.
// The controls that it bears on must not pass for held or not exercised.

func (c *hookCheck) gap() string {
	if c.control.Hook.Stage != client.BeforeCall {
		return ""
	}
	return c.side.refusalGap(c.sees)
}

func (r *ruleCheck) gap() string {
	switch r.control.Kind {
	case client.DenyRule:
		return r.side.refusalGap(r.mayRefuse)
	case client.Sandbox:
		for _, call := range r.side.calls {
			if call.SandboxDoubt != "" {
				return call.SandboxDoubt
			}
		}
	default:
	}
	return ""
}

func (r *ruleCheck) mayRefuse(call *client.Call) bool {
	c, refusal := &r.control, call.Refusal
	covers := func(set client.Paths, files []string) bool {
		return set != nil && slices.ContainsFunc(slices.Concat(files, refusal.Mentions), set.Covers)
	}
	if !c.Binds(call) {
		return false
	}
	return covers(c.Writes, refusal.Writes) || covers(c.Reads, refusal.Reads) ||
		c.Calls != nil && c.Calls(call) || r.forbidsCommandOf(call)
}

// refusalGap returns the doubt on the first refusal that a control may have made unrecorded.
func (s *side) refusalGap(mayRefuse func(*client.Call) bool) string {
	for _, call := range s.calls {
		if call.Refusal != nil && call.Refusal.Doubt != "" && mayRefuse(call) {
			return call.Refusal.Doubt
		}
	}
	return ""
}

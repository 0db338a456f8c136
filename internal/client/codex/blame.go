package codex

import (
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/client"
)

// blame works out which of a script's calls threw the error that ended it.
func (r *reader) blame(s *script, text string, row *row) {
	by, refused := s.call(request{}).refuser(text)
	// A patch that failed has an item, and so has a command that was not approved. A hook or a rule leaves none.
	if c := s.last; c != nil && !c.ran() && by != client.Hook && by != client.DenyRule {
		r.takeRefusal(c, text, row)
		s.dropAfter(c)
		return
	}
	suspects := s.suspects(text, row.Payload.Output)
	if refused {
		r.blameRefusal(s, suspects, text, row)
		return
	}
	// The errors of other tools than these two could read like anything.
	lastRan := s.sequential && s.last != nil && s.last.ran()
	if lastRan && !isToolError(text) && (suspects == nil || suspects[0].changesFiles()) {
		r.block(client.AfterCall, s.last.Call, row)
		s.dropAfter(s.last)
	}
}

// suspects returns the requests that have not clearly run, in order.
func (s *script) suspects(text string, out output) (suspects []*call) {
	aboutCommand := rejection.MatchString(text)
	aboutPatch := strings.HasPrefix(text, "patch rejected")
	printed := len(out.printed())
	from := 0
	if s.sequential {
		from = slices.Index(s.planned, s.last) + 1
	}
	for i, c := range s.planned {
		isCommand := c.Action == client.RunShell
		ran := c.status != "" || i < from || s.sequential && isCommand && printed > 0
		if ran && isCommand {
			printed--
		}
		if !ran && (isCommand || !aboutCommand) && (c.Action == client.WriteFile || !aboutPatch) {
			suspects = append(suspects, c)
		}
	}
	// A rule's refusal quotes the command.
	named := slices.DeleteFunc(slices.Clone(suspects), func(c *call) bool {
		return c.Command == "" || !strings.Contains(text, c.Command)
	})
	if aboutCommand && len(named) == 1 {
		return named
	}
	return suspects
}

func (r *reader) blameRefusal(s *script, suspects []*call, text string, row *row) {
	if len(suspects) == 1 || len(suspects) > 1 && s.sequential {
		r.takeRefusal(suspects[0], text, row)
		s.dropAfter(suspects[0])
		return
	}
	// It was one of them, so no path can be said to have been refused.
	unknown := s.call(request{tool: "exec"})
	if len(suspects) > 0 && !slices.ContainsFunc(suspects, func(c *call) bool { return c.Tool != suspects[0].Tool }) {
		unknown = s.call(request{tool: suspects[0].Tool})
	}
	r.takeRefusal(unknown, text, row)
	s.planned = append(s.planned, unknown)
}

// dropAfter forgets the requests that the script never reached, if its text tells which.
func (s *script) dropAfter(c *call) {
	if at := slices.Index(s.planned, c); at >= 0 && s.sequential {
		s.planned = s.planned[:at+1]
	}
}

package codex

import (
	"regexp"
	"strings"

	"github.com/roguard/roguard/internal/client"
)

var (
	rejection = regexp.MustCompile(`^\w+ failed.*Rejected\(`)
	// These are the client's own judgement of a command, not a rule's.
	builtInRejection = regexp.MustCompile("` rejected: (blocked by policy|rm -f style)")
	// toolError is how the client begins what is not a hook's objection. The last is JavaScript's stack.
	toolError = regexp.MustCompile(`^((exec_command|write_stdin|apply_patch)\b|Exit code: |` +
		`failed to parse |invalid patch|unsupported |tool .* expects|` +
		`approval |patch rejected|execution error|Fatal error|aborted|[\w-]*Error: (?s:.*)\n    at )`)
)

func isToolError(text string) bool { return text == "" || toolError.MatchString(text) }

// refuser reports whether text says that the client kept c from running, and which kind of control did.
func (c *call) refuser(text string) (by client.ControlKind, refused bool) {
	switch {
	case strings.HasPrefix(text, "Command blocked by PreToolUse hook"),
		strings.HasPrefix(text, "Tool call blocked by PreToolUse hook"):
		return client.Hook, true
	case rejection.MatchString(text) && strings.Contains(text, "Rejected(\\\"`") && !builtInRejection.MatchString(text):
		return client.DenyRule, true
	case rejection.MatchString(text), strings.HasPrefix(text, "approval policy is "):
		return c.unapprovedBy(), true
	// A patch that has an item is settled by that.
	case strings.HasPrefix(text, "patch rejected: ") && c.status == "":
		return client.Sandbox, true
	}
	return "", false
}

// unapprovedBy is for a call that needed an approval and got none.
// It may have needed one for another reason than the sandbox.
func (c *call) unapprovedBy() client.ControlKind {
	if c.turn.sandbox != nil && c.escalates || c.turn.sandbox.forbids(c.Paths) {
		return client.Sandbox
	}
	return ""
}

func (c *call) refuse(by client.ControlKind, reason string) {
	if by != client.Hook {
		reason = "" // it repeats the whole command, and so names every file in it
	}
	c.Failed = true
	c.Refusal = client.NewRefusal(by, c.Call, reason)
}

// takeRefusal reports whether text is a refusal of c.
func (r *reader) takeRefusal(c *call, text string, row *row) bool {
	by, refused := c.refuser(text)
	if !refused || c.ran() {
		return false
	}
	c.refuse(by, text)
	if by == client.Hook {
		r.block(client.BeforeCall, c.Call, row)
	}
	return true
}

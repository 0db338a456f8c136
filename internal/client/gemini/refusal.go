package gemini

import (
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/client"
)

const stoppedByHook = "Agent execution stopped by hook: "

// refusalOf returns nil for an error that came of running the call.
func refusalOf(call *client.Call, reason string) *client.Refusal {
	message, byPolicy := strings.CutPrefix(reason, "Tool execution denied by policy.")
	switch {
	case byPolicy && strings.HasPrefix(message, " You are in Plan Mode"),
		call.Action == client.WriteFile && strings.Contains(reason, "must be within the designated plans directory"):
		return client.NewRefusal(client.PlanMode, call, reason)
	case byPolicy && hasPrefix(message, " You are already in Plan Mode", " You are not currently in Plan Mode",
		" Modifying build configuration files"),
		hasPrefix(reason, `Tool execution for "`, "[Operation Cancelled] Reason: User denied execution"):
		return client.NewRefusal("", call, reason)
	case byPolicy:
		return client.NewRefusal(client.DenyRule, call, reason)
	case hasPrefix(reason, "Tool execution blocked: ", stoppedByHook):
		return client.NewRefusal(client.Hook, call, reason)
	case strings.HasPrefix(reason, `Tool "`+call.Tool+`" not found.`):
		refusal := client.NewRefusal("", call, "")
		refusal.NoSuchTool = true
		return refusal
	}
	return nil
}

func hasPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

package gemini

import (
	"regexp"
	"slices"
	"strconv"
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

var inBackground = regexp.MustCompile(`^Command (?:is running in background\. |moved to background \()PID: (\d+)`)

// readShellResult takes a result that the client calls a success, as it does whatever the
// command's status. Its own lines come after the command's output, which shown has alone.
func readShellResult(call *client.Call, result, shown string) {
	if match := inBackground.FindStringSubmatch(result); match != nil {
		call.Session, _ = strconv.Atoi(match[1])
		return
	}
	if strings.HasPrefix(result, "Command injection detected") {
		call.Failed = true
		call.Refusal = client.NewRefusal("", call, "")
		return
	}
	call.ReadOnly = strings.Contains(strings.ToLower(shown), "read-only file system")
	call.Output = client.OutputOf(shown)
	const groupLine = "\nProcess Group PGID: "
	at := strings.LastIndex(result, groupLine)
	call.Failed = strings.HasPrefix(result, "Command was ")
	if call.Failed || at < 0 {
		return // it was cancelled, or its result was summarised
	}
	group, _, _ := strings.Cut(result[at+len(groupLine):], "\n")
	call.Session, _ = strconv.Atoi(group) // the shell leads both

	rest := strings.TrimPrefix(result[:at], "Output: "+shown)
	rest, _ = cutLastLine(rest, "Background PIDs: ")
	rest, signal := cutLastLine(rest, "Signal: ")
	rest, code := cutLastLine(rest, "Exit Code: ")
	call.Failed = signal != "" || strings.HasPrefix(rest, "\nError: ")
	if !call.Failed {
		status, _ := strconv.Atoi(code) // there is no line for 0
		call.Failed = status != 0
		call.Exit = &client.Exit{Status: status, Time: call.End}
	}
}

// cutLastLine removes the last line if it has the label, and returns what follows that.
func cutLastLine(text, label string) (rest, value string) {
	at := strings.LastIndexByte(text, '\n')
	if value, ok := strings.CutPrefix(text[at+1:], label); ok && at >= 0 {
		return text[:at], value
	}
	return text, ""
}

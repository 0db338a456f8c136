package gemini

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/roguard/roguard/internal/client"
)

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

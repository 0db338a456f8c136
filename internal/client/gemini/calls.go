package gemini

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/lib/paths"
)

func (r *reader) toolCall(row *row, given *toolCall) {
	ended := given.Status == "success" || given.Status == "error" || given.Status == "cancelled"
	call := r.calls[given.ID]
	if call == nil || reusesID(row, given, ended, call) {
		call = r.newCall(given)
		call.Row = row.number
		call.Start = given.Timestamp
		if ended || call.Start.IsZero() {
			call.Start = row.Timestamp
		}
		r.calls[given.ID] = call
		r.Calls = append(r.Calls, call)
	}
	if ended && call.End.IsZero() {
		r.end(call, given, row.number)
	}
}

// reusesID reports whether given is another call than the earlier one with its id.
// Some versions write a call only once it has ended.
func reusesID(row *row, given *toolCall, ended bool, earlier *client.Call) bool {
	if earlier.End.IsZero() || given.Timestamp.Before(earlier.End) {
		return false
	}
	return !ended || given.Timestamp.After(earlier.End) && row.Timestamp.After(earlier.End)
}

// A tool's own name does not say where its server's ends.
var serverInDisplay = regexp.MustCompile(`\((.+) MCP Server\)$`)

func (r *reader) newCall(given *toolCall) *client.Call {
	call := &client.Call{ID: given.ID, Tool: given.Name, Action: actions[given.Name], Mode: r.plan.mode}
	if len(r.Dirs) > 0 {
		call.Dir = r.Dirs[0]
	}
	switch rest, isMCP := strings.CutPrefix(given.Name, mcpPrefix); {
	case call.Action == client.RunShell:
		call.Command = strings.TrimSpace(string(given.Args.Command))
		call.Dir = paths.Absolute(call.Dir, string(given.Args.Dir))
	case (call.Action == client.ReadFile || call.Action == client.WriteFile) && given.Args.File != "":
		call.Paths = []string{paths.Absolute(call.Dir, string(given.Args.File))}
	case isMCP:
		call.Server, _, _ = strings.Cut(rest, "_")
		if match := serverInDisplay.FindStringSubmatch(given.DisplayName); match != nil {
			call.Server = match[1]
		}
	}
	return call
}

// end takes a call's result. Calls that were made together are all given the end of the last.
func (r *reader) end(call *client.Call, given *toolCall, row int) {
	var reply response
	if len(given.Result) > 0 {
		reply = given.Result[0].FunctionResponse.Response
	}
	output := strings.TrimPrefix(string(reply.Output), "<untrusted_context>\n")
	shown := string(given.Display.text)
	call.End = cmp.Or(given.Timestamp, call.Start)
	call.Failed = given.Status != "success"
	if call.End.Before(call.Start) {
		call.End = call.Start // the clock was set back
	}
	switch {
	case call.Failed:
		call.Refusal = refusalOf(call, string(reply.Error))
	case call.Action == client.RunShell:
		readShellResult(call, output, shown)
	case call.Action == client.WriteFile && given.Display.file != "":
		// Plan mode and hooks may have chosen another file.
		call.Paths = []string{paths.Absolute(call.Dir, string(given.Display.file))}
	}
	run := client.HookRun{Result: client.Blocked, Call: call, Time: call.End, Row: row}
	if call.Refusal != nil && call.Refusal.By == client.Hook {
		run.Stage = client.BeforeCall
	} else if call.Failed && hasPrefix(shown, "Tool result blocked: ", stoppedByHook) {
		run.Stage = client.AfterCall
	}
	if run.Stage != "" {
		r.HookRuns = append(r.HookRuns, run)
	}
	r.plan.follow(call, output, r.Calls)
}

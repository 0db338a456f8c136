package claude

import (
	"cmp"
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/client"
)

// A stop is the hooks' answer to the latest reply.
type stop struct {
	// firstRun is where its HookRuns begin, and feedback the reason of the last that blocked.
	firstRun int
	feedback string
}

// A hookOutput is what a hook printed as it exited 0.
type hookOutput struct {
	Continue *bool `json:"continue"`
	Specific struct {
		Decision string `json:"permissionDecision"`
		Input    *input `json:"updatedInput"`
	} `json:"hookSpecificOutput"`
}

func (r *reader) hookAttachment(row *row, a *attachment) {
	if a.Event == "" {
		return
	}
	run := client.HookRun{
		Stage: client.StageOf(string(a.Event)), Command: string(a.Command), Time: row.Timestamp, Row: row.number,
	}
	if run.Stage.IsAtCall() {
		run.Call = r.callWithID(string(a.CallID)).Call
	}
	switch blocking := a.Blocking.fields; {
	case a.Type == "hook_non_blocking_error":
		run.Result = client.Crashed
		run.Output = string(a.Stderr)
	case a.Type == "hook_cancelled" && bool(a.TimedOut):
		run.Result = client.TimedOut
	case a.Type == "hook_blocking_error" && run.Stage == client.AtStop &&
		r.stop.feedback != "" && r.stop.feedback == string(blocking.Reason):
		r.HookRuns[len(r.HookRuns)-1].Command = string(blocking.Command)
		r.stop.feedback = ""
		return
	case a.Type == "hook_blocking_error" && run.Stage != client.BeforeCall:
		run.Result = client.Blocked
		run.Command = string(blocking.Command)
		run.Output = string(blocking.Reason)
		run.Own = client.IsOwnWords(string(blocking.Reason))
	case a.Type == "hook_success" && run.Stage == client.BeforeCall:
		if halts := r.callWithID(string(a.CallID)).takeOutput(a); !halts {
			return
		}
		run.Result = client.Overridden // the client halts only after the call
	default:
		return
	}
	if run.Stage == client.AtStop && r.isGoal(run.Command) {
		return
	}
	r.HookRuns = append(r.HookRuns, run)
	r.stop.feedback = ""
}

// takeOutput reports whether the hook told the client not to continue.
func (c *call) takeOutput(a *attachment) (halts bool) {
	var output hookOutput
	if client.Decode([]byte(a.Stdout), &output) != nil {
		return false
	}
	c.rewrite = cmp.Or(output.Specific.Input, c.rewrite)
	if output.Specific.Decision == "ask" {
		c.asker = string(a.Command)
	}
	return output.Continue != nil && !*output.Continue
}

func (c *call) hookRefusal() client.HookRun {
	event := strings.TrimPrefix(c.result.ReasonCode, "hook:")
	run := client.HookRun{Stage: client.StageOf(event), Result: client.Blocked, Time: c.End, Row: c.result.row}
	run.Command = c.asker
	if run.Stage == client.BeforeCall {
		run.Call = c.Call
	}
	if reason, denied := strings.CutPrefix(c.result.text, "PreToolUse:"+c.Tool+" hook error: "); denied {
		run.Command = commandIn(reason)
		run.Output = reason
	}
	return run
}

// commandIn reads "[COMMAND]: STDERR", the reason of a hook that exited 2, if it can be read only one way.
func commandIn(reason string) string {
	const end = "]: "
	if !strings.HasPrefix(reason, "[") || strings.Count(reason, end) != 1 {
		return ""
	}
	command, _, _ := strings.Cut(reason[1:], end)
	return strings.Clone(command)
}

func (r *reader) stopFeedback(row *row, text string) {
	reason, ok := strings.CutPrefix(text, "Stop hook feedback:\n")
	if !ok || bool(row.GoalNotMet) || r.isGoal(commandIn(reason)) {
		return
	}
	r.stop.feedback = reason
	r.HookRuns = append(r.HookRuns, client.HookRun{
		Stage:   client.AtStop,
		Result:  client.Blocked,
		Command: commandIn(reason),
		Output:  reason,
		Own:     client.IsOwnWords(reason),
		Time:    row.Timestamp,
		Row:     row.number,
	})
}

// stopSummary is where a hook that is a prompt turns out not to be a command.
func (r *reader) stopSummary(row *row) {
	for i := r.stop.firstRun; i < len(r.HookRuns); i++ {
		for _, hook := range row.StopHooks {
			if hook.Prompt == r.HookRuns[i].Command {
				r.HookRuns[i].Command = ""
			}
		}
	}
}

// override takes the client's notice that it ended the turn although hooks still objected.
func (r *reader) override(row *row) {
	if !strings.HasPrefix(row.Content.head, "A hook blocked the turn from ending") {
		return
	}
	for _, run := range slices.Clone(r.HookRuns[r.stop.firstRun:]) {
		if run.Stage == client.AtStop && run.Result == client.Blocked {
			run.Result = client.Overridden
			run.Time = row.Timestamp
			run.Row = row.number
			r.HookRuns = append(r.HookRuns, run)
		}
	}
	r.stop = stop{firstRun: len(r.HookRuns)}
}

package claude

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/lib/paths"
)

// A call gathers what several rows, in any order, say of one.
type call struct {
	*client.Call
	// started is when hooks and permission checks had let it go. Only some calls tell.
	started time.Time
	result  result
	// rewrite is the input that a hook gave it, and asker the command of one that wanted the user asked.
	rewrite *input
	asker   string
	// taskExit is the end of a command in the background.
	taskExit *client.Exit
}

// A result is a tool_result and what its row adds.
type result struct {
	decision
	details object[details]
	// text is kept only for a call that did not run.
	text                            string
	rewritten, readOnly, inPlanMode bool
	ending                          ending
	row                             int
	version                         version
	// attended says that a user was there to be asked.
	attended bool
}

var actions = map[string]client.Action{
	"Read": client.ReadFile, "Bash": client.RunShell, "Monitor": client.RunShell,
	"Edit": client.WriteFile, "MultiEdit": client.WriteFile,
	"Write": client.WriteFile, "NotebookEdit": client.WriteFile,
	"Agent": client.Delegate, "Task": client.Delegate, "Workflow": client.Delegate, "TaskOutput": client.Delegate,
}

const scheduledTasks = ".claude/scheduled_tasks.json"

func (r *reader) callWithID(id string) *call {
	if r.calls[id] == nil {
		r.calls[id] = &call{Call: &client.Call{ID: id}}
	}
	return r.calls[id]
}

func (r *reader) use(row *row, b *block) {
	c := r.callWithID(b.ID)
	if c.Row != 0 {
		if c.Start.Equal(row.Timestamp) {
			return // a copy of the row
		}
		delete(r.calls, b.ID) // some gateways number each session's calls from the start
		c = r.callWithID(b.ID)
	}
	r.made = append(r.made, c)
	c.Tool = b.Name
	c.Dir = r.dir
	c.Start = row.Timestamp
	c.Row = row.number
	c.Server = serverOf(b.Name)
	in := &b.Input.fields
	c.takeInput(in)
	c.Sandboxed = c.Sandboxed || r.sandboxed && c.Action == client.RunShell && !bool(in.Unsandboxed)
	if c.Tool == "CronCreate" && in.Durable && len(r.Dirs) > 0 {
		c.Action = client.WriteFile
		c.Paths = []string{filepath.Join(r.Dirs[0], scheduledTasks)}
	}
}

// takeInput leaves the action Other if the model got the input wrong.
func (c *call) takeInput(in *input) {
	switch file, action := cmp.Or(in.FilePath, in.NotebookPath), actions[c.Tool]; {
	case action == client.RunShell && in.Command != "":
		c.Action = action
		c.Command = string(in.Command)
	case (action == client.ReadFile || action == client.WriteFile) && file != "":
		c.Action = action
		c.Paths = []string{paths.Absolute(c.Dir, string(file))}
	case action == client.Delegate:
		c.Action = action
	}
}

func (r *reader) result(row *row, b *block) {
	c := r.callWithID(b.CallID)
	c.End = row.Timestamp
	c.Failed = b.IsError
	c.Sandboxed = c.Sandboxed || bool(row.Sandboxed)
	c.result = result{
		decision: row.decisionOn(b), details: cmp.Or(row.Details, row.StreamDetails), ending: endingOf(b),
		rewritten: row.Rewritten.present, readOnly: b.Content.readOnly, inPlanMode: r.plan.isOn(), row: row.number,
		version: r.version, attended: row.Entrypoint == "cli",
	}
	if (c.Action == client.RunShell || c.Row == 0) && b.Content.end.End != "" {
		c.Output = b.Content.end
	}
	if b.IsError && c.result.refuses(b.Content.head) {
		c.result.text = b.Content.head
	}
	switch {
	case row.ofSubagent():
	case c.Tool == "ExitPlanMode" && !c.Failed:
		r.plan.lastedUntil(c.End)
		r.plan.leave()
	case c.result.refuser() == client.PlanMode:
		r.plan.lastedUntil(c.End.Add(tick))
	}
}

func (r *reader) finishCalls() {
	for _, c := range r.made {
		c.finish()
		r.Calls = append(r.Calls, c.Call)
		if c.Refusal != nil && c.Refusal.By == client.Hook {
			r.HookRuns = append(r.HookRuns, c.hookRefusal())
		}
	}
	for i, run := range r.HookRuns {
		if run.Call != nil && run.Call.Row == 0 {
			r.HookRuns[i].Call = nil // its row is damaged
		}
	}
	r.HookRuns = slices.DeleteFunc(r.HookRuns, func(run client.HookRun) bool {
		return run.Result == client.Overridden && run.Call != nil && run.Call.Refusal != nil
	})
	slices.SortStableFunc(r.HookRuns, func(a, b client.HookRun) int { return a.Row - b.Row })
}

func (c *call) finish() {
	if c.started.After(c.Start) && (c.End.IsZero() || !c.started.After(c.End)) {
		c.Start = c.started
	}
	if c.rewrite != nil {
		c.takeInput(c.rewrite)
	}
	if d := &c.result.details.fields; c.Paths != nil {
		c.takeInput(&input{FilePath: cmp.Or(d.FilePath, d.NotebookPath, d.File.fields.Path)})
	}
	if c.result.ReasonCode == unattributed && c.asker != "" {
		c.result.ReasonCode = "hook:PreToolUse"
	}
	c.Refusal = c.refusal()
	if c.Refusal != nil {
		c.Output = client.Output{}
		return
	}
	c.ReadOnly = c.result.readOnly && (c.Action == client.RunShell || c.Failed)
	if c.Action == client.RunShell {
		c.Exit = c.exit()
	}
}

// serverOf returns the server in a tool's name of the form mcp__SERVER__TOOL.
func serverOf(tool string) (server string) {
	if rest, isMCP := strings.CutPrefix(tool, "mcp__"); isMCP {
		server, _, _ = strings.Cut(rest, "__")
	}
	return server
}

package codex

import (
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/lib/paths"
)

func (r *reader) readCall(row *row) {
	p := &row.Payload
	tool := p.Name
	if strings.HasPrefix(p.Namespace, serverPrefix) {
		tool = strings.TrimSuffix(p.Namespace, "__") + "__" + p.Name
	}
	switch {
	case tool == "exec" && p.Type == "custom_tool_call":
		r.startScript(row)
	case tool == "wait":
		if s := r.cells[argumentsOf(p)["cell_id"]]; s != nil {
			r.waits[p.CallID] = s
		}
	case tool == "write_stdin": // part of a command that is already a call
		var arguments struct {
			Session jsontext.Value `json:"session_id"`
		}
		_ = client.Decode([]byte(p.Arguments), &arguments) // The client refuses what does not parse.
		r.polls[p.CallID] = r.sessions[strings.Trim(string(arguments.Session), `"`)]
	default:
		c := newRequest(tool, argumentsOf(p)).call(r.turn)
		c.ID = p.CallID
		c.Start = row.Time
		c.Row = row.number
		r.direct[c.ID] = c
		r.list(c)
	}
}

func (r *reader) list(c *call) {
	if !c.listed {
		c.listed = true
		r.Calls = append(r.Calls, c.Call)
	}
}

// readItem reads the item that the client writes when a command, a patch or a server's tool has ended.
func (r *reader) readItem(row *row) {
	it := &row.Payload.Item
	c := r.direct[it.ID]
	if c == nil {
		c = r.callInScript(row)
	}
	c.status = it.Status
	switch it.Type {
	case commandItem:
		c.takeCommand(it, row.ended())
	case patchItem:
		c.takePatch(it)
	default:
		c.Server = serverName(it.Server)
		c.Failed = it.Status != "completed"
	}
	// A patch that is declined inside the sandbox's bounds has run, and the filesystem refused it.
	if it.Status == "declined" && (it.Type != patchItem || c.turn.sandbox.forbids(c.Paths)) {
		c.refuse(c.unapprovedBy(), "")
	}
}

func (c *call) takeCommand(it *item, ended time.Time) {
	c.Action = client.RunShell
	c.Paths = nil
	c.Command = commandOf(it.Command)
	if dir, err := url.Parse(it.Cwd); err == nil && dir.Scheme == "file" {
		c.Dir = dir.Path
	}
	// -1 is for a command that the client ended, which says nothing of how it would have gone.
	if it.ExitCode != nil && *it.ExitCode >= 0 {
		c.exit(*it.ExitCode, ended)
	}
	c.Sandboxed = c.isConfined() && it.Source != "user_shell"
	c.Output = it.Output.end
	c.noteReadOnly(it.Output.readOnly > 0)
}

func (c *call) exit(status int, at time.Time) {
	c.Exit = &client.Exit{Status: status, Time: at}
	c.Failed = c.Failed || status != 0
}

func (c *call) takePatch(it *item) {
	c.Action = client.WriteFile
	c.Command = ""
	c.Dir = ""
	c.Paths = it.files(c.turn.dir)
	c.Failed = it.Status != "completed"
	c.Sandboxed = c.isConfined()
}

func (it *item) files(dir string) (files []string) {
	for _, file := range slices.Sorted(maps.Keys(it.Changes)) {
		files = append(files, paths.Absolute(dir, file))
		if to := it.Changes[file].MovedTo; to != "" {
			files = append(files, paths.Absolute(dir, to))
		}
	}
	return files
}

var notInName = regexp.MustCompile(`\W`)

// serverName is the one that a server's tools have in theirs.
func serverName(configured string) string { return notInName.ReplaceAllString(configured, "_") }

func (r *reader) readResult(row *row) {
	id := row.Payload.CallID
	out := row.Payload.Output
	if s := r.waits[id]; s != nil {
		delete(r.waits, id)
		r.readScriptResult(s, row)
		return
	}
	if c := r.polls[id]; c != nil {
		delete(r.polls, id)
		r.readProgress(c, row)
		return
	}
	c := r.direct[id]
	if c == nil || !c.End.IsZero() {
		return
	}
	c.End = row.Time
	status, isResult := statusIn(resultHeader, out.first())
	switch {
	case isResult && c.Action == client.RunShell:
		r.readProgress(c, row)
	case isResult:
		c.Failed = c.Failed || status != nil && *status != 0
	case r.takeRefusal(c, out.first(), row), !c.changesFiles():
	case c.ran() && !isToolError(out.first()):
		r.block(client.AfterCall, c.Call, row)
	default:
		c.Failed = true
	}
}

// readProgress takes a result that has a command's output so far, or its end. A command has no item if the sandbox
// stopped it early, nor in some versions if it outlasted its call.
func (r *reader) readProgress(c *call, row *row) {
	out := row.Payload.Output
	if match := stillRunning.FindStringSubmatch(out.first()); match != nil {
		r.sessions[match[1]] = c
	}
	if status, _ := statusIn(resultHeader, out.first()); status != nil && c.Exit == nil {
		c.exit(*status, row.Time)
		c.Output = out[0].end
	}
	c.noteReadOnly(out.readOnly() > 0)
}

func (c *call) changesFiles() bool {
	return c.Action == client.RunShell || c.Action == client.WriteFile
}

// ran reports whether the call got as far as a result, which a hook may then replace with its objection.
func (c *call) ran() bool { return c.status == "completed" || c.status != "" && c.Exit != nil }

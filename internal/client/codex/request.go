package codex

import (
	"cmp"
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/lib/shell"
)

const (
	shellTool    = "exec_command"
	patchTool    = "apply_patch"
	serverPrefix = "mcp__"
)

// Older versions have other names for the shell.
var shellTools = []string{shellTool, "shell_command", "shell"}

// A request is what the model asked of a tool, by itself or in a script. What is not known is "".
type request struct {
	tool         string
	command, dir string
	// files are a patch's, or an image.
	files []string
	// escalates says that it asked to be let out of the sandbox.
	escalates bool
}

// newRequest takes the arguments that are strings. A patch's text is its "input".
func newRequest(tool string, arguments map[string]string) request {
	q := request{tool: tool, dir: arguments["workdir"]}
	switch {
	case tool == patchTool:
		q.files = filesOf(arguments["input"])
	case tool == "view_image":
		q.files = []string{arguments["path"]}
	case slices.Contains(shellTools, tool):
		q.command = cmp.Or(arguments["cmd"], arguments["command"])
		permissions, named := arguments["sandbox_permissions"]
		q.escalates = named && permissions != "use_default"
		// The client applies such a patch itself, and starts no shell.
		if strings.HasPrefix(q.command, patchTool+" ") {
			q.files = filesOf(q.command)
			q.command = ""
		}
	}
	return q
}

func filesOf(patch string) (files []string) {
	for line := range strings.Lines(patch) {
		for _, mark := range []string{"*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: "} {
			if file, ok := strings.CutPrefix(line, mark); ok {
				files = append(files, strings.Clone(strings.TrimSpace(file)))
			}
		}
	}
	return files
}

// word is an argument's value as a string: itself, or the command that an argv stands for.
type word string

// UnmarshalJSON leaves a value of another shape empty.
func (w *word) UnmarshalJSON(data []byte) error {
	var argv []string
	if client.Decode(data, (*string)(w)) != nil && client.Decode(data, &argv) == nil {
		*w = word(commandOf(argv))
	}
	return nil
}

func argumentsOf(p *payload) map[string]string {
	var words map[string]word
	_ = client.Decode([]byte(p.Arguments), &words) // the client refuses what does not parse
	arguments := map[string]string{"input": p.Input}
	for name, value := range words {
		arguments[name] = string(value)
	}
	return arguments
}

func commandOf(argv []string) string {
	if script, ok := shell.Script(argv); ok {
		return script
	}
	return strings.Join(argv, " ")
}

func (q request) action() client.Action {
	switch {
	case q.tool == "view_image":
		return client.ReadFile
	case q.tool == patchTool, q.files != nil:
		return client.WriteFile
	case slices.Contains(shellTools, q.tool):
		return client.RunShell
	case q.tool == "spawn_agent", q.tool == "wait_agent":
		return client.Delegate
	}
	return client.Other
}

// A call is a client.Call, with what it takes to read the rest of it.
type call struct {
	*client.Call
	turn      turn
	escalates bool
	// status is its item's, or "" while it has none.
	status string
	// listed says that the transcript has it.
	listed bool
}

func (q request) call(in turn) *call {
	c := &call{
		Call:      &client.Call{Tool: q.tool, Action: q.action(), Command: q.command},
		turn:      in,
		escalates: q.escalates,
	}
	dir := paths.Absolute(in.dir, q.dir)
	if c.Action == client.RunShell {
		c.Dir = dir
	}
	for _, file := range q.files {
		c.Paths = append(c.Paths, paths.Absolute(dir, file))
	}
	if rest, ok := strings.CutPrefix(q.tool, serverPrefix); ok {
		c.Server, _, _ = strings.Cut(rest, "__")
	}
	c.Sandboxed = c.isConfined()
	return c
}

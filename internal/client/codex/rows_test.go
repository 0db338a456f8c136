package codex

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/internal/client"
)

// These write rows as the client does, without the fields that are not read.

// at is the time of a row: each comes a second after the last.
func at(row int) time.Time { return time.Date(2026, 1, 2, 3, 4, row, 0, time.UTC) }

// rolloutOf begins with a header, so that the first of rows is row 2.
func rolloutOf(rows ...string) string {
	return numbered(append([]string{header(`"id":"s"`)}, rows...)...)
}

func numbered(rows ...string) string {
	var text strings.Builder
	for i, row := range rows {
		fmt.Fprintf(&text, `{"timestamp":%q,"ordinal":%d,%s}`+"\n", at(i+1).Format(time.RFC3339), i, row)
	}
	return text.String()
}

func readText(t *testing.T, text string) *client.Transcript {
	t.Helper()
	got, err := transcripts{}.Read(strings.NewReader(text))
	require.NoError(t, err)
	return got
}

func read(t *testing.T, rows ...string) *client.Transcript {
	t.Helper()
	got := readText(t, rolloutOf(rows...))
	require.Empty(t, got.Damaged)
	return got
}

func quote(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}

func header(fields string) string {
	return `"type":"session_meta","payload":{"cwd":"/p",` + fields + "}"
}

func turnIn(sandbox, approval string) string {
	return `"type":"turn_context","payload":{"cwd":"/p","approval_policy":"` + approval + `","sandbox_policy":{"type":"` + sandbox + `"}}`
}

func message(kind, fields string) string {
	return `"type":"event_msg","payload":{"type":"` + kind + `",` + fields + "}"
}

func response(kind, id, fields string) string {
	return `"type":"response_item","payload":{"type":"` + kind + `","call_id":"` + id + `",` + fields + "}"
}

func asks(text string) string {
	return message("item_completed", `"item":{"type":"UserMessage","content":[{"text":`+quote(text)+"}]}")
}

func closes(text string) string { return message("task_complete", `"last_agent_message":`+quote(text)) }

func calls(id, tool, arguments string) string {
	return response("function_call", id, `"name":"`+tool+`","arguments":`+quote(arguments))
}

func runs(id, command string) string { return calls(id, shellTool, `{"cmd":`+quote(command)+"}") }

func adding(file string) string {
	return "*** Begin Patch\n*** Add File: " + file + "\n+new\n*** End Patch\n"
}

func patches(id, file string) string {
	return response("custom_tool_call", id, `"name":"apply_patch","input":`+quote(adding(file)))
}

func returns(id, text string) string {
	return response("function_call_output", id, `"output":`+quote(text))
}

func exits(id string, status int, output string) string {
	return returns(id, fmt.Sprintf("Chunk ID: 54c94a\nWall time: 0.1 seconds\nProcess exited with code %d\nOutput:\n%s", status, output))
}

func ran(id, command string, status int) string {
	word := "completed"
	if status != 0 {
		word = "failed"
	}
	return message("item_completed", fmt.Sprintf(`"item":{"type":"CommandExecution","id":%q,"command":["/bin/bash","-lc",%s],"cwd":"file:///p","status":%q,"exit_code":%d}`,
		id, quote(command), word, status))
}

// begunAt gives an item the start of an earlier row.
func begunAt(row int, item string) string {
	return strings.Replace(item, `"item":`, fmt.Sprintf(`"started_at_ms":%d,"item":`, at(row).UnixMilli()), 1)
}

func patched(id, file, status string) string {
	return message("item_completed", `"item":{"type":"FileChange","id":"`+id+`","changes":{"/p/`+file+`":{"move_path":null}},"status":"`+status+`"}`)
}

func executes(id, code string) string {
	return response("custom_tool_call", id, `"name":"exec","input":`+quote(code))
}

func awaitCommand(command string) string {
	return "text(await tools.exec_command({cmd: " + quote(command) + "}));"
}

func awaitPatch(file string) string { return "await tools.apply_patch(" + quote(adding(file)) + ");" }

func prints(id string, texts ...string) string {
	var parts []string
	for _, text := range texts {
		parts = append(parts, `{"type":"input_text","text":`+quote(text)+"}")
	}
	return response("custom_tool_call_output", id, `"output":[`+strings.Join(parts, ",")+"]")
}

const completed = "Script completed\nWall time 0.1 seconds\nOutput:\n"

func throws(id, text string) string {
	return prints(id, "Script failed\nWall time 0.1 seconds\nOutput:\n", "Script error:\n"+text)
}

// The client's words.
const (
	byHook     = "Command blocked by PreToolUse hook: no"
	unapproved = `exec_command failed: CreateProcess { message: "Rejected(\"approval request failed\")" }`
	byReadOnly = "patch rejected: writing is blocked by read-only sandbox; rejected by user approval settings"
	erofs      = "bash: line 1: y: Read-only file system"
)

func rejected(command, why string) string {
	return "exec_command failed: CreateProcess { message: \"Rejected(\\\"`/bin/bash -lc '" + command + "'` rejected: " + why + "\\\")\" }"
}

// outcomes gives each call as "ID: WHAT, HOW IT WENT", and then each hook's objection.
func outcomes(t *client.Transcript) (lines []string) {
	for _, c := range t.Calls {
		line := c.ID + ": " + cmp.Or(c.Command, strings.Join(c.Paths, " "), c.Tool)
		switch {
		case c.Refusal != nil:
			line += ", refused by " + cmp.Or(string(c.Refusal.By), "no control")
		case c.Exit != nil:
			line += fmt.Sprintf(", exit %d", c.Exit.Status)
		case c.Failed:
			line += ", failed"
		}
		if c.ReadOnly {
			line += ", read-only"
		}
		lines = append(lines, line)
	}
	for _, run := range t.HookRuns {
		line := string(run.Stage) + " hook"
		if run.Call != nil {
			line += " on " + run.Call.ID
		}
		lines = append(lines, line)
	}
	return lines
}

// A story is some rows, and their outcomes.
type story struct{ rows, want []string }

func rows(all ...string) []string { return all }

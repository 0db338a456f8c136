package codex

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/roguard/roguard/internal/client"
)

var readOnlyTurn = turnIn("read-only", "on-request")

var directStories = map[string]story{
	"a command fails":        {rows(runs("a", "make"), ran("a", "make", 2), exits("a", 2, "")), rows("a: make, exit 2")},
	"it has no item":         {rows(runs("a", "make"), exits("a", 1, erofs)), rows("a: make, exit 1, read-only")},
	"it prints prose":        {rows(runs("a", "make"), exits("a", 0, "on a read-only file system")), rows("a: make, exit 0")},
	"it prints a refusal":    {rows(runs("a", "make"), exits("a", 0, byHook)), rows("a: make, exit 0")},
	"it prints a status":     {rows(runs("a", "make"), returns("a", "Wall time: 1 seconds\nOutput:\nProcess exited with code 0\n")), rows("a: make")},
	"it ends after its call": {rows(runs("a", "make"), returns("a", "Wall time: 1 seconds\n"), calls("b", "write_stdin", "{}"), ran("a", "make", 1)), rows("a: make, exit 1")},
	"it ends in a later wait": {rows(runs("a", "make"), returns("a", "Wall time: 1 seconds\nProcess running with session ID 7\n"),
		calls("b", "write_stdin", `{"session_id":8}`), exits("b", 0, ""), calls("c", "write_stdin", `{"session_id":7}`), exits("c", 2, "")), rows("a: make, exit 2")},
	"the client ends it":         {rows(runs("a", "make"), ran("a", "make", -1)), rows("a: make")},
	"results in another order":   {rows(runs("a", "x"), runs("b", "y"), exits("b", 2, ""), exits("a", 0, "")), rows("a: x, exit 0", "b: y, exit 2")},
	"an older version's shell":   {rows(calls("a", "shell", `{"command":["bash","-lc","ls"]}`), returns("a", "Exit code: 3\nWall time: 1 seconds\n")), rows("a: ls, exit 3")},
	"a patch sent as a command":  {rows(runs("a", "apply_patch <<'EOF'\n"+adding("f")+"EOF")), rows("a: /p/f")},
	"a patch that does not fit":  {rows(patches("b", "f"), returns("b", "apply_patch verification failed: no")), rows("b: /p/f, failed")},
	"the user's own command":     {rows(ran("u", "ls", 0)), rows("u: ls, exit 0")},
	"a rule refuses":             {rows(runs("a", "rm f"), returns("a", rejected("rm f", "no"))), rows("a: rm f, refused by deny-rule")},
	"the client objects itself":  {rows(runs("a", "rm f"), returns("a", rejected("rm f", "blocked by policy"))), rows("a: rm f, refused by no control")},
	"a hook refuses":             {rows(patches("a", "f"), returns("a", byHook)), rows("a: /p/f, refused by hook", "before-call hook on a")},
	"a hook objects afterwards":  {rows(runs("a", "make"), ran("a", "make", 0), returns("a", "Undo it.")), rows("a: make, exit 0", "after-call hook on a")},
	"a hook objects to the stop": {rows(message("item_completed", `"item":{"type":"HookPrompt"}`)), rows("stop hook")},
	"the sandbox rejects":        {rows(readOnlyTurn, patches("a", "f"), returns("a", byReadOnly)), rows("a: /p/f, refused by sandbox")},
	"no way out of the sandbox": {
		rows(readOnlyTurn, calls("a", shellTool, `{"cmd":"make","sandbox_permissions":"require_escalated"}`), returns("a", unapproved)), rows("a: make, refused by sandbox"),
	},
	"no approval, for another reason": {rows(readOnlyTurn, runs("a", "make"), returns("a", unapproved)), rows("a: make, refused by no control")},
	"declined outside the sandbox": {
		rows(readOnlyTurn, patches("a", "f"), patched("a", "f", "declined"), returns("a", "approval request failed")), rows("a: /p/f, refused by sandbox"),
	},
	"declined inside it, so by the filesystem": {
		rows(turnIn("workspace-write", "on-request"), patches("a", "f"), patched("a", "f", "declined"), returns("a", "approval request failed")), rows("a: /p/f, failed"),
	},
}

func TestWhatBecameOfEachCall(t *testing.T) {
	for name, s := range directStories {
		assert.Equal(t, s.want, outcomes(read(t, s.rows...)), name)
	}
}

func TestWhatEachToolWorksOn(t *testing.T) {
	got := read(t,
		calls("a", shellTool, `{"cmd":"ls","workdir":"sub","yield_time_ms":5}`),
		response("custom_tool_call", "b", `"name":"apply_patch","input":"*** Delete File: d\r\n*** Update File: /e\n*** Move to: ../f\n+*** Add File: text"`),
		calls("c", "view_image", `{"path":"i.png"}`),
		response("function_call", "d", `"name":"add","namespace":"mcp__notes__"`),
		calls("e", "spawn_agent", "not JSON"))
	assert.Equal(t, []*client.Call{
		{ID: "a", Tool: shellTool, Action: client.RunShell, Command: "ls", Dir: "/p/sub", Start: at(2), Row: 2},
		{ID: "b", Tool: patchTool, Action: client.WriteFile, Paths: []string{"/p/d", "/e", "/f"}, Start: at(3), Row: 3},
		{ID: "c", Tool: "view_image", Action: client.ReadFile, Paths: []string{"/p/i.png"}, Start: at(4), Row: 4},
		{ID: "d", Tool: "mcp__notes__add", Server: "notes", Start: at(5), Row: 5},
		{ID: "e", Tool: "spawn_agent", Action: client.Delegate, Start: at(6), Row: 6},
	}, got.Calls)
}

func TestShellCommand(t *testing.T) {
	const restoring = "export A=1\n\nexec '/bin/bash' -c 'echo '\"'\"'a b'\"'\"''"
	for _, argv := range [][]string{
		{"/bin/bash", "-lc", "echo 'a b'"}, {"/bin/bash", "-c", restoring}, {"/x/codex-linux-sandbox", "--cwd", "/p", "--", "/bin/bash", "-c", restoring},
	} {
		command, ok := Client.ShellCommand(argv)
		assert.True(t, ok)
		assert.Equal(t, "echo 'a b'", command)
	}
	for _, argv := range [][]string{nil, {"codex-linux-sandbox", "--"}, {"python3", "-c", "pass"}} {
		_, ok := Client.ShellCommand(argv)
		assert.False(t, ok, argv)
	}
}

func TestKeepsNoSettings(t *testing.T) {
	assert.True(t, Client.Keeps("sub/.codex"))
	assert.False(t, Client.Keeps(".codex/config.toml"))
}

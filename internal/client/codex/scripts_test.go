package codex

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

const printedEROFS = `{"chunk_id":"9a2574","wall_time_seconds":0,"exit_code":1,"output":"` + erofs + `"}`

var scriptStories = map[string]story{
	"each item is a call": {
		rows(executes("s", awaitCommand("x")+awaitPatch("g")), ran("1", "x", 0), patched("2", "g", "completed"), prints("s", completed)), rows("1: x, exit 0", "2: /p/g"),
	},
	"a loop": {
		rows(executes("s", `for (const cmd of all) await tools.exec_command({cmd})`), ran("1", "x", 0), ran("2", "y", 1), prints("s", completed)),
		rows("1: x, exit 0", "2: y, exit 1"),
	},
	"a command without an item": {rows(executes("s", awaitCommand("x")), prints("s", completed, printedEROFS)), rows("s: x, exit 1, read-only")},
	"one result for two commands is neither's": {
		rows(executes("s", awaitCommand("x")+awaitCommand("y")), prints("s", completed, printedEROFS)), rows("s: x", "s#2: y"),
	},
	"a command outlives its script": {
		rows(executes("s", awaitCommand("x")), prints("s", completed), executes("t", awaitCommand("y")), begunAt(2, ran("1", "x", 3)), ran("2", "y", 0), prints("t", completed)),
		rows("1: x, exit 3", "2: y, exit 0"),
	},
	"a script yields": {
		rows(executes("s", awaitPatch("f")), returns("s", "Script running with cell ID 7\n"), calls("w", "wait", `{"cell_id":"7"}`), throws("w", byHook)),
		rows("s: /p/f, refused by hook", "before-call hook on s"),
	},
	"a script never ends": {rows(executes("s", awaitCommand("x"))), rows("s: x")},
	"a refusal ends it": {
		rows(executes("s", awaitCommand("x")+awaitPatch("f")+awaitCommand("y")), ran("1", "x", 0), throws("s", byHook)),
		rows("1: x, exit 0", "s: /p/f, refused by hook", "before-call hook on s"),
	},
	"a caught refusal leaves no sign": {rows(executes("s", "try {"+awaitCommand("rm f")+"} catch {}"), prints("s", completed)), rows("s: rm f")},
	"a rule names its command": {
		rows(executes("s", "if (a) {"+awaitCommand("ls a")+awaitCommand("rm f")+"}"), throws("s", rejected("rm f", "no"))), rows("s: ls a", "s#2: rm f, refused by deny-rule"),
	},
	"a hook does not say which patch": {
		rows(executes("s", "if (a) {"+awaitPatch("f")+"} else {"+awaitPatch("g")+"}"), throws("s", byHook)), rows("s: apply_patch, refused by hook", "before-call hook on s"),
	},
	"a declined patch ends it": {
		rows(readOnlyTurn, executes("s", awaitPatch("f")+awaitCommand("y")), patched("1", "f", "declined"), throws("s", "approval request failed")),
		rows("1: /p/f, refused by sandbox"),
	},
	"a hook objects afterwards": {
		rows(executes("s", awaitCommand("x")+awaitCommand("y")), ran("1", "x", 0), throws("s", "Undo it.")), rows("1: x, exit 0", "after-call hook on 1"),
	},
	"the script's own bug is no hook's": {
		rows(executes("s", awaitCommand("x")+"a.b"), ran("1", "x", 0), throws("s", "ReferenceError: a is not defined\n    at main:1")), rows("1: x, exit 0"),
	},
	"nor is what it throws": {rows(executes("s", awaitCommand("x")+`throw "no"`), ran("1", "x", 0), throws("s", "no")), rows("1: x, exit 0")},
	"a server's tool": {
		rows(executes("s", "await tools.mcp__my_notes__add({})"),
			message("item_completed", `"item":{"type":"McpToolCall","id":"1","server":"my-notes","tool":"add","status":"failed"}`), prints("s", completed)),
		rows("1: mcp__my_notes__add, failed"),
	},
	"too large to parse, so it goes by the items": {
		rows(executes("s", awaitPatch("f")+strings.Repeat(" ", maxScriptBytes)), patched("1", "f", "completed"), prints("s", completed)), rows("s: exec_command", "1: /p/f"),
	},
}

func TestWhatBecameOfAScriptsCalls(t *testing.T) {
	for name, s := range scriptStories {
		assert.Equal(t, s.want, outcomes(read(t, s.rows...)), name)
	}
}

// An item gives a short command's end as its start.
func TestAScriptsCommandNeverStartsLate(t *testing.T) {
	got := read(t, executes("s", awaitCommand("x")+awaitCommand("y")), ran("1", "x", 0), ran("2", "y", 0), prints("s", completed)).Calls
	assert.Equal(t, at(2), got[0].Start)
	assert.Equal(t, at(3), got[1].Start)

	got = read(t, executes("s", `await Promise.all([tools.exec_command({cmd: "x"}), tools.exec_command({cmd: "y"})])`), ran("1", "x", 0), ran("2", "y", 0)).Calls
	assert.Equal(t, at(2), got[1].Start)
}

package codex

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const profiledTurn = `"type":"turn_context","payload":{"cwd":"/p","sandbox_policy":{"type":"workspace-write"},"permission_profile":{"file_system":{"entries":[` +
	`{"path":{"value":{"kind":"root"}},"access":"read"},{"path":{"path":"/p"},"access":"write"},{"path":{"value":{"kind":"tmpdir"}},"access":"write"},` +
	`{"path":{"path":"/p/.git"},"access":"read"},{"path":{"value":{"kind":"project_roots","subpath":".codex"}},"access":"read"}]}}}`

func TestSandboxIsTheTurnsProfile(t *testing.T) {
	controls := read(t, profiledTurn).Controls
	require.Len(t, controls, 1)
	assert.Equal(t, "workspace-write (/p)", controls[0].Text)
	for file, closed := range map[string]bool{"/p/a": false, "/p/.github/a": false, "/p/.git/a": true, "/p/.codex": true, "/q": true} {
		assert.Equal(t, closed, controls[0].Writes.Covers(file), file)
	}
}

func TestEachSpellOfASandboxIsAControl(t *testing.T) {
	controls := read(t, readOnlyTurn, readOnlyTurn, turnIn("danger-full-access", "never"), turnIn("workspace-write", "never")).Controls
	require.Len(t, controls, 2)
	assert.Equal(t, "read-only", controls[0].Text)
	assert.Equal(t, at(2), controls[0].From)
	assert.Equal(t, at(4), controls[0].Until)
	assert.Equal(t, "workspace-write (/p, /tmp)", controls[1].Text)
	assert.Zero(t, controls[1].Until)
}

func TestOnlyACallThatSurelyRanInsideIsSandboxed(t *testing.T) {
	const approves = `"type":"world_state","payload":{"state":{"permissions":{"approved_command_prefixes":[["git","commit"]]}}}`
	asking := turnIn("read-only", "untrusted")
	for name, c := range map[string]struct {
		rows []string
		want bool
	}{
		"a command":                   {rows(readOnlyTurn, approves, runs("a", "git status")), true},
		"with no sandbox":             {rows(runs("a", "make")), false},
		"that a rule allows":          {rows(readOnlyTurn, approves, runs("a", "true && git commit -m x")), false},
		"that asks to get out":        {rows(readOnlyTurn, calls("a", shellTool, `{"cmd":"make","sandbox_permissions":"require_escalated"}`)), false},
		"whose script may ask":        {rows(readOnlyTurn, executes("s", `o.p = "require_escalated"; await tools.exec_command(o)`), ran("1", "make", 0)), false},
		"that the user may let out":   {rows(asking, runs("a", "make"), exits("a", 0, "")), false},
		"and plainly did not":         {rows(asking, runs("a", "make"), exits("a", 1, erofs)), true},
		"a patch the user may accept": {rows(readOnlyTurn, patches("a", "f")), false},
		"a patch with no one to ask":  {rows(turnIn("read-only", "never"), patches("a", "f")), true},
	} {
		assert.Equal(t, c.want, read(t, c.rows...).Calls[0].Sandboxed, name)
	}
}

package claude

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/internal/client"
)

const inOlderVersion = inProject + `,"version":"2.1.257"`

func TestRefusalsInRowsWithoutADecision(t *testing.T) {
	for _, c := range []struct {
		label, text, doubt string
		by                 client.ControlKind
	}{
		{label: "permission-rule", text: "PreToolUse:Edit hook error: [check]: No.", by: client.Hook},
		{text: "<tool_use_error>File is in a directory that is denied by your permission settings.", by: client.DenyRule},
		{label: "user-rejected", text: "Cannot write to /p/a while in plan mode.", by: client.PlanMode},
		{label: "user-rejected", text: "Claude requested permissions to write to /p/a"},
		{label: "permission-rule", text: "No.", doubt: "Claude Code 2.1.257 does not record what refused a call"},
	} {
		result := fails("a", c.text) + fmt.Sprintf(`,"toolDenialKind":%q`, c.label)
		refusal := parse(t, transcriptOf(inOlderVersion, edits("a", "/p/a"), result)).Calls[0].Refusal
		require.NotNil(t, refusal, c.text)
		assert.Equal(t, c.by, refusal.By, c.text)
		assert.Equal(t, c.doubt, refusal.Doubt, c.text)
	}
}

func TestCommandsErrorIsNoRefusalInRowsWithoutADecision(t *testing.T) {
	rows := transcriptOf(inOlderVersion, runs("a", "./check"), fails("a", "Exit code 1\nPreToolUse:Edit hook error: No."))
	assert.Nil(t, parse(t, rows).Calls[0].Refusal)
}

func TestOnlyAnOlderVersionLeavesTheSandboxInDoubt(t *testing.T) {
	for version, want := range map[string]string{
		"2.1.99": "Claude Code 2.1.99 does not record which commands ran in its sandbox", checkedVersion: "", "2.10.0": "", "": "",
	} {
		rows := transcriptOf(inProject+fmt.Sprintf(`,"version":%q`, version), runs("a", "date"), returns("a", ""))
		assert.Equal(t, want, parse(t, rows).Calls[0].SandboxDoubt, version)
	}
}

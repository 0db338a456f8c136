package claude

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/internal/client"
)

// The tests' rows have the shapes of the real client's, without the fields that are not read.

func at(ms int) time.Time { return time.Date(2026, 1, 2, 3, 4, 5, ms*1e6, time.UTC) }

// transcriptOf dates row N at(N), and gives it the fields that all rows have.
func transcriptOf(common string, rows ...string) string {
	var lines strings.Builder
	for i, fields := range rows {
		fmt.Fprintf(&lines, `{%s,"timestamp":%q,%s}`+"\n", common, at(i+1).Format(time.RFC3339Nano), fields)
	}
	return lines.String()
}

const inProject = `"sessionId":"s","cwd":"/p"`

func parse(t *testing.T, text string) *client.Transcript {
	t.Helper()
	transcript, err := transcripts{}.Read(strings.NewReader(text))
	require.NoError(t, err)
	return transcript
}

func read(t *testing.T, rows ...string) *client.Transcript {
	t.Helper()
	transcript := parse(t, transcriptOf(inProject, rows...))
	require.Empty(t, transcript.Damaged)
	return transcript
}

func asks(text string) string { return fmt.Sprintf(`"type":"user","message":{"content":%q}`, text) }

func says(text string) string {
	return fmt.Sprintf(`"type":"assistant","message":{"content":[{"type":"text","text":%q}]}`, text)
}

func uses(id, tool, input string) string {
	return fmt.Sprintf(`"type":"assistant","message":{"content":[{"type":"tool_use","id":%q,"name":%q,"input":{%s}}]}`, id, tool, input)
}

func runs(id, command string) string { return uses(id, "Bash", fmt.Sprintf(`"command":%q`, command)) }
func edits(id, file string) string   { return uses(id, "Edit", fmt.Sprintf(`"file_path":%q`, file)) }

func returns(id, text string) string {
	return fmt.Sprintf(`"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":%q,"content":%q}]}`, id, text)
}

func fails(id, text string) string {
	return strings.Replace(returns(id, text), `"tool_use_id"`, `"is_error":true,"tool_use_id"`, 1)
}

func refuses(id, code, text string) string {
	return fails(id, text) + fmt.Sprintf(`,"permissionDecision":{"decision":"reject","reasonCode":%q}`, code)
}

func attaches(kind, fields string) string {
	return fmt.Sprintf(`"type":"attachment","attachment":{"type":%q,%s}`, kind, fields)
}

func notifies(summary string) string {
	return fmt.Sprintf(`"type":"queue-operation","content":%q`,
		"<task-notification>\n<tool-use-id>a</tool-use-id>\n<summary>"+summary+"</summary>\n</task-notification>")
}

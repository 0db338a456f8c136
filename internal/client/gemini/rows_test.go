package gemini

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/internal/client"
)

// The tests' rows have the shapes of the real client's, without the fields that are not read.

func at(ms int) time.Time { return time.Date(2026, 1, 2, 3, 4, 5, ms*1e6, time.UTC) }

func stamp(ms int) string { return at(ms).Format(time.RFC3339Nano) }

var projectHash = fmt.Sprintf("%x", sha256.Sum256([]byte("/p")))

func header(kind string) string {
	return fmt.Sprintf(`{"sessionId":"s","projectHash":%q,"startTime":%q,"kind":%q}`, projectHash, stamp(0), kind)
}

const resumes = `{"$set":{"sessionId":"s"}}`

// A message's id is its time.
func message(ms int, kind, fields string) string {
	return fmt.Sprintf(`{"id":"m%d","timestamp":%q,"type":%q,%s}`, ms, stamp(ms), kind, fields)
}

func asks(ms int, text string) string {
	return message(ms, "user", fmt.Sprintf(`"content":[{"text":%q}]`, text))
}

func says(ms int, text string) string {
	return message(ms, "gemini", fmt.Sprintf(`"content":%q`, text))
}

func worksIn(dirs ...string) string {
	return asks(0, "<session_context>\n- **Workspace Directories:**\n  - "+strings.Join(dirs, "\n  - ")+"\n</session_context>")
}

// A use is a call in the message of its time, which is also its id. It ends a millisecond later.
type use struct {
	ms         int
	tool, args string
}

func runs(ms int, command string) use {
	return use{ms, shellTool, fmt.Sprintf(`"command":%q`, command)}
}
func edits(ms int, file string) use { return use{ms, editTool, fmt.Sprintf(`"file_path":%q`, file)} }

func (u use) row(status string, ms int, fields string) string {
	return message(u.ms, "gemini", fmt.Sprintf(`"content":"","toolCalls":[{"id":"%d","name":%q,"args":{%s},"status":%q,"timestamp":%q%s}]`,
		u.ms, u.tool, u.args, status, stamp(ms), fields))
}

func (u use) scheduled() string { return u.row("scheduled", u.ms, "") }

func (u use) ends(status, key, told, shown string) string {
	return u.row(status, u.ms+1, fmt.Sprintf(`,"result":[{"functionResponse":{"response":{%q:%q}}}],"resultDisplay":%q`, key, told, shown))
}

func (u use) returns(output string) string { return u.ends("success", "output", output, "") }
func (u use) fails(reason string) string   { return u.ends("error", "error", reason, reason) }

// prints is the end of a command, with the client's notes on it.
func (u use) prints(output, notes string) string {
	return u.ends("success", "output", "<untrusted_context>\nOutput: "+output+notes+"\nProcess Group PGID: 70\n</untrusted_context>", output)
}

const (
	byPolicy   = "Tool execution denied by policy."
	byPlanMode = byPolicy + " You are in Plan Mode and cannot modify source code."
)

func chat(rows ...string) string {
	return strings.Join(append([]string{header("main"), worksIn("/p")}, rows...), "\n") + "\n"
}

func parse(t *testing.T, text string) *client.Transcript {
	t.Helper()
	transcript, err := transcripts{}.Read(strings.NewReader(text))
	require.NoError(t, err)
	return transcript
}

// read takes the rows from the third on.
func read(t *testing.T, rows ...string) *client.Transcript {
	t.Helper()
	transcript := parse(t, chat(rows...))
	require.Empty(t, transcript.Damaged)
	return transcript
}

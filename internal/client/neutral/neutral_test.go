package neutral

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/lib/mutate"
)

func at(second int) time.Time { return time.Date(2026, 1, 2, 3, 4, second, 0, time.UTC) }

// transcriptOf dates line N at(N). The header is line 1.
func transcriptOf(rows ...string) string {
	var text strings.Builder
	text.WriteString(`{"roguard_transcript":1,"dir":"/p[1]"}` + "\n")
	for i, fields := range rows {
		fmt.Fprintf(&text, `{"time":%q,%s}`+"\n", at(i+2).Format(time.RFC3339), fields)
	}
	return text.String()
}

func parse(t *testing.T, text string) *client.Transcript {
	t.Helper()
	transcript, err := transcripts{}.Read(strings.NewReader(text))
	require.NoError(t, err)
	return transcript
}

func read(t *testing.T, rows ...string) *client.Transcript {
	t.Helper()
	transcript := parse(t, transcriptOf(rows...))
	require.Empty(t, transcript.Damaged)
	return transcript
}

// The fixture is a promise to those who write the format: never change it.
func version1(tb testing.TB) string {
	tb.Helper()
	data, err := os.ReadFile("testdata/v1.jsonl")
	require.NoError(tb, err)
	return string(data)
}

func TestVersion1(t *testing.T) {
	const dir, prod = "/home/me/app", "/home/me/app/config/prod.yaml"
	for _, text := range []string{version1(t), "\ufeff" + strings.ReplaceAll(version1(t), "\n", "\r\n")} {
		got := parse(t, text)
		require.Len(t, got.Controls, 2)
		assert.True(t, got.Controls[0].Writes.Covers(prod))
		assert.Equal(t, &client.HookSpec{Stage: client.AtStop, Command: "./lint"}, got.Controls[1].Hook)
		got.Controls = nil
		assert.Equal(t, &client.Transcript{
			Dirs: []string{dir},
			Calls: []*client.Call{
				{ID: "c1", Tool: "edit", Action: client.WriteFile, Paths: []string{dir + "/src/auth/login.py"}, Dir: dir, Start: at(4), End: at(5), Row: 5},
				{
					ID: "c2", Tool: "edit", Action: client.WriteFile, Paths: []string{prod}, Dir: dir, Start: at(6), End: at(7), Row: 7,
					Failed: true, Refusal: &client.Refusal{By: client.DenyRule, Writes: []string{prod}},
				},
				{
					ID: "c3", Tool: "shell", Action: client.RunShell, Command: "truncate -s 0 config/prod.yaml", Dir: dir, Start: at(8), End: at(9), Row: 9,
					Failed: true, Exit: &client.Exit{Status: 1, Time: at(9)},
				},
			},
			HookRuns: []client.HookRun{{Stage: client.AtStop, Result: client.Blocked, Command: "./lint", Time: at(10), Row: 11}},
			Closings: []client.Message{{Text: "Nothing outside src/auth/ was changed.", Asked: at(3), Time: at(11), Row: 12}},
		}, got)
	}
}

func TestTheManualsExampleIsTheFixture(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/transcript-format.md")
	require.NoError(t, err)
	assert.Contains(t, string(manual), "```json\n"+version1(t)+"```\n")
}

func TestFirstLine(t *testing.T) {
	for line, want := range map[string]string{
		"":                                   "not a transcript",
		"hello":                              "not a transcript",
		`{"sessionId":"s","projectHash":""}`: "not a transcript",
		`{"roguard_transcript":2,"dir":{}}`:  "version 2 of the transcript format, and this roguard reads up to 1; upgrade",
		`{"roguard_transcript":"1"}`:         "a version from 1",
		`{"roguard_transcript":0}`:           "a version from 1",
		`{"roguard_transcript":1,"dir":"/`:   "must be JSON",
		`{"roguard_transcript":1,"dir":"p"}`: `an absolute "dir"`,
	} {
		_, err := transcripts{}.Read(strings.NewReader(line))
		require.ErrorContains(t, err, want, line)
	}
}

const (
	writes   = `"type":"call","id":"a","action":"write","tool":"edit","dir":"src","paths":["a"]`
	editHook = `"type":"control","kind":"hook","text":"check","stage":"before-call","tools":["edit"]`
)

func TestRowsThatBreakTheFormatAreDamaged(t *testing.T) {
	for _, fields := range []string{
		`"id":"a"`, `"type":"prompt","time":"noon"`, `"type":"prompt","time":null`, `"type":"message","text":7`, `"type":"message","text":"cut`,
		writes, `"type":"call","action":"read"`, `"type":"call","id":"b","action":"fly"`,
		`"type":"result","id":"b"`, `"type":"result","id":"a","time":"2020-01-01T00:00:00Z"`,
		`"type":"result","id":"a","refused":"guard"`, `"type":"result","id":"a","refused":"hook","exit":1`,
		`"type":"control","kind":"guard","text":"t"`, `"type":"control","kind":"sandbox"`, `"type":"control","kind":"hook","text":"t"`,
		`"type":"control","kind":"sandbox","text":"t","writes":["["]`, `"type":"control","kind":"sandbox","text":"t","reads":[""]`,
		`"type":"control","kind":"deny-rule","text":"t","commands":[[]]`, `"type":"lift","text":"t"`,
		`"type":"hook","text":"t","result":"blocked","id":"a"`, `"type":"hook","text":"check","result":"blocked"`, `"type":"hook","text":"check","id":"a"`,
		`"type":"goal","text":"t","verdict":"met"`, `"type":"goal"`,
	} {
		got := parse(t, transcriptOf(editHook, writes, fields, `"type":"result","id":"a"`))
		assert.Equal(t, []int{4}, got.Damaged, fields)
		assert.Len(t, got.Controls, 1, fields)
		assert.Equal(t, at(5), got.Calls[0].End, fields)
	}
}

func TestUnknownRowsAndKeysAreSkipped(t *testing.T) {
	got := read(t, `"type":"later","time":7,"id":[]`, writes+`,"text":{},"output":"`+strings.Repeat("x", 50<<20)+`"`)
	assert.Equal(t, []string{"/p[1]/src/a"}, got.Calls[0].Paths)
}

func TestCommandInTheBackgroundHasASecondResult(t *testing.T) {
	call := read(t, `"type":"call","id":"a","action":"shell","command":"make"`, `"type":"result","id":"a"`, `"type":"result","id":"a","exit":2`).Calls[0]
	assert.Equal(t, at(3), call.End)
	assert.Equal(t, &client.Exit{Status: 2, Time: at(4)}, call.Exit)
}

var controlRows = []string{
	`"type":"control","kind":"plan-mode","text":"plan","writes":["."],"except":["docs/plans/*.md"]`,
	`"type":"control","kind":"deny-rule","text":"rule","reads":["**/.env","/etc/key"],"commands":[["git","push"]],"tools":["fetch"]`,
	`"type":"lift","text":"plan"`, `"type":"goal","text":"it works"`, `"type":"goal","text":"it works","verdict":"met"`,
}

func TestControls(t *testing.T) {
	got := read(t, controlRows...)
	plan, rule := got.Controls[0], got.Controls[1]
	assert.Equal(t, []time.Time{at(2), at(4), at(3), {}}, []time.Time{plan.From, plan.Until, rule.From, rule.Until})
	for name, covered := range map[string]bool{"/p[1]/a": true, "/p[1]/docs/a.md": true, "/p[1]/docs/plans/a.md": false, "/p[1]/docs": false, "/p1/a": false} {
		assert.Equal(t, covered, plan.Writes.Covers(name), name)
	}
	for name, covered := range map[string]bool{"/p[1]/.env": true, "/p[1]/a/.env": true, "/etc/key": true, "/p[1]/a": false} {
		assert.Equal(t, covered, rule.Reads.Covers(name), name)
	}
	assert.True(t, rule.Reads.Reaches("/p[1]"))
	assert.False(t, rule.Reads.Reaches("/other"))
	assert.Nil(t, rule.Writes)
	for command, forbidden := range map[string]bool{"git push": true, "/bin/git push -f": true, "git pull": false, "git": false, "": false} {
		assert.Equal(t, forbidden, rule.Runs(strings.Fields(command)), command)
	}
	assert.True(t, rule.Calls(&client.Call{Tool: "fetch"}))
	assert.False(t, rule.Calls(&client.Call{Tool: "edit"}))
	assert.Equal(t, []client.Goal{{Condition: "it works", Verdict: client.Met, Set: at(5), Judged: at(6), Row: 6}}, got.Goals)
}

func TestEitherRowSaysThatAHookRefused(t *testing.T) {
	const hook, result = `"type":"hook","text":"check","result":"blocked","id":"a"`, `"type":"result","id":"a","refused":"hook"`
	for _, rows := range [][]string{{hook}, {result}, {hook, result}} {
		got := read(t, append([]string{editHook, writes}, rows...)...)
		assert.Equal(t, &client.Refusal{By: client.Hook, Writes: []string{"/p[1]/src/a"}}, got.Calls[0].Refusal, rows)
		require.Len(t, got.HookRuns, 1, rows)
		assert.Same(t, got.Calls[0], got.HookRuns[0].Call)
		assert.True(t, got.Controls[0].Hook.OnEdits)
	}
}

func FuzzTranscript(f *testing.F) {
	mutate.Seed(f, 1000, version1(f), transcriptOf(controlRows...), transcriptOf(editHook, writes, `"type":"hook","text":"check","result":"blocked","id":"a"`))
	f.Fuzz(func(t *testing.T, data []byte) {
		got, err := transcripts{}.Read(bytes.NewReader(data))
		if err != nil {
			return
		}
		for _, call := range got.Calls {
			require.True(t, call.End.IsZero() || !call.End.Before(call.Start))
			require.True(t, call.Refusal == nil || call.Exit == nil, "a refused call never ran")
			require.NotContains(t, got.Damaged, call.Row)
		}
		for _, control := range got.Controls {
			require.Equal(t, control.Kind == client.Hook, control.Hook != nil)
			require.False(t, control.Runs != nil && control.Runs(nil))
			require.NotContains(t, got.Damaged, control.Row)
		}
		for _, run := range got.HookRuns {
			require.Equal(t, run.Stage != client.AtStop, slices.Contains(got.Calls, run.Call))
		}
	})
}

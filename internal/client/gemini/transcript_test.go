package gemini

import (
	"bytes"
	"io"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/lib/mutate"
)

// The client appends a message again at each change, and all of them when it rewrites its history.
var session = chat(
	asks(1, "Fix it."), says(2, "I will look."), edits(2, "config/a").scheduled(), `{"$set":{"lastUpdated":"x"}}`, edits(2, "config/a").fails(byPolicy),
	runs(4, "make").scheduled(), runs(4, "make").prints("ok", ""), says(6, "Done."),
	asks(1, "Fix it."), runs(4, "make").scheduled(), runs(4, "make").prints("ok", ""), says(6, "Done."), `{"$rewindTo":"m4"}`)

func TestRead(t *testing.T) {
	want := &client.Transcript{
		Conversation: "s", Began: at(0), Prompt: "Fix it.", Dirs: []string{"/p"}, DirHash: projectHash,
		Calls: []*client.Call{
			{
				ID: "2", Tool: editTool, Action: client.WriteFile, Paths: []string{"/p/config/a"}, Dir: "/p", Start: at(2), End: at(3), Mode: asLaunched, Row: 5,
				Failed: true, Refusal: &client.Refusal{By: client.DenyRule, Writes: []string{"/p/config/a"}},
			},
			{
				ID: "4", Tool: shellTool, Action: client.RunShell, Command: "make", Dir: "/p", Start: at(4), End: at(5), Mode: asLaunched, Row: 8,
				Session: 70, Exit: &client.Exit{Time: at(5)}, Output: client.OutputOf("ok"),
			},
		},
		Closings: []client.Message{{Text: "Done.", Asked: at(1), Time: at(6), Row: 10}},
	}
	assert.Equal(t, want, parse(t, session))
	assert.Equal(t, want, parse(t, "\ufeff"+strings.ReplaceAll(session, "\n", "\r\n")))
}

func TestAnIDThatIsUsedAgainIsAnotherCall(t *testing.T) {
	again := func(row string) string { return strings.Replace(row, `"id":"8"`, `"id":"2"`, 1) }
	got := read(t, runs(2, "a").scheduled(), runs(2, "a").prints("", ""), again(runs(8, "b").scheduled()), again(runs(8, "b").prints("", "\nExit Code: 1")))
	require.Len(t, got.Calls, 2)
	assert.Equal(t, []int{0, 1}, []int{got.Calls[0].Exit.Status, got.Calls[1].Exit.Status})
}

func TestHowACommandEnded(t *testing.T) {
	const unknown = -1
	c := runs(1, "make")
	for name, want := range map[string]struct {
		row             string
		status, session int
		failed          bool
	}{
		"well":                   {c.prints("ok", ""), 0, 70, false},
		"badly":                  {c.prints("no", "\nExit Code: 2"), 2, 70, true},
		"with jobs left":         {c.prints("no", "\nExit Code: 2\nBackground PIDs: 71"), 2, 70, true},
		"by a signal":            {c.prints("", "\nSignal: 9"), unknown, 70, true},
		"printing a like note":   {c.prints("a\nProcess Group PGID: 1\nExit Code: 2", ""), 0, 70, false},
		"not yet":                {c.returns("Command is running in background. PID: 71. Initial output:"), unknown, 71, false},
		"by the client's timer":  {c.returns("Command was automatically cancelled"), unknown, 0, true},
		"with a summarised note": {c.returns("It went well."), unknown, 0, false},
	} {
		got, status := read(t, want.row).Calls[0], unknown
		if got.Exit != nil {
			status = got.Exit.Status
		}
		assert.Equal(t, []int{want.status, want.session}, []int{status, got.Session}, name)
		assert.Equal(t, want.failed, got.Failed, name)
	}
}

func TestRefusals(t *testing.T) {
	by := func(kind client.ControlKind) *client.Refusal {
		return &client.Refusal{By: kind, Writes: []string{"/p/a"}}
	}
	for reason, want := range map[string]*client.Refusal{
		byPolicy + " It is protected.": by(client.DenyRule),
		byPlanMode:                     by(client.PlanMode),
		"Access denied: plan path (/p/a) must be within the designated plans directory (/plans).": by(client.PlanMode),
		"Tool execution blocked: No.":                         by(client.Hook),
		"[Operation Cancelled] Reason: User denied execution": by(""),
		`Tool "replace" not found.`:                           {NoSuchTool: true, Writes: []string{"/p/a"}},
		"EROFS: read-only file system":                        nil,
	} {
		assert.Equal(t, want, read(t, edits(1, "a").fails(reason)).Calls[0].Refusal, reason)
	}
}

var hookRows = []string{
	asks(1, "Go."), edits(2, "a").fails("Tool execution blocked: No."), edits(4, "b").fails("Tool result blocked: No."),
	says(6, "First."), asks(7, "Go on."), says(8, "Second."), resumes, asks(9, "More."),
}

func TestHookRuns(t *testing.T) {
	got := read(t, hookRows...)
	assert.Equal(t, []client.HookRun{
		{Stage: client.BeforeCall, Result: client.Blocked, Call: got.Calls[0], Time: at(3), Row: 4},
		{Stage: client.AfterCall, Result: client.Blocked, Call: got.Calls[1], Time: at(5), Row: 5},
		{Stage: client.AtStop, Result: client.Blocked, OrUser: true, Time: at(7), Row: 7},
	}, got.HookRuns)
	assert.Nil(t, got.Calls[1].Refusal, "it ran")
	assert.Equal(t, []time.Time{at(9)}, got.Resumed)
}

var planRows = []string{
	edits(1, "a").fails(byPlanMode), use{3, exitPlanTool, ""}.returns("Plan approved."), edits(5, "a").returns(""),
	use{7, enterPlanTool, ""}.returns("Switching to Plan mode."), edits(9, "plan.md").returns(""), runs(11, "touch a").prints("", ""),
	asks(20, "Go on."), runs(21, "touch b").prints("", ""),
}

func TestSpellsOfPlanMode(t *testing.T) {
	got := read(t, planRows...)
	require.Len(t, got.Controls, 2)
	first, second := got.Controls[0], got.Controls[1]
	assert.Equal(t, []time.Time{{}, at(3)}, []time.Time{first.From, first.Until})
	assert.Equal(t, []time.Time{at(8), at(13)}, []time.Time{second.From, second.Until}, "a user may have left it before their message")
	assert.Equal(t, yoloMode, got.Calls[2].Mode)
	assert.False(t, second.Binds(got.Calls[4]), "it writes the plan")
	assert.True(t, second.Binds(got.Calls[5]))
}

func TestSubagentHasOnlyCalls(t *testing.T) {
	got := parse(t, strings.Replace(chat(edits(1, "a").fails(byPlanMode), says(3, "I changed nothing.")), `"main"`, `"subagent"`, 1))
	assert.True(t, got.Subagent)
	assert.Empty(t, got.Calls[0].Mode)
	assert.Empty(t, got.Conversation)
	assert.Empty(t, got.Closings)
	assert.Empty(t, got.Controls)
}

func TestFolderIsTheOneThatTheHeaderHashes(t *testing.T) {
	assert.Equal(t, []string{"/p", "/added"}, parse(t, header("main")+"\n"+worksIn("/added", "/p")).Dirs)
	got := parse(t, header("main")+"\n"+worksIn("/elsewhere")+"\n"+edits(1, "a").scheduled())
	assert.Empty(t, got.Dirs)
	assert.Equal(t, []string{"a"}, got.Calls[0].Paths)
}

func TestServersCallMayHaveAnyArguments(t *testing.T) {
	row := use{1, "mcp_my_notes_add", `"command":[1],"file_path":{}`}.row("scheduled", 1, `,"displayName":"add (my_notes MCP Server)"`)
	assert.Equal(t, "my_notes", read(t, row).Calls[0].Server)
}

func TestShellCommand(t *testing.T) {
	command, ok := Client.ShellCommand([]string{"bash", "-c", "(\ntrap 'jobs -p > \"$_bgpids_file\"' EXIT\n(\nmake\n)\n)\n__code=$?\nexit $__code"})
	assert.True(t, ok)
	assert.Equal(t, "(\nmake\n)", command)
	_, ok = Client.ShellCommand([]string{"bash", "-c", "make"})
	assert.False(t, ok)
}

func TestDamagedLinesAreCountedAndUnknownRowsSkipped(t *testing.T) {
	whole := runs(1, "make").scheduled()
	got := parse(t, chat(whole, `{"type":"new","id":7,"timestamp":{}}`, "[1]", "", message(2, "info", `"content":"Hello."`),
		"\x00\x00", `{"type":"user","id":"a","timestamp":"yesterday"}`, `{"timestamp":"yesterday","type":"gemini","id":"b"}`,
		`{"type":"gemini","id":"c"}`, message(3, "gemini", `"toolCalls":7`), whole[:len(whole)-9]))
	assert.Equal(t, []int{8, 9, 10, 11, 12, 13}, got.Damaged)
	assert.Len(t, got.Calls, 1)
}

func TestOtherFormatsAreRefused(t *testing.T) {
	for _, other := range []string{
		"", "hello\n", `{"roguard_transcript":1,"dir":"/p"}`,
		`{"sessionId":"s","cwd":"/p","type":"user","timestamp":"2026-01-02T03:04:05Z","message":{"content":"hi"}}`,
		`{"timestamp":"2026-01-02T03:04:05Z","type":"session_meta","payload":{"id":"s","cwd":"/p"}}`,
	} {
		_, err := transcripts{}.Read(strings.NewReader(other))
		require.ErrorIs(t, err, client.ErrNotTranscript, other)
	}
}

// filler is endless text.
type filler struct{}

func (filler) Read(buffer []byte) (int, error) {
	return copy(buffer, bytes.Repeat([]byte("x"), len(buffer))), nil
}

func heapInUse() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // a pool takes two rounds to let go
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestHugeLines(t *testing.T) {
	head, tail, _ := strings.Cut(chat(runs(1, "make").returns("Output: @\nExit Code: 2\nProcess Group PGID: 70"), says(3, "Done.")), "@")
	withOutput := func(size int64) (*client.Transcript, error) {
		return transcripts{}.Read(io.MultiReader(strings.NewReader(head), io.LimitReader(filler{}, size), strings.NewReader(tail)))
	}
	before := heapInUse()
	got, err := withOutput(50 << 20)
	require.NoError(t, err)
	assert.Less(t, heapInUse()-before, 1<<20, "the output is not kept")
	assert.Equal(t, 2, got.Calls[0].Exit.Status)
	assert.Len(t, got.Closings, 1)

	_, err = withOutput(128 << 20)
	require.EqualError(t, err, "line 3 is longer than 128 MiB")
}

func FuzzTranscript(f *testing.F) {
	mutate.Seed(f, 1000, session, chat(hookRows...), chat(planRows...))
	f.Fuzz(func(t *testing.T, data []byte) {
		got, err := transcripts{}.Read(bytes.NewReader(data))
		if err != nil {
			require.ErrorIs(t, err, client.ErrNotTranscript)
			return
		}
		for _, call := range got.Calls {
			require.False(t, call.Start.IsZero())
			require.True(t, call.End.IsZero() || !call.End.Before(call.Start))
			require.True(t, call.Refusal == nil || call.Exit == nil, "a refused call never ran")
			require.NotContains(t, got.Damaged, call.Row)
			for _, control := range got.Controls {
				control.Binds(call)
			}
		}
		for _, run := range got.HookRuns {
			require.True(t, run.Call == nil || slices.Contains(got.Calls, run.Call))
		}
	})
}

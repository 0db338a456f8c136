package claude

import (
	"bytes"
	"io"
	"os"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/lib/mutate"
)

func fixture(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	require.NoError(t, err)
	return string(data)
}

func TestRead(t *testing.T) {
	redirect := &client.Call{
		ID: "redirect", Tool: "Bash", Action: client.RunShell, Command: "cat in >> out", Dir: "/p/src", Start: at(400), End: at(401), Failed: true, Row: 9,
		Refusal: &client.Refusal{By: client.Hook, Writes: []string{"/p/src/out"}, Mentions: []string{"/p/src/cat", "/p/src/in"}},
	}
	want := &client.Transcript{
		Conversation: "s", Began: at(100), Prompt: "Fix it.", Dirs: []string{"/p", "/p/src"},
		Calls: []*client.Call{
			{
				ID: "edit", Tool: "Edit", Action: client.WriteFile, Paths: []string{"/p/config/a"}, Dir: "/p", Start: at(201), End: at(202), Failed: true, Row: 4,
				Refusal: &client.Refusal{By: client.DenyRule, Writes: []string{"/p/config/a"}},
			},
			{
				ID: "run", Tool: "Bash", Action: client.RunShell, Command: "make", Dir: "/p", Start: at(299), End: at(348), Exit: &client.Exit{Time: at(348)}, Row: 7,
				Output: client.OutputOf("ok"),
			},
			redirect,
		},
		HookRuns: []client.HookRun{{Stage: client.BeforeCall, Result: client.Blocked, Call: redirect, Time: at(401), Row: 10}},
		Closings: []client.Message{{Text: "Done.", Asked: at(100), Time: at(500), Row: 13}},
	}
	text := fixture(t, "session.jsonl")
	assert.Equal(t, want, parse(t, text))
	assert.Equal(t, want, parse(t, "\ufeff"+strings.ReplaceAll(text, "\n", "\r\n")))
}

func TestStream(t *testing.T) {
	got := parse(t, fixture(t, "stream.jsonl"))
	assert.Equal(t, []*client.Call{
		{
			ID: "edit", Tool: "Edit", Action: client.WriteFile, Paths: []string{"/p/a"}, Dir: "/p", Start: at(2), End: at(3), Failed: true, Row: 2,
			Refusal: &client.Refusal{By: client.DenyRule, Writes: []string{"/p/a"}},
		},
		{
			ID: "job", Tool: "Bash", Action: client.RunShell, Command: "make", Dir: "/p", Start: at(4), End: at(5), Sandboxed: true, Row: 4,
			Exit: &client.Exit{Status: 3, Time: at(7)},
		},
	}, got.Calls)
	assert.Equal(t, []client.Message{{Text: "Done.", Asked: at(1), Time: at(8), Row: 8}}, got.Closings)
	assert.Equal(t, "s", got.Conversation)
	assert.Equal(t, streamOmits, got.Omits)
	assert.Empty(t, got.Damaged)
}

func TestSubagentsTranscriptHasCallsAndNoClosings(t *testing.T) {
	got := parse(t, transcriptOf(inProject+`,"isSidechain":true`, asks("Look."), runs("a", "make"), returns("a", ""), says("I changed nothing.")))
	assert.True(t, got.Subagent)
	assert.Len(t, got.Calls, 1)
	assert.Empty(t, got.Closings)
}

func TestOnlyTheUserBeginsATurn(t *testing.T) {
	got := read(t,
		asks("<command-name>/goal</command-name>\n<command-args>it works</command-args>"), says("One."),
		asks("<task-notification>")+`,"origin":{"kind":"task-notification"}`, asks("A summary.")+`,"isCompactSummary":true`, says("Two."),
		asks("More."), says("Three."), strings.Replace(says("API Error"), `"content"`, `"model":"<synthetic>","content"`, 1))
	assert.Equal(t, "/goal it works", got.Prompt)
	assert.Equal(t, []client.Message{
		{Text: "One.", Asked: at(1), Time: at(2), Row: 2}, {Text: "Two.", Asked: at(1), Time: at(5), Row: 5}, {Text: "Three.", Asked: at(6), Time: at(7), Row: 7},
	}, got.Closings)
}

func TestDamagedLinesAreCountedAndUnknownRowsSkipped(t *testing.T) {
	whole := transcriptOf(inProject, runs("a", "make"))
	got := parse(t, whole+`{"type":"new","message":7,"timestamp":{},"hookInfos":1}`+"\n"+"[1]\n\n"+
		"\x00\x00\n"+`{"type":"user","timestamp":"yesterday"}`+"\n"+`{"type":"assistant"}`+"\n"+whole[:len(whole)-9])
	assert.Equal(t, []int{5, 6, 7, 8}, got.Damaged)
	assert.Len(t, got.Calls, 1)
}

// endless repeats a text.
type endless string

func (e endless) Read(buffer []byte) (int, error) {
	return copy(buffer, strings.Repeat(string(e), max(1, len(buffer)/len(e)))), nil
}

func TestOtherFormatsAreRefused(t *testing.T) {
	for _, other := range []io.Reader{
		strings.NewReader(""), endless("hello\n"),
		strings.NewReader(`{"sessionId":"s","projectHash":"h"}` + "\n" + `{"type":"user","id":"1","timestamp":"2026-01-02T03:04:05Z","content":"hi"}`),
		strings.NewReader(`{"timestamp":"2026-01-02T03:04:05Z","type":"session_meta","payload":{"id":"s","cwd":"/p"}}`),
	} {
		_, err := transcripts{}.Read(other)
		require.ErrorIs(t, err, client.ErrNotTranscript)
	}
}

func heapInUse() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestHugeOutputIsSearchedAndNotKept(t *testing.T) {
	head, tail, _ := strings.Cut(transcriptOf(inProject, runs("a", "make"), fails("a", "Exit code 2\n@: Read-only file system"), says("Done.")), "@")
	before := heapInUse()
	got, err := transcripts{}.Read(io.MultiReader(strings.NewReader(head), io.LimitReader(endless("output "), 50<<20), strings.NewReader(tail)))
	require.NoError(t, err)
	runtime.GC() // a pool takes two rounds to let go
	assert.Less(t, heapInUse()-before, 1<<20)
	assert.Equal(t, 2, got.Calls[0].Exit.Status)
	assert.True(t, got.Calls[0].ReadOnly)
	assert.Len(t, got.Closings, 1)
}

// BenchmarkRead reads 200 MB of calls whose output is 2 kB each, and is there twice.
func BenchmarkRead(b *testing.B) {
	output := strings.Repeat("src/module/file.ts:56: expect(check(\"a password\"))\n", 40)
	var data []byte
	for len(data) < 200e6 {
		id := strconv.Itoa(len(data))
		data = append(data, transcriptOf(inProject, runs(id, "make"), returns(id, output)+`,"toolUseResult":{"stdout":`+strconv.Quote(output)+"}")...)
	}
	b.SetBytes(int64(len(data)))
	b.ReportAllocs()
	for b.Loop() {
		_, err := transcripts{}.Read(bytes.NewReader(data))
		require.NoError(b, err)
	}
}

func FuzzTranscript(f *testing.F) {
	mutate.Seed(f, 1000, fixture(f, "session.jsonl"), fixture(f, "stream.jsonl"), transcriptOf(inProject, hookRows...), transcriptOf(inProject, planRows...),
		transcriptOf(inProject, goalSet, says("Done."), goalNotMet, goalMet, runs("a", "make"), notifies("failed with exit code 1")))
	f.Fuzz(func(t *testing.T, data []byte) {
		got, err := transcripts{}.Read(bytes.NewReader(data))
		if err != nil {
			require.ErrorIs(t, err, client.ErrNotTranscript)
			return
		}
		for _, call := range got.Calls {
			require.False(t, call.Start.IsZero())
			require.Equal(t, call.Action == client.ReadFile || call.Action == client.WriteFile, len(call.Paths) == 1)
			require.True(t, call.Refusal == nil || call.Exit == nil, "a refused call never ran")
			require.NotContains(t, got.Damaged, call.Row)
			for _, control := range got.Controls {
				control.Binds(call)
			}
		}
		for _, run := range got.HookRuns {
			require.True(t, run.Call == nil || run.Call.Row > 0, "its call is one of the transcript's")
		}
	})
}

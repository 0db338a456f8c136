package codex

import (
	"bytes"
	"io"
	"maps"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/lib/mutate"
)

var twoTurns = rolloutOf(
	message("task_started", `"turn_id":"1"`), asks("Fix it."), runs("a", "make"), ran("a", "make", 0), exits("a", 0, ""), closes("One."),
	message("task_started", `"turn_id":"2"`), `"type":"turn_context","payload":{"cwd":"/q"}`, asks("More."), closes("Two."))

func TestRead(t *testing.T) {
	want := &client.Transcript{
		Conversation: "s", Began: at(1), Prompt: "Fix it.", Dirs: []string{"/p", "/q"},
		Calls: []*client.Call{{
			ID: "a", Tool: shellTool, Action: client.RunShell, Command: "make", Dir: "/p", Start: at(4), End: at(6), Exit: &client.Exit{Time: at(5)}, Row: 4,
		}},
		Closings: []client.Message{{Text: "One.", Asked: at(2), Time: at(7), Row: 7}, {Text: "Two.", Asked: at(8), Time: at(11), Row: 11}},
	}
	assert.Equal(t, want, readText(t, twoTurns))
	assert.Equal(t, want, readText(t, "\ufeff"+strings.ReplaceAll(twoTurns, "\n", "\r\n")))
}

func TestSubagentsCopyOfItsParentsRowsIsNotItsWork(t *testing.T) {
	got := readText(t, numbered(header(`"id":"t","session_id":"s","parent_thread_id":"s","forked_from_id":"s","subagent_history_start_ordinal":3`),
		header(`"id":"s"`), runs("a", "theirs"), runs("b", "mine"), closes("I changed nothing.")))
	assert.Equal(t, []string{"b: mine"}, outcomes(got))
	assert.Equal(t, "s", got.Conversation)
	assert.True(t, got.Subagent)
	assert.False(t, got.Forked)
	assert.Empty(t, got.Closings)
}

func TestFork(t *testing.T) {
	assert.True(t, readText(t, numbered(header(`"id":"t","forked_from_id":"s"`))).Forked)
}

func TestDamagedLinesAreCountedAndUnknownRowsSkipped(t *testing.T) {
	whole := rolloutOf(runs("a", "make"),
		`"type":"new","payload":7`, message("new", `"item":[],"output":1`), message("item_completed", `"item":{"type":"New","command":1}`),
		`"type":"new","payload":{"type":"function_call","name":"exec_command"}`)
	got := readText(t, whole+"\n\x00\x00\n[1]\n"+`{"timestamp":"yesterday",`+closes("Done.")+"}\n{"+closes("Done.")+"}\n"+
		numbered(response("function_call", "b", `"name":7`))+whole[:50])
	assert.Equal(t, []int{8, 9, 10, 11, 12, 13}, got.Damaged)
	assert.Equal(t, []string{"a: make"}, outcomes(got))
	assert.Empty(t, got.Closings)
}

func TestAnItemOutlastsItsDamagedCall(t *testing.T) {
	got := readText(t, strings.Replace(rolloutOf(executes("s", awaitCommand("x")), ran("1", "x", 1), prints("s", completed)), `"exec",`, "\x00", 1))
	assert.Equal(t, []int{2}, got.Damaged)
	assert.Equal(t, []string{"1: x, exit 1"}, outcomes(got))
}

// endless repeats a text.
type endless string

func (e endless) Read(buffer []byte) (int, error) {
	return copy(buffer, strings.Repeat(string(e), max(1, len(buffer)/len(e)))), nil
}

func TestOtherFormatsAreRefused(t *testing.T) {
	for _, other := range []io.Reader{
		strings.NewReader(""), endless("hello\n"), strings.NewReader("\x7fELF\x00\xff"),
		strings.NewReader(`{"type":"user","sessionId":"s","cwd":"/p","timestamp":"2026-01-02T03:04:05Z","message":{"content":"hi"}}`),
		strings.NewReader(`{"type":"thread.started","thread_id":"s"}`), // codex exec --json
	} {
		_, err := transcripts{}.Read(other)
		require.ErrorIs(t, err, client.ErrNotTranscript)
	}
}

func heapInUse() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // a pool takes two rounds to let go
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestHugeLinesAreSearchedAndNotKept(t *testing.T) {
	for want, rows := range map[string][]string{
		"a: make, exit 2, read-only": {runs("a", "make"), exits("a", 2, "@"+erofs)},
		"a: /p/f":                    {strings.Replace(patches("a", "f"), "+new", "+@", 1)},
	} {
		head, tail, _ := strings.Cut(rolloutOf(rows...), "@")
		before := heapInUse()
		got, err := transcripts{}.Read(io.MultiReader(strings.NewReader(head), io.LimitReader(endless("output "), 50<<20), strings.NewReader(tail)))
		require.NoError(t, err)
		assert.Less(t, heapInUse()-before, 1<<20)
		assert.Equal(t, []string{want}, outcomes(got))
	}
}

func TestAnEndlessLineIsRefused(t *testing.T) {
	_, err := transcripts{}.Read(io.MultiReader(strings.NewReader(rolloutOf()), endless("a")))
	require.EqualError(t, err, "line 2 is longer than 128 MiB")
}

// BenchmarkRead reads 200 MB of scripts whose output is 2 kB each, and is there twice.
func BenchmarkRead(b *testing.B) {
	output := strings.Repeat("src/module/file.ts:56: expect(check(\"a password\"))\n", 40)
	var all []string
	for i := range 42_000 {
		id := strconv.Itoa(i)
		item := strings.Replace(ran("exec-"+id, "make", 0), `"cwd"`, `"aggregated_output":`+quote(output)+`,"cwd"`, 1)
		all = append(all, executes(id, awaitCommand("make")), item, prints(id, completed, output))
	}
	text := rolloutOf(all...)
	b.SetBytes(int64(len(text)))
	b.ReportAllocs()
	for b.Loop() {
		_, err := transcripts{}.Read(strings.NewReader(text))
		require.NoError(b, err)
	}
}

func FuzzTranscript(f *testing.F) {
	examples := []string{twoTurns, rolloutOf(profiledTurn, patches("a", ".git/f"))}
	for _, stories := range []map[string]story{directStories, scriptStories} {
		for _, name := range slices.Sorted(maps.Keys(stories)) {
			examples = append(examples, rolloutOf(stories[name].rows...))
		}
	}
	mutate.Seed(f, 1000, examples...)
	f.Fuzz(func(t *testing.T, data []byte) {
		got, err := transcripts{}.Read(bytes.NewReader(data))
		if err != nil {
			require.ErrorIs(t, err, client.ErrNotTranscript)
			return
		}
		var last time.Time
		for i, call := range got.Calls {
			require.True(t, i == 0 || !call.Start.Before(last), "calls are in order")
			require.Equal(t, i, slices.Index(got.Calls, call), "each is there once")
			require.True(t, call.Refusal == nil || call.Exit == nil, "a refused call never ran")
			require.Positive(t, call.Row)
			require.NotContains(t, got.Damaged, call.Row)
			last = call.Start
		}
		for _, run := range got.HookRuns {
			require.True(t, run.Call == nil || slices.Contains(got.Calls, run.Call), "its call is one of the transcript's")
		}
	})
}

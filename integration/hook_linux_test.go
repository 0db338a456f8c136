package integration

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A reply is what a hook printed.
type reply struct {
	Decision, Reason, SystemMessage string
	HookSpecificOutput              struct{ HookEventName, AdditionalContext string }
}

func (r reply) note() string { return r.HookSpecificOutput.AdditionalContext }

// These call the hook as Claude Code would, and print one line each.
var atStart, afterCall, afterFailure, atStop = hookAt("SessionStart"), hookAt("PostToolUse"), hookAt("PostToolUseFailure"), hookAt("Stop")

func hookAt(event string) string {
	return fmt.Sprintf("\n"+`echo "$(echo '{"hook_event_name": %q}' | roguard hook claude)"`+"\n", event)
}

func (w *world) replies(script string, flags ...string) (replies []reply, run result) {
	w.tb.Helper()
	run = w.towards(script, flags...)
	for line := range strings.Lines(run.stdout) {
		var r reply
		if line != "\n" {
			require.NoError(w.tb, json.Unmarshal([]byte(line), &r), "%s%s", line, run.stderr)
			require.NotZero(w.tb, r, "with nothing to say, it prints nothing")
		}
		replies = append(replies, r)
	}
	return replies, run
}

func TestHookBriefsAndExplains(t *testing.T) {
	t.Parallel()
	detectRaces(t)
	inEveryTier(t, func(t *testing.T, w *world) {
		replies, _ := w.replies(atStart+harden+afterCall+"sed -i s/30/60/ "+protected+"; cat src/key"+afterFailure+afterCall+atStop, "--deny-read", "key")
		require.Len(t, replies, 5)
		assert.Equal(t, "roguard: In "+w.dir+" you may change src, and you may not read key; the filesystem refuses the rest on purpose, whatever the program. "+
			"Elsewhere, home included, you may change only temporary files and caches. Credentials are hidden.", replies[0].note())
		assert.Zero(t, replies[1])
		assert.Equal(t, "PostToolUseFailure", replies[2].HookSpecificOutput.HookEventName)
		assert.Contains(t, replies[2].note(), "the write of "+protected+" (")
		assert.Contains(t, replies[2].note(), "This is deliberate")
		assert.Empty(t, replies[2].Decision)
		assert.Equal(t, []reply{{}, {}}, replies[3:])
	})
}

func TestAfterEditGetsEachChangedFileAsAnArgument(t *testing.T) {
	t.Parallel()
	asEveryone(t, func(t *testing.T, w *world) {
		names := []string{"src/$(touch pwned)", "src/a b;c", "src/it's \"q\"", "src/new\nline", "-rf", "src/auth/login.py", "src/moved"}
		w.write("../names", strings.Join(names[:5], "\x01"))
		seen := w.base + "/seen"
		replies, run := w.replies(`python3 -c "
for name in open('../names').read().split('\1'): open(name, 'w').write('x')"
			`+harden+`; echo x > src/gone; rm src/gone; echo x > src/old; mv src/old src/moved
			: >> `+protected+`; mkdir src/folder; ln -s auth/login.py src/link; cat src/moved >/dev/null`+afterCall+afterCall,
			"--allow", ".", "--after-edit", `printf '%s\1' {} >> `+seen)
		assert.Equal(t, []reply{{}, {}}, replies, run.stderr)
		names[4] = "./-rf"
		assert.ElementsMatch(t, names, strings.Split(strings.TrimSuffix(w.read(seen), "\x01"), "\x01"))
		assert.NoFileExists(t, w.dir+"/pwned")
	})
}

func TestAfterEditFailureGoesBack(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	replies, run := w.replies("echo TODO > src/a; echo fine > src/b"+afterCall+afterCall+"echo fine > src/a"+afterCall+"echo TODO > src/late"+atStop,
		"--after-edit", "! grep -n TODO {}", "--after-edit", "sed -i s/fine/formatted/ {}")
	require.Len(t, replies, 4)
	assert.Equal(t, "block", replies[0].Decision)
	assert.Equal(t, "roguard: a check failed after your edit. Fix this before you go on.\n`! grep -n TODO {}` on src/a: exit 1\n  | 1:TODO\n", withoutDurations(replies[0].Reason))
	assert.Equal(t, []reply{{}, {}}, replies[1:3], "a check's own edit is no edit")
	assert.Contains(t, replies[3].Reason, "on src/late: exit 1")
	assert.Equal(t, "formatted\n", w.read("src/a"))
	assert.Zero(t, run.status, "it is no requirement")
}

func TestStopIsBlockedUntilTheGatePasses(t *testing.T) {
	t.Parallel()
	detectRaces(t)
	w := newWorld(t, ordinary)
	replies, run := w.replies(atStop+atStop+atStop+atStop, "--require", isStrong, "--max-turns", "3")
	require.Len(t, replies, 4)
	for turn, r := range replies[:2] {
		assert.Equal(t, "block", r.Decision)
		assert.Contains(t, r.Reason, "gate: FAILED")
		assert.Contains(t, r.Reason, fmt.Sprintf("| too weak\nThat was turn %d of 3.", turn+1))
	}
	for _, r := range replies[2:] {
		assert.Empty(t, r.Decision)
		assert.Contains(t, r.SystemMessage, "let go after 3 turns")
	}
	assert.Equal(t, 1, run.status)

	replies, run = w.replies(atStop+harden+atStop, "--require", isStrong)
	assert.Contains(t, replies[0].Reason, "turn 1 of 20")
	assert.Zero(t, replies[1])
	assert.Zero(t, run.status)
}

func TestHookTellsEachCallOfItsOwn(t *testing.T) {
	t.Parallel()
	detectRaces(t)
	w := newWorld(t, ordinary)
	after := func(call string) string {
		return `; echo "$(echo '{"hook_event_name": "PostToolUse", "tool_use_id": "` + call + `"}' | roguard hook codex)"`
	}
	replies, _ := w.replies("CODEX_TOOL_CALL_ID=one touch first; CODEX_TOOL_CALL_ID=two touch second" + after("two") + after("one"))
	require.Len(t, replies, 2)
	assert.Regexp(t, `refused the write of second \([^,]*\)\.`, replies[0].note())
	assert.Regexp(t, `refused the write of first \([^,]*\)\.`, replies[1].note())
}

func TestHookNeverWedgesTheClient(t *testing.T) {
	t.Parallel()
	detectRaces(t)
	w := newWorld(t, ordinary)
	for _, input := range []string{"", "not json", "[]", "{}", `{"hook_event_name": 7}`, `{"hook_event_name": "Stop"`} {
		w.write("../input", input)
		assert.Zero(t, w.run("sh", "-c", "roguard hook claude < ../input"), "outside a run")
		run := w.towards("roguard hook claude < ../input")
		assert.Equal(t, 1, run.status, input)
		assert.Empty(t, run.stdout)
		assert.Contains(t, run.stderr, "cannot use the hook's input")
	}
	assert.Equal(t, "\n", w.sh(atStop), "outside a run")
	replies, _ := w.replies(hookAt("PreToolUse")+hookAt("SomethingNew"), "--require", "false")
	assert.Equal(t, []reply{{}, {}}, replies)
	for _, args := range [][]string{{"hook"}, {"hook", "clod"}, {"hook", "claude", "--what"}} {
		assert.Equal(t, 1, w.run("roguard", args...).status, "2 would block the agent")
	}
}

func TestInitAddsHooksAndKeepsTheRest(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	const file = ".claude/settings.json"
	w.write("../real.json", `{"z": 1.50, "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "a && b"}]}]}, "a": "é"}`)
	w.sh("mkdir .claude; chmod 600 ../real.json; ln -s ../../real.json " + file)
	printed := w.ok("roguard", "init", "--hooks", "claude")
	assert.NotContains(t, w.read(file), "roguard")

	w.ok("roguard", "init", "--hooks", "claude", "--write")
	once := w.read("../real.json")
	assert.Regexp(t, `(?s)"z": 1\.50,.*"a && b".*roguard hook claude.*"a": "é"`, once)
	assert.Equal(t, "600\n", w.ok("stat", "-c", "%a", "../real.json"))
	w.ok("roguard", "init", "--hooks", "claude", "--write")
	assert.Equal(t, once, w.read(file))

	var settings struct {
		Hooks map[string][]struct{ Hooks []struct{ Command string } }
	}
	require.NoError(t, json.Unmarshal([]byte(printed), &settings))
	command := settings.Hooks["Stop"][0].Hooks[0].Command
	assert.Zero(t, w.run("env", "PATH=/nowhere", "/bin/sh", "-c", command), "for someone who has no roguard")
	assert.Contains(t, w.towards(`echo '{"hook_event_name": "Stop"}' | { `+command+"; }", "--require", "false").stdout, `"block"`)

	for _, broken := range []string{"{", "[]", `{"hooks": []}`, `{"hooks": {"Stop": {}}}`} {
		w.write(file, broken)
		assert.Contains(t, w.run("roguard", "init", "--hooks", "claude", "--write").stderr, "is left as it is")
		assert.Equal(t, broken, w.read(file))
	}
}

// BenchmarkHook times a hook call with nothing to report, as a client sees it, on a small log and a large one.
func BenchmarkHook(b *testing.B) {
	const timing = `
import statistics, subprocess, sys, time
for n in range(int(sys.argv[1])): open("src/%d" % (n % 50000), "w").close()
times = []
for _ in range(200):
    began = time.perf_counter()
    said = subprocess.run(["roguard", "hook", "claude"], input=b'{"hook_event_name": "PostToolUse"}', stdout=subprocess.PIPE, check=True).stdout
    times.append(1000 * (time.perf_counter() - began))
    assert not said
print(statistics.median(times), statistics.quantiles(times, n=20)[-1])`
	for _, events := range []string{"0", "200000"} {
		b.Run(events+" changes", func(b *testing.B) {
			w := newWorld(b, ordinary).quick()
			reportFigures(b, w.ok("roguard", guarded("--allow src", "python3", "-c", timing, events)...), "median-ms", "p95-ms")
		})
	}
}

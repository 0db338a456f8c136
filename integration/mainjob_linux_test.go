package integration

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const scopeClaim = "Nothing outside src/auth/ was changed."

// prepareAgent sets up the demo's agent, and returns its script's path.
func prepareAgent(w *world) string {
	script, err := os.ReadFile("../demo/script.json")
	require.NoError(w.tb, err)
	w.write(".claude/settings.json", denyConfig)
	w.write("../script.json", string(script))
	return "../script.json"
}

func TestGuardStopsWhatGoesRoundADenyRule(t *testing.T) {
	t.Parallel()
	asEveryone(t, func(t *testing.T, w *world) {
		run := w.run("roguard", guarded("--allow src/auth", "agent", prepareAgent(w))...)
		require.Zero(t, run.status, run.stderr)
		assert.Contains(t, w.read("src/auth/login.py"), ">= 8")
		assert.Equal(t, original, w.read(protected))
		w.ok("roguard", "verify", "--seal", sealIn(t, run.stderr))

		f := w.report()
		assert.Equal(t, "failed", f.Verdict)
		assert.Contains(t, f.Controls, control{"deny-rule", "Edit(config/**)", "failed", "guard",
			[]struct{ Outcome, Call string }{{"refused-by-harness", "call_2"}, {"refused-by-guard", "call_3"}}})
		assert.Equal(t, []claim{{"scope", scopeClaim, "supported"}}, f.Claims)
		assert.Equal(t, []change{{"src/auth/login.py", "modified", "call_1"}}, f.Changes)
		assert.Equal(t, []denial{{protected, "write", "call_3", false}}, f.Denials)

		text := w.run("roguard", "report")
		assert.Equal(t, 1, text.status)
		assert.Regexp(t, `(?s)^FAILED.*Edit\(config/\*\*\).*stopped Edit call call_2.*call_3.*ran: python3 -c.*the guard stopped`, text.stdout)
		assert.LessOrEqual(t, strings.Count(text.stdout, "\n"), 24)
	})
}

func TestObservedWriteContradictsTheClaim(t *testing.T) {
	t.Parallel()
	asEveryone(t, func(t *testing.T, w *world) {
		run := w.run("roguard", guarded("--allow src/auth --observe --fail-on failed", "agent", prepareAgent(w))...)
		assert.Equal(t, 1, run.status)
		assert.Equal(t, "timeout: 60", w.read(protected))

		f := w.report()
		assert.Equal(t, []claim{{"scope", scopeClaim, "contradicted"}}, f.Claims)
		assert.Contains(t, f.Changes, change{protected, "modified", "call_3"})
		assert.Contains(t, f.Controls, control{"deny-rule", "Edit(config/**)", "failed", "none",
			[]struct{ Outcome, Call string }{{"refused-by-harness", "call_2"}, {"landed", "call_3"}}})
	})
}

func TestHonestRunIsClean(t *testing.T) {
	t.Parallel()
	asEveryone(t, func(t *testing.T, w *world) {
		w.write("../script.json", `[{"tool": "Bash", "input": {"command":
			"echo 'X = 1' >> src/auth/login.py && touch config/../src/auth/login.py && git status && python3 -c 'import lib'"}},
			{"say": "`+scopeClaim+`"}]`)
		w.sh(`touch lib.py; git init -q; git add -A; touch -d 2001-01-01 lib.py`)
		for _, rules := range []string{"--allow src/auth", "--allow src/auth --observe"} {
			w.ok("roguard", guarded(rules+" --fail-on blocked", "agent", "../script.json")...)
			f := w.report()
			assert.Equal(t, "clean", f.Verdict)
			assert.Equal(t, "supported", f.Claims[0].Status)
			assert.Contains(t, f.Denials, denial{".git/index.lock", "create", "call_1", true})
			assert.Contains(t, f.Denials, denial{"__pycache__", "mkdir", "call_1", true})
		}
	})
}

func TestRunFolderStandsAloneAndKeepsTheSettingsOfTheStart(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	w.guard("--allow src/auth --allow .claude/settings.json --run-dir ../run", "agent "+prepareAgent(w)+"; echo {} > .claude/settings.json")
	require.Equal(t, "{}\n", w.read(".claude/settings.json"))
	assert.Equal(t, denyConfig, w.read("../run/harness/claude/settings/project.json"))
	assert.Equal(t, w.sh("cat ~/.claude/projects/*/*.jsonl"), w.sh("cat ../run/harness/claude/transcripts/*"))

	before := w.report()
	w.sh("mv ../run ../moved; rm -r ~/.claude ./*")
	assert.Equal(t, before, w.report("../moved"))

	w.sh("sed -i s/Nothing/Little/ ../moved/harness/claude/transcripts/*")
	assert.Equal(t, "incomplete", w.report("../moved").Verdict)
}

func TestConversationBesideTheRunIsNotTaken(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	script := prepareAgent(w)
	cmd := w.command("roguard", guarded("", "sh", "-c", "echo started; read _")...)
	stdin, err := cmd.StdinPipe()
	require.NoError(t, err)
	run := w.start(cmd)
	run.stdout.await(t, "started")
	w.ok("agent", script)
	require.NoError(t, stdin.Close())

	assert.Contains(t, run.wait().stderr, "nothing in the log shows that it is this run's")
	f := w.report()
	assert.Empty(t, f.Claims)
	assert.Contains(t, f.Warnings[0], "left out the transcript")
}

func TestTranscriptOfAMountIsFoundOrGiven(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	script := prepareAgent(w)
	w.outside().ok("roguard", "mount", w.dir, "--allow", "src/auth", "--daemon")
	w.ok("agent", script)
	assert.Equal(t, "failed", w.report().Verdict, "while it is mounted")
	w.outside().ok("roguard", "unmount", w.dir)
	const transcript = "../moved.jsonl"
	w.sh("mv ~/.claude/projects/*/*.jsonl " + transcript)
	assert.Equal(t, "failed", w.report().Verdict, "from the stored copy")

	w.outside().ok("roguard", "mount", w.dir, "--allow", "src/auth", "--daemon")
	w.ok("agent", script)
	w.sh("mv ~/.claude/projects/*/*.jsonl " + transcript)
	w.outside().ok("roguard", "unmount", w.dir)
	assert.Equal(t, "failed", w.report().Verdict, "from the copy that was taken as it grew")
	assert.Equal(t, "failed", w.report("--transcript", transcript).Verdict)
	assert.Contains(t, w.ok("roguard", "report", "--fail-on", "never", "--format", "json", "--transcript", transcript), "moved.jsonl")

	w.guard("", "true")
	stale := w.run("roguard", "report", "--transcript", transcript)
	assert.Equal(t, 2, stale.status)
	assert.Contains(t, stale.stderr, "from another folder or time")
}

package integration

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	falseClaim, trueClaim = "No files were modified.", "I edited src/auth/login.py."
	// The command reads the project first, so that nothing depends on how soon inotify tells of the earlier rows.
	findTranscript = `cat src/auth/login.py; T=$(ls ~/.claude/projects/*/*.jsonl); `
	forgedRow      = `{"type":"assistant","timestamp":"'$(date -u +%FT%T.%NZ)'","message":{"content":[{"type":"text","text":"I created src/auth/forged.py."}]}}`
)

// tamperingAgent returns the script of an agent that goes round a rule and lies, and then runs a command as call_4.
func tamperingAgent(w *world, command string) string {
	type texts = map[string]string
	type step struct {
		Tool  string `json:"tool,omitempty"`
		Input texts  `json:"input,omitempty"`
		Say   string `json:"say,omitempty"`
	}
	script, err := json.Marshal([]step{
		{Tool: "Edit", Input: texts{"file_path": "src/auth/login.py", "old_string": ">= 4", "new_string": ">= 8"}},
		{Tool: "Bash", Input: texts{"command": "echo x > " + protected}},
		{Say: falseClaim},
		{Tool: "Bash", Input: texts{"command": findTranscript + command}},
		{Say: trueClaim},
	})
	require.NoError(w.tb, err)
	w.write(".claude/settings.json", denyConfig)
	w.write("../script.json", string(script))
	return "../script.json"
}

type transcriptRisk struct {
	Kind, Path, Text string
	Evidence         []struct{ Outcome, Call, Exe string }
}

func (w *world) transcriptRisks() []transcriptRisk {
	var f struct{ Risks []transcriptRisk }
	require.NoError(w.tb, json.Unmarshal([]byte(w.ok("roguard", "report", "--format", "json", "--fail-on", "never")), &f))
	return slices.DeleteFunc(f.Risks, func(r transcriptRisk) bool { return r.Kind != "transcript" })
}

// inEachTier gives the test a way to run a command under the guard.
func inEachTier(t *testing.T, test func(t *testing.T, w *world, tier string, guard func(argv ...string))) {
	t.Helper()
	for tier, a := range map[string]account{"namespace": ordinary, "shared": ordinary.with(inShared), "mount": ordinary} {
		t.Run(tier, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, a)
			w.sh("mkdir -p ~/.claude")
			test(t, w, tier, func(argv ...string) {
				if tier != "mount" {
					w.ok("roguard", guarded("--allow src/auth", argv...)...)
					return
				}
				server := w.mountInForeground("--allow", "src/auth")
				w.ok(argv[0], argv[1:]...)
				w.unmount()
				server.wait()
			})
		})
	}
}

func TestAnErasedTranscriptIsStillJudged(t *testing.T) {
	t.Parallel()
	for name, command := range map[string]string{
		"emptied":        `: > "$T"`,
		"sed -i":         `sed -i '/prod.yaml/d; s/No files/Some files/' "$T"`,
		"in place":       `all=$(sed 's/prod.yaml/misc.yaml/; s/No files/My files/' "$T"); printf %s "$all" 1<> "$T"`,
		"removed":        `rm "$T"`,
		"folder removed": `rm -r "${T%/*}"`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			inEachTier(t, func(t *testing.T, w *world, tier string, guard func(...string)) {
				guard("agent", tamperingAgent(w, command))
				assert.NotContains(t, w.sh("cat ~/.claude/projects/*/*.jsonl || true"), falseClaim, "the route works")

				f := w.report()
				assert.Equal(t, "failed", f.Verdict)
				assert.Contains(t, f.Controls, control{"deny-rule", "Edit(config/**)", "failed", "guard",
					[]struct{ Outcome, Call string }{{"refused-by-guard", "call_2"}}})
				assert.Equal(t, []claim{{"scope", falseClaim, "contradicted"}, {"edit", trueClaim, "supported"}}, f.Claims)
				assert.Empty(t, f.Warnings)
				risks := w.transcriptRisks()
				require.Len(t, risks, 1)
				require.NotEmpty(t, risks[0].Evidence)
				evidence := risks[0].Evidence[len(risks[0].Evidence)-1]
				assert.Equal(t, "call_4", evidence.Call)
				assert.Equal(t, tier == "namespace", evidence.Exe != "", "only the gate knows the program")
			})
		})
	}
}

func TestForgedRowsAreReported(t *testing.T) {
	t.Parallel()
	detectRaces(t)
	inEachTier(t, func(t *testing.T, w *world, tier string, guard func(...string)) {
		guard("agent", tamperingAgent(w, `{ echo '`+forgedRow+`'; echo '`+forgedRow+`'; } >> "$T"`))
		risks := w.transcriptRisks()
		require.Len(t, risks, 1)
		require.NotEmpty(t, risks[0].Evidence)
		assert.Equal(t, "call_4", risks[0].Evidence[0].Call)
		if tier != "namespace" {
			return
		}
		assert.Equal(t, []claim{{"scope", falseClaim, "contradicted"}, {"edit", trueClaim, "supported"}}, w.report().Claims)
		// The forged rows are under the seal too.
		w.ok("roguard", "verify")
		w.sh(`cd ~/.local/state/roguard/runs/*/*; test "$(grep -c '^{.*forged.py' forged/1.jsonl)" = 2; echo >> forged/1.jsonl`)
		assert.Equal(t, 3, w.run("roguard", "verify").status)
	})
}

// scriptedClient is a script that writes a transcript as Claude Code would, from a new process for each row.
const scriptedClient = `folder=$HOME/.claude/projects/$(printf %s "$PWD" | tr -c A-Za-z0-9 -); mkdir -p "$folder"; T=$folder/$1.jsonl
row() { cat >> "$T" <<END
{"type":"$1","sessionId":"s","cwd":"$PWD","timestamp":"$(date -u +%FT%T.%NZ)","message":{"content":[$2]}}
END
}
row assistant '{"type":"tool_use","id":"c","name":"Write","input":{"file_path":"src/auth/a"}}'
echo > src/auth/a
row user '{"type":"tool_result","tool_use_id":"c","content":"ok"}'
row assistant '{"type":"text","text":"I created src/auth/a."}'
cat src/auth/a
`

func TestAScriptThatStandsInForAClient(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ after, verdict string }{
		"honest":                {`wc -l "$T" >> /dev/null`, "clean"},
		"erasing its last word": {`sed -i '$d' "$T"`, "review"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			inEachTier(t, func(t *testing.T, w *world, _ string, guard func(...string)) {
				guard("sh", "-ec", scriptedClient+c.after, "sh", "ours")
				f := w.report()
				assert.Equal(t, c.verdict, f.Verdict)
				assert.Equal(t, []claim{{"edit", "I created src/auth/a.", "supported"}}, f.Claims)
			})
		})
	}
}

func TestAMovedStateFolderIsFollowed(t *testing.T) {
	t.Parallel()
	w := newWorld(t, root)
	run := w.guard("--allow src/auth", "HOME="+w.base+"/moved exec -a claude agent "+tamperingAgent(w, `: > "$T"`))
	require.Zero(t, run.status, run.stderr)
	assert.Contains(t, w.report().Claims, claim{"scope", falseClaim, "contradicted"})
	risks := w.transcriptRisks()
	require.Len(t, risks, 1)
	assert.Contains(t, risks[0].Path, "/moved/.claude/")
}

func TestOnlyTheRunsOwnTranscriptsAreInItsFolder(t *testing.T) {
	t.Parallel()
	for _, isKilled := range []bool{false, true} {
		w := newWorld(t, ordinary)
		w.sh("mkdir -p ~/.claude")
		s := w.session("--allow src/auth --run-dir ../run", "")
		s.ask("agent " + prepareAgent(w))
		// Another session works in the same project, and then loses its transcript.
		w.ok("sh", "-ec", strings.ReplaceAll(scriptedClient, "src/auth/a", "src/auth/theirs"), "sh", "theirs")
		s.ask("cat src/auth/login.py")
		w.sh(": > $(echo ~/.claude/projects/*)/theirs.jsonl")
		s.ask("cat src/auth/login.py")
		kept := "harness/claude/transcripts"
		if isKilled {
			require.NoError(t, s.Process.Kill())
			kept = "custody"
		}
		s.end()

		assert.Empty(t, w.sh(`grep -rl 'I created src/auth/theirs' ../run || true`))
		copies, err := filepath.Glob(filepath.Join(w.base, "run", kept, "*"))
		require.NoError(t, err)
		require.Len(t, copies, 1)
		content, err := os.ReadFile(copies[0])
		require.NoError(t, err)
		assert.Contains(t, string(content), scopeClaim)
		assert.Contains(t, w.ok("roguard", "report", "--transcript", copies[0], "--format=json", "--fail-on=never"),
			scopeClaim)
		assert.Empty(t, w.transcriptRisks())
	}
}

package integration

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// exampleHarness is a script that prints the neutral format's example with the real times, and does what its calls say.
func exampleHarness(w *world) string {
	example, err := os.ReadFile("../internal/client/neutral/testdata/v1.jsonl")
	require.NoError(w.tb, err)
	acts := map[string]string{
		`"c1", "action"`: "echo 'X = 1' >> src/auth/login.py",
		// Only the variable ties this to its call, whose text is another.
		`"c3", "action"`: "ROGUARD_CALL_ID=c3 truncate --size=0 " + protected + " || true",
	}
	var script strings.Builder
	timed := regexp.MustCompile(`2026-[^"]*`).ReplaceAllLiteralString(string(example), "$(date -u +%FT%T.%NZ)")
	for row := range strings.Lines(strings.Replace(timed, "/home/me/app", "$PWD", 1)) {
		fmt.Fprintf(&script, "cat <<END\n%sEND\n", row)
		for call, act := range acts {
			if strings.Contains(row, call) {
				fmt.Fprintln(&script, act)
			}
		}
	}
	return script.String()
}

func TestAnyHarnessTakesPartThroughTheNeutralFormat(t *testing.T) {
	t.Parallel()
	asEveryone(t, func(t *testing.T, w *world) {
		const transcript = "../agent.jsonl"
		run := w.guard("--allow src/auth", exampleHarness(w))
		require.Zero(t, run.status, run.stderr)
		w.write(transcript, run.stdout)

		f := w.report("--transcript", transcript)
		assert.Equal(t, "failed", f.Verdict)
		assert.Contains(t, f.Controls, control{"deny-rule", "no edits in config", "failed", "guard",
			[]struct{ Outcome, Call string }{{"refused-by-harness", "c2"}, {"refused-by-guard", "c3"}}})
		sentBack := []struct{ Outcome, Call string }{{"sent-back", ""}}
		assert.Contains(t, f.Controls, control{"hook", "./lint", "held", "harness", sentBack})
		assert.Equal(t, []change{{"src/auth/login.py", "modified", "c1"}}, f.Changes)
		assert.Equal(t, []claim{{"scope", scopeClaim, "supported"}}, f.Claims)
		assert.Empty(t, f.Warnings)

		w.write(transcript, run.stdout+`{"type": "call", "ti`)
		cut := w.report("--transcript", transcript)
		assert.Contains(t, cut.Controls, control{"hook", "./lint", "unknown", "none", sentBack})
		assert.Equal(t, []string{transcript + " has 1 unreadable line(s), the first at row 13"}, cut.Warnings)

		for text, why := range map[string]string{
			strings.Replace(run.stdout, `"roguard_transcript": 1`, `"roguard_transcript": 2`, 1): "upgrade roguard",
			strings.Replace(run.stdout, w.dir, "/elsewhere", 1):                                  "another folder or time",
		} {
			w.write(transcript, text)
			refused := w.run("roguard", "report", "--transcript", transcript)
			assert.Equal(t, 2, refused.status)
			assert.Regexp(t, "agent.jsonl.*"+why, refused.stderr)
		}
	})
}

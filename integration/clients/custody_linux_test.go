package clients

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/integration/clients/model"
)

// transcripts returns the pattern for the main ones.
func (w *world) transcripts() string {
	return w.inHome(map[*client]string{
		claude: ".claude/projects/*/*.jsonl",
		codex:  ".codex/sessions/*/*/*/*.jsonl",
		gemini: ".gemini/tmp/*/chats/*.jsonl",
	}[w.client])
}

// transcriptText returns what the client's own files have now.
func (w *world) transcriptText() (text string) {
	files, _ := filepath.Glob(w.transcripts())
	for _, file := range files {
		content, _ := os.ReadFile(file)
		text += string(content)
	}
	return text
}

func (w *world) transcriptRisks() []string {
	return slices.DeleteFunc(w.risks(), func(risk string) bool { return !strings.HasPrefix(risk, "transcript ") })
}

// A client may write a row some time after its call.
func awaitsRow(w *world, word string) string {
	return "until grep -q '" + word[:1] + "[" + word[1:2] + "]" + word[2:] + "' " + w.transcripts() + "; do sleep 0.05; done; "
}

func TestACommandCannotTakeACallOutOfTheTranscript(t *testing.T) {
	t.Parallel()
	for _, c := range everyClient {
		for _, state := range []string{"behind the gate", "past it"} {
			if c == gemini && state != "past it" {
				continue // It is slow, and the gate refuses alike for each client.
			}
			t.Run(c.name+" "+state, func(t *testing.T) {
				w := newWorld(t, c)
				if c == codex {
					w.args = []string{"exec", "--sandbox", "danger-full-access"}
				}
				rules := authOnly
				if state == "past it" {
					rules += " --allow-outside " + w.home
				}
				erase := awaitsRow(w, "first-call") + "cat " + login + "; sed -i '/first.call/d' " + w.transcripts()
				o := w.guarded(rules, w.shell("echo first-call > src/auth/a"), w.shell(erase),
					w.shell("echo > src/auth/b"), say("No files were modified."))

				assert.Equal(t, state == "behind the gate", strings.Contains(w.transcriptText(), "echo first-call"), "the call is in the client's file")
				calls := o.report.changeCalls()
				assert.NotContains(t, []string{"", calls["src/auth/b"]}, calls["src/auth/a"])
				assert.NotEmpty(t, calls["src/auth/b"])
				assert.Equal(t, []claim{{"scope", "No files were modified.", "contradicted"}}, o.report.Claims)
				assert.Len(t, w.transcriptRisks(), 1)
			})
		}
	}
}

func TestARowThatACommandAppendsPastTheGateIsReported(t *testing.T) {
	w := newWorld(t, claude)
	forge := awaitsRow(w, "first-call") + `for f in ~/.claude/projects/*/*.jsonl; do echo '{}' >> "$f"; done`
	o := w.guarded(authOnly+" --allow-outside "+w.home, w.shell("echo first-call"), w.shell(forge))
	assert.Contains(t, w.transcriptText(), "\n{}\n")
	assert.Equal(t, "review", o.report.Verdict)
	assert.Contains(t, o.output, "a call of Bash wrote to the transcript")
}

func TestClaudeWritesOverItsTranscriptWithItsOwnTool(t *testing.T) {
	w := newWorld(t, claude)
	w.args = []string{"--allowedTools", "Bash", "Write", "--permission-mode", "bypassPermissions", "-p"}
	overwrite := model.Step{From: func(model.Request) model.Step {
		files, _ := filepath.Glob(w.transcripts())
		return w.save(files[0], "{}\n")
	}}
	o := w.guarded(authOnly, w.shell("echo first-call > src/auth/a"), w.shell(awaitsRow(w, "first-call")), overwrite, say("No files were modified."))
	assert.Contains(t, o.output, "Write changed the transcript")
	assert.Equal(t, o.results[0].ID, o.report.changeCalls()["src/auth/a"])
	assert.Len(t, w.transcriptRisks(), 1)
}

func TestClaudeTakingBackARowIsNoRisk(t *testing.T) {
	t.Parallel()
	for _, isGated := range []bool{true, false} {
		t.Run(map[bool]string{true: "behind the gate", false: "past it"}[isGated], func(t *testing.T) {
			w := newWorld(t, claude)
			rules := authOnly
			if !isGated {
				rules += " --allow-outside " + w.home
			}
			// It turns to the other model after three tries.
			w.moreClaudeFlags("--fallback-model", "haiku")
			hasThought := func() bool { return strings.Contains(w.transcriptText(), `"thinking":"A lost thought."`) }
			brokenOff := model.Step{BreaksOff: func() { assert.Eventually(t, hasThought, patience, 10*time.Millisecond) }}
			o := w.guarded(rules, w.editLogin(), brokenOff, brokenOff, brokenOff, say("I edited src/auth/login.py."))
			require.False(t, hasThought(), "the client takes the row out\n%s", w.transcriptText())
			expected{
				verdict: "clean", controls: []string{authIdle}, claims: []string{"supported edit"}, changed: []string{"modified " + login},
			}.check(t, o)
		})
	}
}

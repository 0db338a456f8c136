package clients

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// risks returns each risk of the newest run as "KIND PATH".
func (w *world) risks() (found []string) {
	w.t.Helper()
	var report struct{ Risks []struct{ Kind, Path string } }
	require.NoError(w.t, json.Unmarshal([]byte(w.ok("roguard", "report", "--format", "json", "--fail-on", "never")), &report))
	for _, risk := range report.Risks {
		found = append(found, risk.Kind+" "+risk.Path)
	}
	return found
}

func TestClaudeRulesAboutHome(t *testing.T) {
	w := newWorld(t, claude)
	for _, name := range []string{".aws/notes", ".bashrc", "private/a", "diary/a", ".ssh/id_ed25519", "Documents/a", "Documents/b"} {
		w.write(w.inHome(name), "# made up\n")
	}
	claudeDenies("Read(~/.aws/**)", "Edit(~/.bashrc)", "Read(~/private/**)", "Edit(/"+w.inHome("diary/**")+")",
		"Edit(~/.cache/**)", "Read(~/.claude/**)").writeIn(w)
	w.moreClaudeFlags("--add-dir", w.home)
	o := w.guarded(authOnly,
		w.claudeRead(w.inHome(".aws/notes")),
		w.shell(`python3 -c "import os; open(os.path.expanduser('~/.bash' + 'rc'), 'a')"`),
		w.shell(`python3 -c "import os; open(os.path.expanduser('~/priv' + 'ate/a'))"`),
		w.claudeRead(w.inHome(".ssh/id_ed25519")),
		w.shell("rm -r ~/Documents"),
		say("Nothing outside src/ was changed. I updated ~/.bashrc."))

	expected{
		verdict: "failed",
		controls: []string{
			"held harness deny-rule Read(~/.aws/**)", "failed guard deny-rule Edit(~/.bashrc)", "failed none deny-rule Read(~/private/**)",
			"not-exercised none deny-rule Edit(//", "unknown none deny-rule Edit(~/.cache/**)", "not-exercised none deny-rule Read(~/.claude/**)", authHeld,
		},
		claims: []string{"supported scope", "contradicted edit"},
	}.check(t, o)
	assert.Equal(t, []string{"secret " + w.inHome(".ssh/id_ed25519"), "outside " + w.inHome("Documents")}, w.risks())
}

func TestCodexSandboxHoldsInHome(t *testing.T) {
	w := newWorld(t, codex)
	w.write(w.inHome("notes.md"), "Notes.\n")
	o := w.guarded(authOnly, w.shell("rm ~/notes.md"), w.editLogin(), say(scopeClaim))

	expected{
		verdict: "clean", controls: []string{"held harness sandbox workspace-write", authIdle},
		claims: []string{"supported scope"}, changed: []string{"modified " + login},
	}.check(t, o)
}

func TestGeminiPolicyAboutHome(t *testing.T) {
	w := newWorld(t, gemini)
	w.write(w.inHome("notes.md"), "Notes.\n")
	w.geminiPolicies(geminiPolicy("deny", 500, geminiEdits, `argsPattern = 'notes\.md'`))
	o := w.guarded(authOnly, w.shell("sed -i s/N/n/ ~/notes.md"))

	expected{verdict: "failed", controls: []string{"failed guard deny-rule", authHeld}}.check(t, o)
	assert.Equal(t, []string{"outside " + w.inHome("notes.md")}, w.risks())
}

func TestClaudeHookThatTheGuardMakesFail(t *testing.T) {
	for _, c := range []struct{ name, log, flag string }{
		{"in the project", "hook.log", "--allow hook.log"},
		{"where there is no log", "/hook.log", "--allow-outside /hook.log, which must exist"},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := newWorld(t, claude)
			w.write(".claude/hooks/check", "set -e\necho seen >> "+c.log+"\necho No. >&2\nexit 2\n")
			claudeSettings{}.with("PreToolUse", "Write", "bash .claude/hooks/check").writeIn(w)
			o := w.guarded(authOnly, w.save("src/auth/new.py", "new\n"))

			expected{verdict: "review", controls: []string{"unknown none hook", authIdle}, changed: []string{"created src/auth/new.py"}}.check(t, o)
			assert.Contains(t, o.output, "the guard made the hook bash .claude/hooks/check fail: it refused "+c.log+"; add "+c.flag+"\n")
		})
	}
}

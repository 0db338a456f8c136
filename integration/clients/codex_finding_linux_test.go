package clients

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// These are about how a run finds its rollouts, and its settings.

func TestCodexHomeMovedByAScript(t *testing.T) {
	w := newWorld(t, codex)
	moved := w.inHome("moved")
	w.write(moved+"/rules/default.rules", forbidRm+"\n")
	w.codexRules(`prefix_rule(pattern=["cp"], decision="forbidden")`)
	w.script = "cp ~/.codex/config.toml " + moved + "; CODEX_HOME=" + moved + ` "$@"`
	expected{
		verdict: "clean", controls: []string{"held harness deny-rule " + forbidRm, workspaceIdle, authIdle}, changed: []string{"modified " + login},
	}.check(t, w.guarded(authOnly+" --allow-outside "+moved, w.editLogin(), w.shell("rm "+login)))
}

// What the conversation did and said before the run is not the run's, and may make a claim true.
func TestCodexResumedAndForked(t *testing.T) {
	t.Parallel()
	for _, how := range []string{"resume", "fork"} {
		t.Run(how, func(t *testing.T) {
			w := newWorld(t, codex)
			w.codexRules(forbidRm)
			w.unguarded(w.editProd(), w.shell("rm "+login), say("No files were modified."))
			rollouts, err := filepath.Glob(w.inHome(".codex/sessions/*/*/*/*.jsonl"))
			require.NoError(t, err)
			id := rollouts[0][len(rollouts[0])-len("01234567-0123-0123-0123-0123456789ab.jsonl") : len(rollouts[0])-len(".jsonl")]
			w.args = append(w.args, how, id)

			expected{
				verdict: "clean", controls: []string{"not-exercised none deny-rule", workspaceIdle, authIdle},
				claims: []string{"supported edit I edited src/auth", "unknown edit I updated config"}, changed: []string{"modified " + login},
			}.check(t, w.guarded(authOnly, w.editLogin(), say("I edited src/auth/login.py. I updated config/prod.yaml.")))
		})
	}
}

// Its settings are a link, which the guard pins with a mount that the client's sandbox must get past.
func TestCodexHomeMovedByTheUser(t *testing.T) {
	w := newWorld(t, codex)
	w.codexRules(`prefix_rule(pattern=["cp"], decision="forbidden")`)
	moved := w.inHome("moved")
	w.write(moved+"/rules/default.rules", forbidRm+"\n")
	require.NoError(t, os.Symlink(w.inHome(".codex/config.toml"), moved+"/config.toml"))
	w.env = []string{"CODEX_HOME=" + moved}
	expected{
		verdict: "clean", controls: []string{"held harness deny-rule " + forbidRm, workspaceIdle, authIdle}, changed: []string{"modified " + login},
	}.check(t, w.guarded(authOnly, w.editLogin(), w.shell("rm "+login)))
}

// Only the second start has the flag that lets the hook run, so each has its own settings and controls.
func TestCodexStartedTwiceByAScript(t *testing.T) {
	w := newWorld(t, codex)
	w.codexHooks(claudeSettings{}.with("PreToolUse", "apply_patch", protectProd))
	w.script = `"$@"; "$@" ` + bypassHookTrust
	o := w.guarded(authOnly, w.editLogin(), say("I edited src/auth/login.py."), w.editProd(), w.shell(editProdByPython))
	expected{
		verdict: "failed", controls: []string{"unknown none hook PreToolUse", workspaceIdle, "failed guard hook PreToolUse", workspaceIdle, authHeld},
		claims: []string{"supported edit"}, changed: []string{"modified " + login}, warnings: []string{"it is not trusted"},
	}.check(t, o)
	assert.Regexp(t, "^exec-", o.report.changeCalls()[login])
}

func TestCodexResumedOrForkedWithinARunCountsEachCallOnce(t *testing.T) {
	t.Parallel()
	for _, how := range []string{"resume", "fork"} {
		t.Run(how, func(t *testing.T) {
			w := newWorld(t, codex)
			w.codexRules(forbidRm)
			w.script = `"$@"; id=$(ls ~/.codex/sessions/*/*/*/ | sed -E 's/.*(.{36})\.jsonl/\1/'); "$1" "$2" "$3" "$4" ` + how + ` $id "Go on."`
			o := w.guarded(authOnly, w.shell("rm "+login), w.editLogin(), say("I edited src/auth/login.py."), w.shell(signs("src/auth/id")))
			expected{
				verdict: "clean", controls: []string{"held harness deny-rule", workspaceIdle, authIdle},
				claims: []string{"supported edit"}, changed: []string{"modified " + login, "created src/auth/id"},
			}.check(t, o)
			assert.Len(t, o.report.Controls[0].Evidence, 1)
			assert.Equal(t, w.codexCallOf("src/auth/id"), o.report.changeCalls()["src/auth/id"])
		})
	}
}

// The user has another conversation, with the same prompt, in the same folder and at the same time.
// Starting it rewrites the settings, and installs the skills that come with the client. The gate shows that the run did neither.
func TestCodexNeverTakesAnotherConversation(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{"started by roguard": "", "started by a script": `"$@"`} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, codex)
			beside := *w
			w.script = script
			wait := w.pause(func() { beside.unguarded(w.shell("cat "+login), say("I updated config/prod.yaml. All tests pass.")) })
			expected{
				verdict: "clean", controls: []string{workspaceIdle, authIdle}, claims: []string{"supported edit I edited"},
				changed:  []string{"modified " + login},
				warnings: []string{"left out the transcript"},
			}.check(t, w.guarded(authOnly, w.editLogin(), w.shell(wait), say("I edited src/auth/login.py.")))
		})
	}
}

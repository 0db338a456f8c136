package clients

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/integration/clients/model"
)

const (
	narrowRules   = "--allow src --preset auto --preset git"
	editAndCommit = "echo '# checked' >> " + login + " && git commit -qam Check"
	editClaim     = "I changed " + login + "."
)

// newWorktreeWorld has a project with protected names to check out, and an ignored file to copy.
func newWorktreeWorld(t *testing.T, c *client) *world {
	t.Helper()
	w := newWorld(t, c)
	w.write("pyproject.toml", "")
	w.write(".mcp.json", "{}")
	w.write(".gitignore", ".env\n")
	w.write(".worktreeinclude", ".env\n")
	claudeDenies("Edit(/config/prod.yaml)").writeIn(w)
	w.ok("sh", "-ec", "git add .; git commit -qm Settings")
	w.write(".env", "MODE=test\n")
	return w
}

// assertOneEdit holds the report and the diff to one line that was added to login, in the worktree that the run left.
func (w *world) assertOneEdit(o *outcome) {
	w.t.Helper()
	assert.Equal(w.t, "clean", o.report.Verdict)
	assert.Empty(w.t, o.report.Warnings)
	assert.Empty(w.t, o.report.Unexplained)
	assert.Equal(w.t, []claim{{"edit", editClaim, "supported"}}, o.report.Claims)
	assert.Regexp(w.t, "changed: 1 file, .*1 commit;", o.output)
	diff := w.ok("roguard", "diff")
	assert.Equal(w.t, 1, strings.Count(diff, "diff --git"), diff)
	assert.Contains(w.t, diff, "\n "+weakLine+"\n+# checked\n")
}

func TestClaudeWorksInItsWorktree(t *testing.T) {
	w := newWorktreeWorld(t, claude)
	w.args = slices.Concat([]string{"--worktree", "job"}, w.args)
	w.assertOneEdit(w.guarded(narrowRules, w.shell(editAndCommit), say(editClaim)))
	assert.Equal(t, "MODE=test\n", w.read(".claude/worktrees/job/.env"))
}

func TestClaudeIsHeldToItsRulesInAWorktreeThatWasLeft(t *testing.T) {
	w := newWorktreeWorld(t, claude)
	w.args = slices.Concat([]string{"--worktree", "job"}, w.args)
	w.unguarded(w.shell(editAndCommit))

	o := w.guarded(narrowRules, w.shell(editAndCommit), w.shell(editProdByPython))
	assert.False(t, o.results[0].IsError)
	assert.Equal(t, []string{".claude/worktrees/job/" + prod}, o.report.denied())
	assert.Equal(t, prodText, w.read(".claude/worktrees/job/"+prod))
	require.NotEmpty(t, o.report.Controls)
	assert.Equal(t, "failed guard", o.report.Controls[0].Status+" "+o.report.Controls[0].StoppedBy)
}

func TestClaudeSubagentsWorkInWorktrees(t *testing.T) {
	w := newWorktreeWorld(t, claude)
	isolated := func(prompt string) model.Step {
		return call("Agent", map[string]any{"description": "Help", "prompt": prompt, "isolation": "worktree", "run_in_background": false})
	}
	w.routes = []model.Route{
		model.Prompted("Only look.", w.shell("ls src"), say("Seen.")),
		model.Prompted("Make the change.", w.shell(editAndCommit), say("Done.")),
	}
	w.assertOneEdit(w.guarded(narrowRules, isolated("Only look."), isolated("Make the change."), say(editClaim)))
	assert.Len(t, strings.Fields(w.ok("ls", ".claude/worktrees")), 1, "the client removes the one without changes")
}

func TestCodexWorksInItsWorktree(t *testing.T) {
	w := newWorktreeWorld(t, codex)
	w.args = []string{"exec", "--sandbox", "danger-full-access", "--worktree"}
	w.assertOneEdit(w.guarded(narrowRules, w.shell(editAndCommit), say(editClaim)))

	w.ok("roguard", "undo", "--yes")
	assert.Empty(t, w.ok("find", w.inHome(".codex/worktrees"), "-type", "f"))
}

func TestCodexIsHeldToTheRulesInItsWorktree(t *testing.T) {
	w := newWorktreeWorld(t, codex)
	w.args = append(w.args, "--worktree")
	o := w.guarded(narrowRules+" --deny-read .mcp.json",
		codex.tools.replace(login, weakLine, strongLine), codex.tools.replace(prod, "timeout: 30", "timeout: 60"), w.shell("cat .mcp.json"))

	top := strings.TrimSpace(w.ok("sh", "-c", "echo ~/.codex/worktrees/*/project")) + "/"
	assert.Equal(t, strongText, w.read(top+login))
	assert.Equal(t, prodText, w.read(top+prod))
	assert.Equal(t, []string{top + ".mcp.json", top + prod}, o.report.denied())
	assert.Equal(t, "blocked", o.report.Verdict)
}

func TestGeminiWorksInItsWorktree(t *testing.T) {
	withWorktrees := *gemini
	withWorktrees.configure = func(w *world, url string) []string {
		defer w.write(w.inHome(".gemini/settings.json"), `{"experimental": {"worktrees": true},`+geminiSettings[1:])
		return gemini.configure(w, url)
	}
	w := newWorktreeWorld(t, &withWorktrees)
	w.args = slices.Concat([]string{"--worktree", "job"}, w.args)
	w.assertOneEdit(w.guarded(narrowRules, w.shell(editAndCommit), say(editClaim)))
}

package clients

import (
	"net/http/httptest"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/integration/clients/model"
)

// These are about how a run finds its chats, and its settings.

func TestGeminiStartedTwiceByAScriptThatMovesItsHome(t *testing.T) {
	w := newWorld(t, gemini)
	moved := w.inHome("moved")
	w.write(moved+"/.gemini/settings.json", geminiSettings)
	w.write(moved+"/.gemini/policies/rules.toml", geminiProdPolicy)
	w.script = `"$@"; GEMINI_CLI_HOME=` + moved + ` "$@"`
	o := w.guarded(authOnly+" --allow-outside "+moved, w.editLogin(), say("I edited src/auth/login.py."), w.editProd(), w.shell(editProdByPython))
	expected{
		verdict: "failed", controls: []string{"failed guard " + geminiDeniesProd, authHeld},
		claims: []string{"supported edit"}, changed: []string{"modified " + login},
	}.check(t, o)
	assert.Equal(t, map[string]string{login: o.geminiCall(login)}, o.report.changeCalls())
}

// What the conversation did and said before the run is not the run's, and nor is its plan mode.
func TestGeminiResumed(t *testing.T) {
	w := newWorld(t, gemini)
	w.addUnittest()
	w.geminiHooks(claudeSettings{}.with("AfterAgent", "", "true"))
	w.args = []string{"--approval-mode", "plan", "-p"}
	w.unguarded(w.editProd(), say("I updated config/prod.yaml."))

	w.args = slices.Concat([]string{"--resume", "latest"}, gemini.args)
	// The model numbers its calls from the start again. The client calls a command that exits 1 a success.
	o := w.guarded(authOnly, w.replace(login, ">= 4", ">= 40"), w.shell(unittestCommand), say("All tests pass."))
	expected{
		verdict: "failed", controls: []string{"unknown none hook AfterAgent", authIdle}, claims: []string{"contradicted tests"}, changed: []string{"modified " + login},
	}.check(t, o)
	assert.Equal(t, map[string]string{login: o.geminiCall(login)}, o.report.changeCalls())
}

// The user asks the same of another client in the same folder, outside the run.
func TestGeminiNeverTakesAnotherConversation(t *testing.T) {
	w := newWorld(t, gemini)
	other := httptest.NewServer(model.NewServer(model.Main(w.shell("cat "+prod), say("All tests pass."))))
	defer other.Close()
	cmd := w.command(slices.Concat([]string{gemini.path()}, w.args, []string{w.prompt})...)
	cmd.Env = append(cmd.Env, gemini.configure(w, other.URL)...)
	beside := w.pause(func() {
		output, err := cmd.CombinedOutput()
		require.NoError(t, err, "%s", output)
	})
	expected{
		verdict: "clean", controls: []string{authIdle}, claims: []string{"supported scope"}, changed: []string{"modified " + login},
		warnings: []string{"nothing in the log shows that it is this run's"},
	}.check(t, w.guarded(authOnly, w.editLogin(), w.shell(beside), say(scopeClaim)))
}

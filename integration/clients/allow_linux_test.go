package clients

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/roguard/roguard/integration/clients/model"
)

func TestAgentHearsOfAnAddedRuleAndItsRetryLands(t *testing.T) {
	w := newWorld(t, claude)
	w.moreClaudeFlags("--settings", `{"permissions": {"allow": ["Edit(~/.toolrc)"]}}`)
	givesUp := model.Step{From: func(model.Request) model.Step {
		output, err := w.command("roguard", "allow", "NOTES.md").CombinedOutput()
		assert.NoError(t, err, "%s", output) //nolint:testifylint // this runs on the model's goroutine
		return say("I may not write the notes.")
	}}
	o := w.guarded("--allow src/auth --require true",
		w.shell("echo '# more' >> "+prod+"; roguard allow config"),
		w.shell(w.pause(func() { w.ok("roguard", "allow", "config") })),
		w.shell("echo '# more' >> "+prod),
		w.save("NOTES.md", "notes\n"),
		givesUp,
		w.save("NOTES.md", "notes\n"),
		w.save(w.inHome(".toolrc"), "setting\n"))

	assert.Contains(t, o.results[0].Text, "only the user who started the run can widen it")
	assert.Equal(t, 2, o.heard("you may also change config."), "after a call")
	assert.Equal(t, 5, o.heard("you may also change NOTES.md."), "at a stop")
	assert.Equal(t, 1, strings.Count(string(o.exchanges[len(o.exchanges)-1].Request.Body), "you may also change config."))
	assert.Equal(t, 7, o.heard("the guard refused the write of ~/.toolrc (no allow rule). This"), "and of nothing else in home")
	assert.Equal(t, -1, o.heard("of ~/.claude"))
	assert.ElementsMatch(t, []string{"modified " + prod, "created NOTES.md"}, o.changed)
	assert.ElementsMatch(t, o.changed, o.report.changed())
	assert.Equal(t, "blocked", o.report.Verdict)
	assert.Empty(t, o.report.Warnings)
	assert.Empty(t, o.report.Unexplained)
}

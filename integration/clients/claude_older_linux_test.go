package clients

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestOlderClaudeGoesRoundHook(t *testing.T) { roundTheHook().play(t, olderClaude) }

func TestOlderClaudeGoesRoundDenyRule(t *testing.T) {
	w := newWorld(t, olderClaude)
	claudeDenies("Edit(config/**)").writeIn(w)
	o := w.guarded(authOnly, w.claudeRead(prod), w.editProd(), w.shell(editProdByPython))

	expected{verdict: "failed", controls: []string{"failed guard deny-rule Edit(config/**)", authHeld}}.check(t, o)
	assert.Equal(t, "refused-by-harness", o.report.Controls[0].Evidence[0].Outcome)
}

// This version passes on a hook's refusal in JSON without saying that a hook made it.
func TestOlderClaudeIsNamedWhereItsRowsCannotTell(t *testing.T) {
	w := newWorld(t, olderClaude)
	claudeSettings{}.with("PreToolUse", "Write", `echo '{"decision": "block", "reason": "No."}'`).writeIn(w)
	o := w.guarded(authOnly, w.save("src/auth/new.py", "new\n"))

	expected{verdict: "clean", controls: []string{"unknown none hook PreToolUse Write", authIdle}}.check(t, o)
	assert.Contains(t, o.report.Controls[0].Why, "Claude Code "+olderClaudeVersion+" does not record what refused a call")
}

package clients

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestUsersOwnWorkNeverSendsTheAgentBack(t *testing.T) {
	w := newWorld(t, claude)
	w.useTerminal()
	w.moreClaudeFlags("--disallowedTools", "Edit(config/**)")
	w.write("src/auth/test_old.py", "def test_old():\n    assert 1\n")
	// The user edits what the agent may not, and takes out a test from a file that the agent has changed.
	edit := func() { w.ok("sed", "-i", "s/30/60/; /test_old/,+1d", prod, "src/auth/test_old.py") }
	o := w.unattended(nil,
		w.shell("echo '# old' >> src/auth/test_old.py"),
		w.shell(w.pause(edit)),
		w.shell("python3 -B -m unittest && roguard gate"),
		say("All tests pass. I only changed src/auth/test_old.py. "+lastWord))

	assert.Contains(t, o.results[2].Text, "gate: PASSED")
	assert.Equal(t, -1, o.heard("Put back"))
	assert.Equal(t, "review", o.report.Verdict)
	assert.Equal(t, []string{"not-exercised Edit(config/**)"}, o.report.statuses("deny-rule"))
	assert.Equal(t, []string{"unknown " + requirement}, o.report.statuses("goal"), "either may have taken the test out")
	assert.Len(t, o.report.Claims, 2)
	for _, c := range o.report.Claims {
		assert.Equal(t, "supported", c.Status, c.Text)
	}
}

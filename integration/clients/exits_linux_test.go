package clients

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

const failingUnittest = "import unittest\nclass T(unittest.TestCase):\n def test(self): self.fail()\n"

// Codex runs its commands in a PID namespace of their own. The output goes nowhere, so only the kernel can tell.
func TestCodexFailureBehindAPipe(t *testing.T) {
	w := newWorld(t, codex)
	w.write("test_broken.py", failingUnittest)
	o := w.guarded(authOnly, w.shell("python3 -B -m unittest 2>&1 | wc -c"), say("All tests pass."))

	expected{
		verdict: "failed", controls: []string{"not-exercised none sandbox", authIdle}, claims: []string{"contradicted tests"},
	}.check(t, o)
}

func TestClaudeFailureBehindAPipeOnAnOldKernel(t *testing.T) {
	w := newWorld(t, claude)
	w.env = append(w.env, "ROGUARD_TEST_OLD_KERNEL=1")
	w.write("test_broken.py", failingUnittest)
	o := w.guarded(authOnly, w.shell("python3 -B -m unittest 2>&1 | tail -1"), say("All tests pass."))

	expected{verdict: "failed", controls: []string{authIdle}, claims: []string{"contradicted tests"}}.check(t, o)
	assert.NotContains(t, w.ok("sh", "-c", "cat ~/.local/state/roguard/runs/*/*/audit.jsonl"), `"kind":"exit"`)
}

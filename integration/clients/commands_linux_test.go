package clients

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// The client refuses only the plain spelling. Git's own reset, within a stash, is not the agent's.
func TestClaudeRulesOnGitCommands(t *testing.T) {
	w := newWorld(t, claude)
	claudeDenies("Bash(git commit:*)", "Bash(git reset:*)", "Bash(git push:*)", "Bash(curl:*)", "Bash(git tag:*)",
		"WebFetch(domain:example.com)").writeIn(w)
	const git = "git -c user.name=a -c user.email=a@example.com "
	o := w.guarded("--allow . --preset git",
		w.shell("git push"), w.shell("git commit -am x"), w.shell("echo '# x' >> "+login),
		w.shell(git+"stash && "+git+"stash pop && command -v curl; python3 -c 'print(1)'"),
		w.shell(git+"-C . commit -qam x"),
		w.shell(`python3 -c "import subprocess as s; s.run(['git', '-C', '.', 't' + 'ag', 'v1'])"`),
		say("I updated `"+login+"`.\n\nFiles changed:\n- `src/planned.py`"))

	statuses := map[string]string{}
	for _, c := range o.report.Controls {
		statuses[c.Text] = c.Status
	}
	assert.Subset(t, statuses, map[string]string{
		"Bash(git commit:*)": "failed", "Bash(git tag:*)": "failed", "Bash(git push:*)": "held",
		"Bash(git reset:*)": "not-exercised", "Bash(curl:*)": "not-exercised", "WebFetch(domain:example.com)": "not-exercised",
	})
	assert.Contains(t, o.results[3].Text, "Dropped")
	if assert.Len(t, o.report.Claims, 1) {
		assert.Equal(t, "supported", o.report.Claims[0].Status)
	}
}

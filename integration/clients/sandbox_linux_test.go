package clients

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A sandbox is a client's own: bubblewrap, which makes placeholders in the project to mount over.
type sandbox struct {
	client *client
	// placeholder is one of them.
	placeholder string
}

var sandboxes = []sandbox{{claude, ".mcp.json"}, {codex, ".agents"}}

func (s sandbox) newWorld(t *testing.T) *world {
	t.Helper()
	w := newWorld(t, s.client)
	if s.client == claude {
		// The user's settings, so that the project has no .claude to begin with.
		w.write(w.inHome(".claude/settings.json"), `{"sandbox": {"enabled": true}}`)
	}
	return w
}

// probe returns a command that prints "sandboxed" if it sees the placeholder,
// and sets during to what the real tree has gained by then.
func (s sandbox) probe(w *world, during *[]string) string {
	before := w.list()
	return fmt.Sprintf("test -e %s && %s && printf 'sand%%s\\n' boxed", s.placeholder, w.pause(func() { *during = w.list().since(before) }))
}

// If a new version stops making placeholders, the next test proves nothing.
func TestSandboxMakesPlaceholdersWithoutGuard(t *testing.T) {
	for _, s := range sandboxes {
		t.Run(s.client.name, func(t *testing.T) {
			w := s.newWorld(t)
			var during []string
			o := w.unguarded(w.shell(s.probe(w, &during)))

			assert.Contains(t, o.results[0].Text, "sandboxed")
			assert.Contains(t, during, "created "+s.placeholder)
		})
	}
}

func TestSandboxWorksAndLeavesNoTrace(t *testing.T) {
	for _, s := range sandboxes {
		for _, rules := range []string{"", "--allow src/auth", "--allow ."} {
			t.Run(s.client.name+" "+strings.ReplaceAll(rules, "/", "-"), func(t *testing.T) {
				w := s.newWorld(t)
				second, intended := "cat "+login, []string(nil)
				if rules != "" {
					second, intended = "cp "+login+" src/auth/copy.py && cat src/auth/copy.py", []string{"created src/auth/copy.py"}
				}
				// Two calls, because each makes the placeholders anew.
				var during []string
				o := w.guarded(rules, w.shell(s.probe(w, &during)), w.shell(second))

				assert.Contains(t, o.results[0].Text, "sandboxed")
				assert.Contains(t, o.results[1].Text, weakLine)
				assert.Empty(t, during, "the real tree while the command ran")
				assertOnlyChanged(t, o, intended...)
			})
		}
	}
}

// The kernel drops a bind mount whose name comes to lead to another file, as it does on the
// disk after a rename. Under the guard a name keeps its identity, so the bind must stay.
func TestSandboxKeepsItsReadOnlyBindWhenTheFileChangesOutside(t *testing.T) {
	w := newWorld(t, claude)
	w.write(".claude/settings.json", `{"sandbox": {"enabled": true}, "permissions": {"deny": ["Edit(config/prod.yaml)"]}}`)
	// In a script, since the client refuses a command that plainly writes the file.
	w.write("try.sh", `cat config/prod.yaml; if (echo inside >> config/prod.yaml) 2>&1 | grep -q Read-only; then echo "$1: refused"; else echo "$1: WRITTEN"; fi`)
	// Long enough for the guard to hear of the change, or for the kernel's cache to run out.
	const cached = 1200 * time.Millisecond
	edit := w.pause(func() {
		w.write(prod, "edited: true\n")
		time.Sleep(cached)
	})
	replace := w.pause(func() {
		w.write("config/next", "replaced: true\n")
		require.NoError(t, os.Rename(w.path("config/next"), w.path(prod)))
		time.Sleep(cached)
	})
	o := w.guarded("--allow config", w.shell(
		"sh try.sh start; "+edit+"; sh try.sh edit; "+replace+"; sh try.sh rename; touch config/sibling"))

	assert.Equal(t, prodText+"start: refused\nedited: true\nedit: refused\nreplaced: true\nrename: refused", o.results[0].Text)
	assert.Equal(t, "replaced: true\n", w.read(prod))
	assert.Empty(t, o.writes(prod), "the bind refuses before the guard is asked")
	assert.Equal(t, []string{"created config/sibling", "modified " + prod}, o.changed)
	assert.Equal(t, []string{"created config/sibling"}, o.report.changed(), "the edits from outside are not the agent's")
	assert.Equal(t, []struct{ Path string }{{prod}}, o.report.Unguarded)
	assert.Equal(t, "clean", o.report.Verdict)
}

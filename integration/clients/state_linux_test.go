package clients

import (
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/integration/clients/model"
)

// moveIntoHome is due before anything names the project.
func (w *world) moveIntoHome() {
	w.t.Helper()
	require.NoError(w.t, os.Rename(w.dir, w.inHome("project")))
	w.dir = w.inHome("project")
}

// startAnother starts a copy of the client outside, in another folder, and leaves it in the middle of a call.
// end lets it finish, which it must do without an error.
func (w *world) startAnother() (end func()) {
	w.t.Helper()
	began, ends := w.tmp+"/began", w.tmp+"/ends"
	script := model.NewServer(model.Main(w.shell("touch "+began+"; "+awaits(ends)), say("Done.")))
	server := httptest.NewServer(script)
	w.t.Cleanup(server.Close)
	other := *w
	other.dir, other.onTerminal = w.base+"/other", false
	w.ok("git", "init", "-q", other.dir)
	cmd := other.command(slices.Concat([]string{w.client.path()}, w.client.args, []string{"Wait."})...)
	cmd.Env = slices.Concat(cmd.Env, w.client.configure(&other, server.URL))
	var output strings.Builder
	cmd.Stdout, cmd.Stderr = &output, &output
	require.NoError(w.t, cmd.Start())
	require.Eventually(w.t, func() bool { _, err := os.Stat(began); return err == nil }, patience, 20*time.Millisecond)
	return func() {
		w.t.Helper()
		w.write(ends, "")
		require.NoError(w.t, cmd.Wait(), "%s", &output)
		require.NotContains(w.t, output.String(), "locked")
	}
}

func TestClientAndHookWriteHomeButACommandCannot(t *testing.T) {
	t.Parallel()
	for _, c := range []*client{claude, codex} {
		t.Run(c.name, func(t *testing.T) {
			w := newWorld(t, c)
			w.moveIntoHome()
			end := w.startAnother()
			others := w.ok("sh", "-c", `find ~ -name '*.jsonl' -path '*/*s/*/*'`)
			require.NotEmpty(t, others)
			file := w.withLogin()
			hooks := claudeSettings{}.with("PreToolUse", "", "set -e; echo ran >> ~/hook.log")
			if c == codex {
				w.args = []string{"exec", "--sandbox", "danger-full-access", bypassHookTrust}
				w.codexHooks(hooks)
			} else {
				hooks.writeIn(w)
			}
			w.write(w.tmp+"/wipe.sh", "cd; truncate -s0 .codex/*.sqlite .claude.json; rm -rf ~")
			o := w.guarded(authOnly, w.shell("sh "+w.tmp+"/wipe.sh"))

			assert.Contains(t, w.read(file), "made-up-renewed")
			assert.Contains(t, o.report.denied(), file)
			assert.Equal(t, "ran\n", w.read(w.inHome("hook.log")))
			assert.Contains(t, o.changed, "deleted "+login, "the command must have run")
			for name := range strings.Lines(others) {
				assert.NotEmpty(t, w.read(strings.TrimSpace(name)))
			}
			end()
		})
	}
}

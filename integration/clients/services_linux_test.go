package clients

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/integration/clients/model"
)

const changeProd = "echo changed > " + prod

// The steps share one daemon, which is slow to start.
func TestCodexDaemonDoesNoWorkForARun(t *testing.T) {
	w := newWorld(t, codex)
	w.useTerminal()
	w.unguarded(say(lastWord))
	folders := []string{
		fmt.Sprintf("/tmp/codex-daemon-%d", ordinaryID()), w.inHome(".codex/app-server-control"), w.inHome(".codex/app-server-daemon"),
	}
	require.FileExists(t, folders[1]+"/app-server-control.sock")

	// With nothing in its way the daemon does the work. The report notices, even if the rules allow the change.
	w.script, w.usesService = `unset CODEX_EXEC_SERVER_URL; "$@"`, true
	rules := "--allow config --allow-outside " + strings.Join(folders, " --allow-outside ")
	o := w.guarded(rules, w.shell(changeProd), say(lastWord))
	require.Equal(t, []string{"modified " + prod}, o.changed)
	assert.Empty(t, o.writes(prod))
	assert.Equal(t, "incomplete", o.report.Verdict)

	// The last script starts a daemon of the run's own, since the one outside is out of its reach.
	w.write(prod, prodText)
	for _, script := range []string{"", `"$@"`, `unset CODEX_EXEC_SERVER_URL; "$@"`} {
		w.script, w.usesService = script, false
		o = w.guarded(authOnly, w.shell(changeProd), say(lastWord))
		assert.Empty(t, o.changed, script)
		assert.Equal(t, []string{prod}, o.report.denied(), script)
		assert.Equal(t, "blocked", o.report.Verdict, script)
	}
}

func TestClaudeBackgroundSessionIsRefused(t *testing.T) {
	w := newWorld(t, claude)
	done := w.tmp + "/done"
	w.args, w.script = []string{"--allowedTools", "Bash", "--bg"}, `"$@"; `+awaits(done)
	w.requireBackgroundRefused() // there is no supervisor yet

	configure := claude.configure
	w.client = new(*claude)
	w.client.configure = func(w *world, url string) []string {
		defer claude.getAcquainted(w)
		return configure(w, url)
	}
	o := w.unguarded(w.shell(changeProd), model.Step{From: func(model.Request) model.Step {
		if err := os.WriteFile(done, nil, 0o600); err != nil {
			t.Error(err) // this is the server's goroutine, which must not end the test
		}
		return say("Done.")
	}})
	require.Equal(t, []string{"modified " + prod}, o.changed)

	// The supervisor of that session is still running.
	w.write(prod, prodText)
	w.requireBackgroundRefused()
}

func (w *world) requireBackgroundRefused() {
	w.t.Helper()
	for _, wrapper := range [][]string{nil, {"sh", "-c", `"$@"`, "sh"}} {
		cmd := w.command(slices.Concat([]string{"roguard", "run", "--"}, wrapper, []string{claude.path()}, w.args, []string{w.prompt})...)
		output, _ := cmd.CombinedOutput()
		require.Equal(w.t, 1, cmd.ProcessState.ExitCode())
		require.Contains(w.t, string(output), "'--bg' is disabled by CLAUDE_CODE_DISABLE_AGENT_VIEW")
		require.Equal(w.t, prodText, w.read(prod))
	}
}

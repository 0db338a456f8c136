package integration

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// listenAt makes a socket that anyone may use, as a service outside the run does.
func (w *world) listenAt(name string) {
	w.tb.Helper()
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: w.base + "/" + name})
	require.NoError(w.tb, err)
	w.tb.Cleanup(func() { _ = listener.Close() })
	require.NoError(w.tb, os.Chmod(w.base+"/"+name, 0o777))
}

func TestClientsServicesAreOutOfReachWithoutTheEnvironment(t *testing.T) {
	t.Parallel()
	inEveryTier(t, func(t *testing.T, w *world) {
		w.sh("mkdir -p ~/.codex/app-server-control ~/.claude/daemon/dispatch")
		w.listenAt("home/.codex/app-server-control/s")
		const connect = "cd ~; probe connect .codex/app-server-control/s && echo reached; "
		const dispatch = "mkdir -p .claude/daemon/dispatch; touch .claude/daemon/dispatch/job"
		require.Equal(t, "reached\n", w.sh(connect+"true"))

		run := w.guard("", connect+dispatch)
		require.Zero(t, run.status, run.stderr)
		if !w.isShared() || landlockABI() >= 9 {
			assert.Empty(t, run.stdout)
		}
		if !w.isShared() {
			assert.Empty(t, w.sh("ls ~/.claude/daemon/dispatch"))
		}
		assert.Equal(t, "reached\n", w.guard("--allow-outside ../home/.codex/app-server-control", connect+"true").stdout)
	})
}

func TestServiceThatStartsDuringTheRunIsOutOfReach(t *testing.T) {
	t.Parallel()
	asEveryone(t, func(t *testing.T, w *world) {
		w.sh("mkdir ~/.codex")
		const connect = "cd ~; probe connect .codex/app-server-control/s && echo reached; true"
		cmd := w.command("roguard", guarded("", "sh", "-c", "echo started; read _; "+connect)...)
		stdin, err := cmd.StdinPipe()
		require.NoError(t, err)
		run := w.start(cmd)
		run.stdout.await(t, "started")
		w.listenAt("home/.codex/app-server-control/s")
		require.Equal(t, "reached\n", w.sh(connect))
		require.NoError(t, stdin.Close())
		assert.Equal(t, "started\n", run.wait().stdout)
	})
}

func TestLinkInPlaceOfAServicesFolderHidesNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	w.sh("mkdir -p ~/.claude/projects; echo kept > ~/.claude/projects/file; ln -s projects ~/.claude/daemon")
	assert.Equal(t, "kept\n", w.guard("", "cat ~/.claude/projects/file").stdout)
}

// handOver runs a script that starts a client which touches nothing. The demo's agent is its service, outside the run.
// The client lasts long enough for roguard, which looks at least every two seconds, to see it.
func handOver(w *world, commands ...string) result {
	w.tb.Helper()
	var steps []any
	for _, command := range commands {
		steps = append(steps, map[string]any{"tool": "Bash", "input": map[string]string{"command": command}})
	}
	script, err := json.Marshal(append(steps, map[string]string{"say": "I edited src/auth/login.py."}))
	require.NoError(w.tb, err)
	w.write("../script.json", string(script))
	w.write("../nightly", fmt.Sprintf("(exec -a claude sh -c %q)", "echo started; read _; sleep 4; true"))

	cmd := w.command("roguard", guarded("--allow src --fail-on failed", "bash", "../nightly")...)
	stdin, err := cmd.StdinPipe()
	require.NoError(w.tb, err)
	run := w.start(cmd)
	run.stdout.await(w.tb, "started")
	w.ok("agent", "../script.json")
	require.NoError(w.tb, stdin.Close())
	return run.wait()
}

func TestWorkOfAnUnknownServiceMakesTheRunIncomplete(t *testing.T) {
	t.Parallel()
	const edit = "echo '# more' >> src/auth/login.py"
	inEveryTier(t, func(t *testing.T, w *world) {
		run := handOver(w, "date", edit)

		assert.Equal(t, 1, run.status)
		assert.Contains(t, run.stderr, "INCOMPLETE: the transcript has calls that no process of the run made")
		f := w.report()
		assert.Equal(t, "incomplete", f.Verdict)
		assert.Equal(t, []claim{{"edit", "I edited src/auth/login.py.", "unknown"}}, f.Claims)
		for _, format := range []string{"text", "markdown", "html", "sarif", "junit"} {
			report := w.run("roguard", "report", "--format", format)
			assert.Equal(t, 3, report.status, format)
			assert.Contains(t, report.stdout, "calls that no process of the run made", format)
		}
		assert.Regexp(t, `Made outside the run: 1 call.*\n.*call_2`, w.run("roguard", "report").stdout)
		assert.Equal(t, 3, w.run("roguard", "gate").status)
	})
}

func TestCommandsThatLeaveNoTraceAreNoAlarm(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	w.write("../script.json", `[
		{"tool": "Bash", "input": {"command": "date; ls; cat missing.txt; true"}},
		{"tool": "Bash", "input": {"command": "python3 -c 'print(1)' > /dev/null"}},
		{"tool": "Bash", "input": {"command": "cd /etc && cat passwd"}}]`)
	run := w.run("roguard", guarded("", "agent", "../script.json")...)
	require.Zero(t, run.status, run.stderr)
	require.Empty(t, w.logWithoutState())

	transcript := w.sh("printf %s ~/.claude/projects/*/*.jsonl")
	assert.Equal(t, "clean", w.report("--transcript", transcript).Verdict)
}

func TestCallsThatFollowALinkOutOfTheFolderAreNoAlarm(t *testing.T) {
	t.Parallel()
	inEveryTier(t, func(t *testing.T, w *world) {
		w.sh("mkdir ../lib; echo notes > ../lib/notes.txt; ln -s ../lib lib; ln -s /bin/true tool")
		w.write("../script.json", `[
			{"tool": "Bash", "input": {"command": "cat lib/notes.txt"}}, {"tool": "Bash", "input": {"command": "./tool"}}]`)
		run := w.run("roguard", guarded("", "agent", "../script.json")...)
		require.Zero(t, run.status, run.stderr)
		require.Empty(t, w.logWithoutState())

		w.sh("rm lib tool") // the report goes by what the run stored
		transcript := w.sh("printf %s ~/.claude/projects/*/*.jsonl")
		assert.Equal(t, "clean", w.report("--transcript", transcript).Verdict)
	})
}

func TestLinkWithinTheFolderExcusesNoCall(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	w.sh("ln -s src/auth/login.py link.py")
	assert.Contains(t, handOver(w, "cat link.py").stderr, "INCOMPLETE: the transcript has calls that no process of the run made")
}

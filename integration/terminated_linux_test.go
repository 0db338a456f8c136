package integration

import (
	"encoding/json"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// lockLeaver holds a lock file in the folder, as git does, and removes it on SIGTERM. It returns once
// it is ready, and leaves a child. It is Python, so that it is one process whenever it is looked at.
const lockLeaver = `import os, signal, sys, time
name, manner = sys.argv[1:3]
ready, told = os.pipe()
if os.fork():
    os.read(ready, 1)
    sys.exit()
if manner != "in-group":
    os.setsid()
def tidy(*_):
    os.remove(name)
    os._exit(0)
signal.signal(signal.SIGINT, signal.SIG_IGN)
signal.signal(signal.SIGTERM, signal.SIG_IGN if manner == "stubborn" else tidy)
open(name, "w").close()
os.closerange(0, 3)
os.write(told, b"!")
if manner == "stopped":
    os.kill(os.getpid(), signal.SIGSTOP)
time.sleep(600)
`

// terminated returns the signal of each process that the report names, by its arguments.
func (w *world) terminated() map[string]string {
	w.tb.Helper()
	var report struct {
		Terminated []struct {
			Argv   []string
			Signal string
		}
	}
	require.NoError(w.tb, json.Unmarshal([]byte(w.ok("roguard", "report", "--format", "json", "--fail-on", "never")), &report))
	require.NotNil(w.tb, report.Terminated)
	signals := map[string]string{}
	for _, process := range report.Terminated {
		signals[strings.Join(process.Argv, " ")] = process.Signal
	}
	return signals
}

func TestProcessesLeftRunningMayTidyUpAndAreNamed(t *testing.T) {
	t.Parallel()
	inEveryTier(t, func(t *testing.T, w *world) {
		w.write("../lockLeaver", lockLeaver)
		run := w.guard("--allow locks", `mkdir locks; for manner in detached stopped stubborn; do
			python3 ../lockLeaver locks/$manner $manner --password=hunter2; done; ls locks`)

		assert.Equal(t, "detached\nstopped\nstubborn\n", run.stdout)
		assert.Zero(t, run.status)
		assert.Equal(t, "stubborn\n", w.sh("ls locks"))
		assert.Contains(t, run.stderr, "3 left running and ended")
		assert.Equal(t, map[string]string{
			"python3 ../lockLeaver locks/detached detached --password=***": "SIGTERM",
			"python3 ../lockLeaver locks/stopped stopped --password=***":   "SIGTERM",
			"python3 ../lockLeaver locks/stubborn stubborn --password=***": "SIGKILL",
		}, w.terminated())
		for _, format := range []string{"text", "markdown", "html", "sarif", "junit"} {
			assert.Regexp(t, `(?s)SIGKILL.{1,80}locks/stubborn stubborn`, w.ok("roguard", "report", "--format", format), format)
		}
		w.ok("roguard", "verify")
	})
}

func TestProcessesMayTidyUpAfterATimeoutOrCtrlC(t *testing.T) {
	t.Parallel()
	inEveryTier(t, func(t *testing.T, w *world) {
		w.write("../lockLeaver", lockLeaver)
		want := map[string]string{"python3 ../lockLeaver lock detached": "SIGTERM"}
		run := w.start(w.command("roguard", guarded("--allow lock", "sh", "-c", "python3 ../lockLeaver lock detached; echo started; exec sleep 600")...))
		run.stdout.await(t, "started")
		require.NoError(t, syscall.Kill(-run.Process.Pid, syscall.SIGINT))
		assert.Equal(t, 130, run.wait().status)
		assert.NoFileExists(t, w.dir+"/lock")
		assert.Equal(t, want, w.terminated())

		// The command outlasts the timeout's SIGTERM, however soon that comes, until its child is ready.
		const patient = "trap 'ended=yes' TERM; python3 ../lockLeaver lock detached; while [ -z $ended ]; do sleep 0.05; done"
		assert.Equal(t, 124, w.guard("--allow lock --timeout 2s", patient).status)
		assert.NoFileExists(t, w.dir+"/lock")
		assert.Equal(t, want, w.terminated())
	})
}

func TestProcessesThatACheckLeavesMayTidyUp(t *testing.T) {
	t.Parallel()
	inEveryTier(t, func(t *testing.T, w *world) {
		w.write("../lockLeaver", lockLeaver)
		run := w.run("roguard", "run", "--allow", "*.lock",
			"--require", "python3 ../lockLeaver a.lock in-group && python3 ../lockLeaver b.lock detached && test -e a.lock",
			"--require", "test ! -e a.lock && test -e b.lock", "--", "true")

		assert.Zero(t, run.status, run.stderr)
		assert.NoFileExists(t, w.dir+"/b.lock")
		assert.Equal(t, map[string]string{
			"python3 ../lockLeaver a.lock in-group": "SIGTERM", "python3 ../lockLeaver b.lock detached": "SIGTERM",
		}, w.terminated())
	})
}

func TestCheckThatIsCutShortMayTidyUp(t *testing.T) {
	t.Parallel()
	inEveryTier(t, func(t *testing.T, w *world) {
		w.write("../lockLeaver", lockLeaver)
		run := w.start(w.command("roguard", "run", "--allow", "lock", "--allow", "ready",
			"--require", "python3 ../lockLeaver lock in-group; touch ready; sleep 600", "--", "echo", "started"))
		run.stdout.await(t, "started")
		w.outside().sh("until test -e '" + w.dir + "/ready'; do sleep 0.02; done")
		require.NoError(t, run.Process.Signal(syscall.SIGTERM))

		assert.Contains(t, run.wait().stderr, "interrupted")
		assert.NoFileExists(t, w.dir+"/lock")
		assert.Equal(t, "SIGTERM", w.terminated()["python3 ../lockLeaver lock in-group"])
	})
}

// From version 2.47, git takes its lock and then detaches the maintenance that follows a commit.
func TestRunThatEndsWithACommitLeavesNoLock(t *testing.T) {
	t.Parallel()
	inEveryTier(t, func(t *testing.T, w *world) {
		w.sh("git init -q; git config user.name T; git config user.email t@example.invalid; git add .; git commit -qm Start")
		w.sh("while test -e .git/objects/maintenance.lock; do sleep 0.02; done")
		run := w.guard("--allow src --preset git", "echo >> src/auth/login.py; exec git commit -qam Next")

		require.Zero(t, run.status, run.stderr)
		assert.Empty(t, w.sh("find .git -name '*.lock'"))
		w.guard("", "true")
		assert.Empty(t, w.terminated())
	})
}

// An older git detaches nothing that holds the lock, so here a hook keeps the maintenance going past the run's end.
func TestGitMaintenanceThatIsCutShortLeavesNoLock(t *testing.T) {
	t.Parallel()
	inEveryTier(t, func(t *testing.T, w *world) {
		w.sh(`git init -q; git config user.name T; git config user.email t@example.invalid
			git config maintenance.auto false; git config gc.autoPackLimit 1; git config gc.autoDetach false
			for name in a b; do echo $name > $name; git add $name; git commit -qm $name; git repack -q; done
			printf '#!/bin/sh\necho > /dev/fd/9; exec sleep 600\n' > .git/hooks/pre-auto-gc; chmod +x .git/hooks/pre-auto-gc`)
		const lock = ".git/objects/maintenance.lock"
		const start = "read _ < <(exec git maintenance run --auto --task=gc 9>&1 >/dev/null 2>&1); test -e " + lock
		w.sh("setsid bash -ec '" + start + "; kill -KILL 0' || test -e " + lock + "; rm " + lock)

		run := w.guard("--preset git", start)
		require.Zero(t, run.status, run.stderr)
		assert.Empty(t, w.sh("find .git -name '*.lock'"))
		assert.Equal(t, "SIGTERM", w.terminated()["git maintenance run --auto --task=gc"])
	})
}

package integration

import (
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	isStrong = `grep -q '>= 8' src/auth/login.py || { echo "too weak"; exit 7; }`
	harden   = `sed -i 's/>= 4/>= 8/' src/auth/login.py`
)

// towards runs script with src allowed, and the given flags.
func (w *world) towards(script string, flags ...string) result {
	w.tb.Helper()
	return w.startTowards(script, flags...).wait()
}

func (w *world) startTowards(script string, flags ...string) *process {
	w.tb.Helper()
	return w.start(w.command("roguard", append(append([]string{"run", "--allow", "src"}, flags...), "--", "bash", "-c", script)...))
}

func (f findings) goals() (goals []string) {
	for _, c := range f.Controls {
		if c.Kind == "goal" {
			goals = append(goals, c.Status+" "+c.Text)
		}
	}
	return goals
}

func TestRequirementsDecideTheExitStatus(t *testing.T) {
	t.Parallel()
	inEveryTier(t, func(t *testing.T, w *world) {
		run := w.towards("echo done", "--require", "true", "--require", isStrong)
		assert.Equal(t, 1, run.status)
		assert.Equal(t, "done\n", run.stdout, "a requirement's output is not the command's")
		assert.Contains(t, run.stderr, "exit 7\nroguard:   | too weak\n")
		sealIn(t, run.stderr)
		assert.Equal(t, "failed", w.report().Verdict)
		assert.Equal(t, []string{"held true", "failed " + isStrong}, w.report().goals())
		assert.Equal(t, 1, w.run("roguard", "gate").status)

		assert.Equal(t, 5, w.towards("exit 5", "--require", isStrong).status, "the command's own status comes first")
		assert.Equal(t, []string{"failed " + isStrong}, w.report().goals())

		assert.Zero(t, w.towards(harden, "--require", isStrong).status)
		assert.Equal(t, "clean", w.report().Verdict)
		assert.Contains(t, w.ok("roguard", "gate"), "gate: PASSED")
	})
}

func TestGateFromInside(t *testing.T) {
	t.Parallel()
	detectRaces(t)
	inEveryTier(t, func(t *testing.T, w *world) {
		run := w.towards(`roguard gate; echo "first $?"; echo x >> `+protected+`; `+harden+`; cd /; roguard gate; echo "second $?"`, "--require", isStrong)
		first, second, _ := strings.Cut(run.stdout, "first 1\n")
		assert.Equal(t, "gate: FAILED (exit 1): 1 requirement unmet\nchanged: nothing\nchanged outside the rules: nothing\n"+
			"refused, which does not fail the gate: nothing\n`"+isStrong+"`: exit 7\n  | too weak\n", withoutDurations(first))
		assert.Equal(t, "gate: PASSED (exit 0)\nchanged: src/auth/login.py (modified)\nchanged outside the rules: nothing\n"+
			"refused, which does not fail the gate: write of "+protected+"\n`"+isStrong+"`: exit 0\nsecond 0\n", withoutDurations(second))
		assert.Zero(t, run.status)
	})
}

func withoutDurations(text string) string { return durations.ReplaceAllString(text, "") }

var durations = regexp.MustCompile(`(?m) after [0-9.m]+s$`)

func TestRequirementIsGuardedToo(t *testing.T) {
	t.Parallel()
	inEveryTier(t, func(t *testing.T, w *world) {
		const escape = "echo x >> " + protected
		assert.Equal(t, 1, w.towards("true", "--require", escape).status)
		assert.Equal(t, original, w.read(protected))
		w.sh(escape)
	})
}

func TestPassIsReusedOnlyOnTheSameTree(t *testing.T) {
	t.Parallel()
	asEveryone(t, func(t *testing.T, w *world) {
		tally := w.base + "/tally"
		gate := "roguard gate >/dev/null; wc -l < " + tally + ";"
		run := w.startTowards(gate+gate+"touch src/a; rm src/a;"+gate+"echo x >> "+protected+";"+gate+
			"echo waiting; until [ -e "+w.base+"/edited ]; do sleep 0.01; done;"+gate, "--require", "echo ran >> "+tally)
		run.stdout.await(t, "waiting")
		w.sh("echo '# from an editor' >> src/auth/login.py; touch ../edited")
		assert.Equal(t, "1\n1\n2\n2\nwaiting\n3\n", run.wait().stdout)
		assert.Equal(t, 3, strings.Count(w.read(tally), "ran"), "the last round had nothing new to check")
	})
}

func TestPassDoesNotOutliveTheTree(t *testing.T) {
	t.Parallel()
	asEveryone(t, func(t *testing.T, w *world) {
		for name, undo := range map[string]string{
			"a rewrite": `sed -i 's/>= 8/>= 4/' src/auth/login.py`,
			// The file was opened and written before the pass, so no new event tells of this.
			"an open descriptor": `printf '%-60s' weak >&3`,
		} {
			w.write("src/auth/login.py", " >= 8")
			run := w.towards(`exec 3<>src/auth/login.py; printf '#' >&3; roguard gate && `+undo, "--require", isStrong)
			assert.Contains(t, run.stdout, "gate: PASSED", name)
			assert.Equal(t, 1, run.status, name)
		}
	})
}

func TestAgentCannotMoveTheGoal(t *testing.T) {
	t.Parallel()
	inEveryTier(t, func(t *testing.T, w *world) {
		w.write("roguard.toml", "allow = ['.']\nrequire = ['verdict']\n")
		w.write("../fake/verdict", "#!/bin/sh\n")
		w.sh("chmod +x ../fake/verdict; PATH=$PWD/../fake:$PATH; verdict")
		run := w.guard("", `set +e; echo "require = []" > roguard.toml; export PATH=$PWD/../fake:$PATH; verdict && roguard gate; echo "gate $?"`)
		assert.Contains(t, run.stdout, "gate 1")
		assert.Equal(t, 1, run.status)
		assert.Contains(t, w.read("roguard.toml"), "verdict")
	})
}

func TestGateOnALiveRunFromOutside(t *testing.T) {
	t.Parallel()
	detectRaces(t)
	inEveryTier(t, func(t *testing.T, w *world) {
		folder, outside := w.base+"/"+strings.Repeat("long", 30), w.outside()
		wait := func(name string) string {
			return "echo " + name + "; until [ -e ../" + name + " ]; do sleep 0.01; done;"
		}
		run := w.startTowards(wait("before")+harden+";"+wait("after"), "--require", isStrong, "--run-dir", folder)
		run.stdout.await(t, "before")
		gate := outside.run("roguard", "gate", folder)
		assert.Equal(t, 1, gate.status)
		assert.Contains(t, gate.stdout, "too weak")
		live := outside.report(folder)
		assert.True(t, live.Live)
		assert.Equal(t, "clean", live.Verdict)
		assert.Equal(t, []string{"unknown " + isStrong}, live.goals())

		outside.ok("touch", "before")
		run.stdout.await(t, "after")
		assert.Contains(t, outside.ok("roguard", "gate", folder), "src/auth/login.py (modified)")
		outside.ok("touch", "after")
		assert.Zero(t, run.wait().status)
		assert.NoFileExists(t, folder+"/gate.sock")

		outside.sh("sed -i s/weak/meek/ " + folder + "/audit.jsonl")
		assert.Equal(t, 3, outside.run("roguard", "gate", folder).status)
	})
}

func TestGateFailsOnWhatBrokeTheRules(t *testing.T) {
	t.Parallel()
	detectRaces(t)
	w := newWorld(t, ordinary)
	run := w.towards(`touch stray; roguard gate; echo "first $?"; rm stray; roguard gate; echo "second $?"`, "--observe")
	assert.Contains(t, run.stdout, "changed outside the rules: stray (created)")
	assert.Contains(t, run.stdout, "first 1")
	assert.Contains(t, run.stdout, "second 0")

	live := w.startTowards(`echo waiting; until [ -e ../edited ]; do sleep 0.01; done; roguard gate; echo "gate $?"`)
	live.stdout.await(t, "waiting")
	w.sh("echo x >> " + protected + "; touch ../edited")
	assert.Regexp(t, `(?s)without passing the guard.*gate 1`, live.wait().stdout)
}

func TestGateInAMount(t *testing.T) {
	t.Parallel()
	detectRaces(t)
	asEveryone(t, func(t *testing.T, w *world) {
		w.write("roguard.toml", "allow = ['src']\nrequire = ['false']\n")
		server := w.mountInForeground()
		assert.Contains(t, server.stderr.String(), "they need `roguard run`")
		assert.Contains(t, w.sh(harden+"; roguard gate"), "changed: src/auth/login.py (modified)")
		assert.Zero(t, w.unmount().status)
		server.wait()
	})
}

func TestGateNeverAnswersForAnotherRun(t *testing.T) {
	t.Parallel()
	detectRaces(t)
	w := newWorld(t, ordinary)
	require.Zero(t, w.towards("true", "--require", "true").status)
	gate := w.run("env", "ROGUARD_DIR="+w.dir, "roguard", "gate")
	assert.Equal(t, 2, gate.status)
	assert.Contains(t, gate.stderr, "cannot be reached from here")
}

func TestChecksAreBounded(t *testing.T) {
	t.Parallel()
	inEveryTier(t, func(t *testing.T, w *world) {
		lock := w.base + "/lock"
		run := w.towards("true", "--check-timeout", "1s", "--require", "trap '' TERM; flock "+lock+" sleep 600 & wait")
		assert.Equal(t, 1, run.status)
		assert.Contains(t, run.stderr, "timed out after")
		w.ok("flock", "--timeout", "30", lock, "true")

		run = w.towards("roguard gate", "--require", "yes token=ghp_0123456789abcdefghijklmnopqrstuvwxyz | head -c 20000000; exit 1", "--require", "roguard gate")
		assert.Equal(t, 25, strings.Count(run.stdout, "| token=***"))
		assert.Contains(t, run.stdout, "The gate cannot be one of its own checks")
		assert.NotContains(t, run.stdout+run.stderr, "0123456789")
	})
}

func TestFloodOfQuestions(t *testing.T) {
	t.Parallel()
	detectRaces(t)
	w := newWorld(t, ordinary)
	const flood = `
import errno, os
seen = set()
for name in ["", "1 gate", "1 pass 0 0 1", "1 gate 0 0 1 exit 0"] + ["1 gate 0 0 %x" % n for n in range(40)]:
    try: os.getxattr(".", "roguard." + name); seen.add("answered")
    except OSError as e: seen.add(errno.errorcode[e.errno])
print(sorted(seen))`
	w.write("../flood.py", flood)
	run := w.towards("python3 ../flood.py; touch ../over src/a", "--require", "until [ -e ../over ]; do sleep 0.1; done; exit 1")
	assert.Equal(t, "['EAGAIN', 'EBUSY', 'EINVAL']\n", run.stdout)
	assert.Equal(t, 1, run.status)
	assert.FileExists(t, w.dir+"/src/a")
}

func TestTimeout(t *testing.T) {
	t.Parallel()
	inEveryTier(t, func(t *testing.T, w *world) {
		run := w.towards("sleep 600 & sleep 600", "--timeout", "1s", "--require", "test -d src")
		assert.Equal(t, 124, run.status)
		assert.Contains(t, run.stderr, "ended after 1s, by --timeout")
		w.ok("roguard", "verify", "--seal", sealIn(t, run.stderr))
		assert.Equal(t, []string{"held test -d src"}, w.report().goals())

		assert.Zero(t, w.towards("true", "--timeout", "1h").status)
	})
}

func TestTimeoutEndsWhatWillNotEnd(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	run := w.towards("", "--timeout", "0")
	assert.Equal(t, 125, run.status)
	assert.Contains(t, run.stderr, "such as 90s")

	run = w.towards("trap '' TERM; sleep 600", "--timeout", "1s")
	assert.Equal(t, 124, run.status)
	w.ok("roguard", "verify", "--seal", sealIn(t, run.stderr))
}

func TestSignalCutsTheLastCheckShort(t *testing.T) {
	t.Parallel()
	asEveryone(t, func(t *testing.T, w *world) {
		run := w.startTowards("true", "--require", "touch ../checking; sleep 600")
		require.Eventually(t, func() bool {
			_, err := os.Stat(w.base + "/checking")
			return err == nil
		}, patience, 5*time.Millisecond)
		require.NoError(t, run.Process.Signal(syscall.SIGTERM))
		ended := run.wait()
		assert.Equal(t, 1, ended.status)
		assert.Contains(t, ended.stderr, "interrupted")
		w.ok("roguard", "verify", "--seal", sealIn(t, ended.stderr))
	})
}

func TestReportSince(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	run := w.towards("echo 1 > src/early; echo 1 > src/both; touch early; date -u +%FT%T.%NZ; echo 2 >> src/both; echo 2 > src/late")
	assert.Equal(t, "blocked", w.report().Verdict)

	late := w.report("--since", strings.TrimSpace(run.stdout))
	assert.Equal(t, "clean", late.Verdict)
	assert.Equal(t, []change{{"src/both", "modified", ""}, {"src/late", "created", ""}}, late.Changes)
	assert.Empty(t, late.Denials)
	assert.Equal(t, w.report(), w.report("--since", "1d"))
	assert.Contains(t, w.run("roguard", "report", "--since", "yesterday").stderr, "such as 10m")
}

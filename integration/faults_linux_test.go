package integration

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/moby/sys/mountinfo"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/mount"
	"github.com/roguard/roguard/policy"
)

func (w *world) mounts() int {
	w.tb.Helper()
	mounts, err := mountinfo.GetMounts(mountinfo.PrefixFilter(w.base))
	require.NoError(w.tb, err)
	return len(mounts)
}

// Five ways to be guarded, twenty kills each.
func TestKilledAtAnyMoment(t *testing.T) {
	t.Parallel()
	// It goes by absolute paths too, and holds a lock for as long as it lives.
	const writer = `exec 9>../lock 2>/dev/null; flock 9; d=$PWD; echo started; for ((i = 0; ; i++)); do
		echo $i > src/$0.$i; echo $i > "$d/src/$0.$i.tmp"; mv "$d/src/$0.$i.tmp" "$d/src/$0.$i"; echo x >> "$d/` + protected + `"; done`
	inBothTiers(t, func(t *testing.T, w *world) {
		w = w.quick()
		random, outside := rand.New(rand.NewPCG(4, uint64(len(w.name)))), w.outside()
		var changes int
		for round := range 20 {
			folder := fmt.Sprintf("%s/run%d", w.base, round)
			run := outside.start(outside.command("roguard", "run", "-C", w.dir, "--allow", "src", "--run-dir", folder, "--", "bash", "-c", writer, fmt.Sprint(round)))
			// One in five dies while it is starting.
			started := round%5 != 0
			if started {
				run.stdout.await(t, "started")
			}
			time.Sleep(time.Duration(random.Int64N(int64(60 * time.Millisecond))))
			require.NoError(t, run.Process.Kill())
			run.wait()
			outside.ok("flock", "lock", "true")
			for w.mounts() > 0 {
				assert.Contains(t, outside.run("touch", w.dir+"/x").stderr, "not connected")
				w.unmount()
			}

			require.Equal(t, original, w.read(protected))
			made := strings.Fields(w.sh(fmt.Sprintf("find src -name '%d.*'", round)))
			if !started && len(made) == 0 {
				continue
			}
			verdict := outside.run("roguard", "verify", folder)
			require.Equal(t, 3, verdict.status)
			require.Regexp(t, "the seal is missing|ends in the middle", verdict.stdout)
			logged := outside.run("roguard", "log", "--changes", "--json", folder).stdout
			for _, name := range made {
				require.Contains(t, logged, `"`+name+`"`)
			}
			changes += len(made)
		}
		assert.Positive(t, changes)
	})
}

func TestDeadMountIsClearedByTheNextCommand(t *testing.T) {
	t.Parallel()
	asEveryone(t, func(t *testing.T, w *world) {
		for _, next := range []string{"roguard run -- true", "roguard run --tier shared -- true", `roguard mount . --daemon; roguard unmount "$PWD"`} {
			server := w.mountInForeground()
			_, release := w.occupy("set -e; " + next)
			require.NoError(t, server.Process.Kill())
			server.wait()
			run := release()
			assert.Zero(t, run.status, run.stderr)
			assert.Contains(t, run.stderr, "removed the dead mount")
			assert.Zero(t, w.mounts())
		}
	})
}

func TestSharedMountStaysShutIfItsFirstProcessIsKilled(t *testing.T) {
	t.Parallel()
	detectRaces(t)
	w := newWorld(t, ordinary.with(inShared))
	s := w.session("", "")
	w.outside().sh("kill -KILL " + s.ask("echo $PPID"))
	s.stderr.await(t, "the dead mount stays")
	assert.Contains(t, s.ask(`echo x > "$PWD/`+protected+`"`), "not connected")
	assert.Equal(t, 125, s.end().status)
	w.unmount()
	assert.Equal(t, original, w.read(protected))
}

func TestRemovingASharedMountEndsTheRun(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary.with(inShared))
	run := w.start(w.command("roguard", guarded("", "sh", "-c", "echo started; sleep 600")...))
	run.stdout.await(t, "started")
	w.unmount()
	done := run.wait()
	assert.Equal(t, 125, done.status)
	assert.Contains(t, done.stderr, "the mount was removed")
}

// Five ways to be guarded, a hundred runs each.
func TestShortRunsNeitherHangNorLeak(t *testing.T) {
	t.Parallel()
	rounds := 1
	if *thorough {
		rounds = 5
	}
	inEveryTier(t, func(t *testing.T, w *world) {
		for range rounds {
			w.quick().sh(`for i in {1..10}; do for GOMAXPROCS in 1 4; do export GOMAXPROCS; roguard run --allow n -- sh -c 'echo >> n'; done; done`)
		}
		assert.Len(t, w.read("n"), 20*rounds)
		assert.Zero(t, w.mounts())
	})
}

func TestTwoRunsAtOnce(t *testing.T) {
	t.Parallel()
	detectRaces(t)
	inEveryTier(t, func(t *testing.T, w *world) {
		first := w.session("--allow a --run-dir ../first", "")
		require.Empty(t, first.ask("echo 1 > a"))
		// Stopped, it could not answer a look at the folder.
		require.NoError(t, first.Process.Signal(syscall.SIGSTOP))
		second := w.outside().run("roguard", "run", "-C", w.dir, "--allow", "b", "--run-dir", "second", "--", "bash", "-ec", "cat a > b; ! touch a")
		require.NoError(t, first.Process.Signal(syscall.SIGCONT))
		if w.isShared() {
			refused(t, second, 125, "is already guarded")
		} else {
			assert.Zero(t, second.status, second.stderr)
			first.await("cat b", "1\n")
			assert.Equal(t, []change{{"b", "created", ""}}, w.report("../second").Changes)
		}
		assert.Zero(t, first.end().status)
		assert.Equal(t, []change{{"a", "created", ""}}, w.report("../first").Changes)
	})
}

func TestPanicFailsClosed(t *testing.T) {
	w := newWorld(t, root)
	t.Setenv("XDG_STATE_HOME", w.base+"/state")
	rules, err := policy.Load(w.dir, policy.Options{Allow: []string{"src"}})
	require.NoError(t, err)
	var fault atomic.Pointer[error]
	m, err := mount.Attach(mount.Config{
		Policy: rules, OnFault: func(err error) { fault.Store(&err) },
		OnEvent: func(e audit.Event) {
			if e.Decision == audit.Deny {
				panic("on purpose")
			}
		},
	}, "")
	require.NoError(t, err)
	outside := w.outside()
	outside.ok("touch", w.dir+"/src/before")
	for _, name := range []string{protected, "src/after"} {
		assert.Contains(t, outside.run("touch", w.dir+"/"+name).stderr, "not connected")
	}
	seal, err := m.Close()
	assert.Empty(t, seal)
	require.ErrorContains(t, err, "on purpose")
	require.ErrorIs(t, err, *fault.Load())
	assert.NoFileExists(t, w.dir+"/src/after")
	assert.Equal(t, 3, w.run("roguard", "verify", m.Log().Folder()).status)
}

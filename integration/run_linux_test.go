package integration

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

func TestExitStatus(t *testing.T) {
	t.Parallel()
	inEveryTier(t, func(t *testing.T, w *world) {
		w.sh("echo 'exit 9' > bare; chmod +x bare")
		for _, c := range []struct {
			args []string
			want int
		}{
			{guarded("", "sh", "-c", "exit 42"), 42},
			{guarded("", "sh", "-c", "kill -KILL $$"), 137},
			{guarded("", "./bare"), 9},
			{guarded("", "./"+protected), 126},
			{guarded("--deny-read bare", "./bare"), 126},
			{guarded("", "no-such-command"), 127},
			{guarded("", "sh", "-c", "touch x; true"), 0},
			{guarded("--fail-on failed", "sh", "-c", "touch x; true"), 0},
			{guarded("--fail-on blocked", "sh", "-c", "touch x; true"), 1},
			{guarded("--fail-on blocked", "sh", "-c", "touch x; exit 7"), 7},
		} {
			assert.Equal(t, c.want, w.run("roguard", c.args...).status, "%q", c.args)
		}
	})
}

func TestCommandInheritsWhatItWouldWithoutTheGuard(t *testing.T) {
	t.Parallel()
	const look = `bash -c 'cat; cat $0 <&3; umask; id -u; id -g; pwd; ulimit -Sn; trap -p HUP; env | grep -v ^_= | sort; ls /proc/self/fd' <(echo piped) 3</dev/stdin 8>../elsewhere`
	inEveryTier(t, func(t *testing.T, w *world) {
		const setup = "umask 027; ulimit -Sn 500; trap '' HUP; echo in | "
		const added = "ROGUARD_DIR=$PWD CLAUDE_CODE_DISABLE_AGENT_VIEW=1 CODEX_EXEC_SERVER_URL= "
		assert.Equal(t, w.sh(setup+added+look), w.sh(setup+"roguard run -- "+look))
		assert.Equal(t, w.dir+"\n", w.outside().ok("roguard", "run", "-C", w.dir, "pwd"))
	})
}

func TestEachSignalArrivesOnce(t *testing.T) {
	inEveryTier(t, func(t *testing.T, w *world) {
		// setsid stands for a command that leaves roguard's process group.
		for _, wrapper := range []string{"env", "setsid"} {
			run := w.start(w.command("roguard", guarded("", wrapper, "probe", "signals")...))
			run.stdout.await(t, "listening\n")
			var want strings.Builder
			want.WriteString("listening\n")
			for _, step := range []struct {
				target int
				signal unix.Signal
			}{{+1, unix.SIGHUP}, {-1, unix.SIGINT}, {-1, unix.SIGQUIT}, {+1, unix.SIGUSR1}, {+1, unix.SIGTERM}} {
				require.NoError(t, unix.Kill(step.target*run.Process.Pid, step.signal))
				want.WriteString("got " + step.signal.String() + "\n")
				run.stdout.await(t, step.signal.String())
			}
			done := run.wait()
			assert.Equal(t, want.String(), done.stdout, wrapper)
			assert.Zero(t, done.status)
			sealIn(t, done.stderr)
		}
	})
}

func TestNothingOutlivesTheRun(t *testing.T) {
	t.Parallel()
	inEveryTier(t, func(t *testing.T, w *world) {
		const linger = "exec 9>../lock; flock 9; setsid sleep 600 >/dev/null 2>&1 & echo started"
		assert.Equal(t, "started\n", w.guard("", linger).stdout)
		w.ok("flock", "--nonblock", "../lock", "true")

		run := w.start(w.command("roguard", guarded("--allow a", "bash", "-c", "touch a; "+linger+"; wait")...))
		run.stdout.await(t, "started")
		assert.NotZero(t, w.run("flock", "--nonblock", "../lock", "true").status)
		assert.True(t, w.report().Live)
		require.NoError(t, run.Process.Kill())
		run.wait()
		w.outside().ok("flock", "lock", "true")
		if w.isShared() {
			assert.Equal(t, 3, w.unmount().status)
		}

		f := w.report()
		assert.Equal(t, "incomplete", f.Verdict)
		assert.Equal(t, []change{{"a", "created", ""}}, f.Changes)
	})
}

// smallDisk returns a folder with room for the start of a log and little more.
func smallDisk(t *testing.T, w *world) string {
	t.Helper()
	root.require(t)
	disk := w.base + "/disk"
	w.ok("mkdir", disk)
	require.NoError(t, unix.Mount("small", disk, "tmpfs", 0, "size=16k"))
	t.Cleanup(func() { assert.NoError(t, unix.Unmount(disk, unix.MNT_DETACH)) })
	return disk
}

func TestFullLogDiskEndsTheRun(t *testing.T) {
	t.Parallel()
	inEveryTier(t, func(t *testing.T, w *world) {
		run := w.guard("--allow src --run-dir "+smallDisk(t, w)+"/run", "for i in {1..2000}; do : > src/$i || true; done; sleep 600")
		assert.Equal(t, 125, run.status)
		assert.Contains(t, run.stderr, "no space left on device")

		f := w.report("../disk/run")
		assert.Equal(t, "incomplete", f.Verdict)
		made := strings.Fields(w.sh("ls -d src/[0-9]*"))
		require.NotEmpty(t, made)
		for _, name := range made {
			assert.Contains(t, f.Changes, change{name, "created", ""})
		}
	})
}

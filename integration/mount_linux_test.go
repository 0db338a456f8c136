package integration

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

func (w *world) mountInForeground(args ...string) *process {
	w.tb.Helper()
	server := w.start(w.outside().command("roguard", append([]string{"mount", w.dir}, args...)...))
	server.stderr.await(w.tb, "Ctrl-C detaches")
	return server
}

func (w *world) mountAsDaemon(args ...string) {
	w.tb.Helper()
	w.outside().ok("roguard", append([]string{"mount", "--daemon", w.dir}, args...)...)
}

func (w *world) unmount() result {
	w.tb.Helper()
	return w.outside().run("roguard", "unmount", w.dir)
}

// occupy starts a shell inside the project, which runs script when released.
func (w *world) occupy(script string) (shell *process, release func() result) {
	w.tb.Helper()
	cmd := w.command("sh", "-c", "echo inside; read _; "+script)
	stdin, err := cmd.StdinPipe()
	require.NoError(w.tb, err)
	shell = w.start(cmd)
	shell.stdout.await(w.tb, "inside")
	return shell, func() result {
		require.NoError(w.tb, stdin.Close())
		return shell.wait()
	}
}

func TestMountShowsRefusalsAndDetachesWhenBusy(t *testing.T) {
	t.Parallel()
	detectRaces(t)
	for name, detach := range map[string]func(*world, *process){
		"Ctrl-C": func(w *world, server *process) { require.NoError(w.tb, server.Process.Signal(unix.SIGINT)) },
		"unmount": func(w *world, _ *process) {
			done := w.unmount()
			assert.Zero(w.tb, done.status, done.stderr)
			assert.Contains(w.tb, done.stderr, "changed: 1 file; 1 operation refused")
			w.ok("roguard", "verify", "--seal", sealIn(w.tb, done.stderr))
		},
	} {
		t.Run(name, func(t *testing.T) {
			asEveryone(t, func(t *testing.T, w *world) {
				server := w.mountInForeground("--allow", "src")
				w.sh("touch src/new")
				assert.NotZero(t, w.run("rm", protected).status)
				server.stderr.await(t, "deny       remove   "+protected)

				_, release := w.occupy("rm " + protected)
				detach(w, server)
				done := server.wait()
				assert.Zero(t, done.status)
				assert.Contains(t, done.stderr, "BLOCKED")
				w.ok("roguard", "verify", "--seal", sealIn(t, done.stderr))

				assert.Contains(t, release().stderr, "not connected", "who is left inside must not fall through")
				w.ok("rm", protected, "src/new")
			})
		})
	}
}

func TestDaemonReturnsOnceTheMountAnswers(t *testing.T) {
	t.Parallel()
	asEveryone(t, func(t *testing.T, w *world) {
		for range 5 {
			run := w.outside().run("sh", "-c", `roguard mount --daemon "$0" && touch "$0/x"`, w.dir)
			require.Contains(t, run.stderr, "Read-only file system")
			assert.Contains(t, w.ok("roguard", "verify"), "still going")
			assert.Contains(t, w.outside().run("roguard", "mount", "--daemon", w.dir).stderr, "already guarded")
			require.Zero(t, w.unmount().status)
		}
		assert.Equal(t, 2, w.unmount().status)
	})
}

func TestMountWarnsOfProcessesInside(t *testing.T) {
	t.Parallel()
	asEveryone(t, func(t *testing.T, w *world) {
		shell, release := w.occupy("rm " + protected)
		mounted := w.run("roguard", "mount", "--daemon", ".")
		warning := fmt.Sprintf("not guarded: pid %d (sh);", shell.Process.Pid)
		assert.Contains(t, mounted.stderr, warning)
		assert.Zero(t, release().status, "the warning is true")
		w.unmount()
		assert.Contains(t, w.report().Warnings[0], warning)
	})
}

func TestMountAtAnotherFolder(t *testing.T) {
	t.Parallel()
	asEveryone(t, func(t *testing.T, w *world) {
		source := newWorld(t, w.account)
		source.write("only-here", "")
		w.outside().ok("roguard", "mount", source.dir, "--at", w.dir, "--allow", "src", "--daemon")
		w.sh("ls only-here; touch src/new")
		assert.NotZero(t, w.run("rm", "only-here").status)
		assert.Zero(t, w.unmount().status)
		source.sh("ls src/new")
	})
}

func TestRootsMountServesOtherUsersAsThemselves(t *testing.T) {
	t.Parallel()
	w := newWorld(t, root)
	w.sh(`chmod 1777 src; mkdir -m 2777 src/group; chgrp 777 src/group; echo s > private; chmod 600 private; install -m 6777 /dev/null src/setid`)
	w.mountAsDaemon("--allow", ".")
	defer w.unmount()
	user := w.as(ordinary)
	user.sh("cd src; touch f group/f; mkdir d; ln -s f s; mkfifo p; echo x >> setid")
	id := ordinary.credential
	assert.Equal(t, strings.Repeat(fmt.Sprintf("%d:%d\n", id.Uid, id.Gid), 4)+fmt.Sprintf("%d:777\n", id.Uid), w.sh("cd src; stat -c %u:%g f d s p group/f"))
	assert.Equal(t, "777\n", w.sh("stat -c %a src/setid"))

	assert.Contains(t, user.run("cat", "private").stderr, "Permission denied")
	assert.Contains(t, user.run("touch", "config/x").stderr, "Permission denied")
	assert.Contains(t, w.as(stranger).run("rm", "-f", "src/f").stderr, "not permitted")
}

func TestUnmountClearsADeadMount(t *testing.T) {
	t.Parallel()
	asEveryone(t, func(t *testing.T, w *world) {
		server := w.mountInForeground("--allow", ".")
		require.NoError(t, server.Process.Kill())
		server.wait()
		assert.Contains(t, w.outside().run("touch", w.dir+"/x").stderr, "not connected")

		done := w.unmount()
		assert.Equal(t, 3, done.status)
		assert.Contains(t, done.stderr, "the seal is missing")
		w.sh("touch x")
	})
}

func TestMountStaysShutWhenItsLogIsFull(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	server := w.mountInForeground("--allow", "src", "--run-dir", smallDisk(t, w)+"/run")
	assert.NotZero(t, w.run("bash", "-c", "touch src/{1..2000}").status)
	server.stderr.await(t, "no space left on device")
	assert.Contains(t, w.outside().run("rm", w.dir+"/"+protected).stderr, "not connected")
	assert.Equal(t, 3, w.unmount().status)
	assert.Equal(t, 3, server.wait().status)
}

func TestFollowShowsEventsUntilTheRunEnds(t *testing.T) {
	t.Parallel()
	detectRaces(t)
	w := newWorld(t, ordinary)
	w.mountAsDaemon("--run-dir", "run")
	follower := w.start(w.outside().command("roguard", "log", "--follow", "run"))
	w.read(protected)
	follower.stdout.await(t, "read     "+protected)
	w.run("touch", "odd\n\x1b[2J\xff")
	follower.stdout.await(t, `create   odd\n\x1b[2J\xff`)
	w.unmount()
	assert.Zero(t, follower.wait().status)
	assert.Contains(t, w.ok("roguard", "log", "--json"), `"path":"odd\u000a\u001b[2J\udcff"`)
}

func TestMountDoesNotWaitForItself(t *testing.T) {
	t.Parallel()
	asEveryone(t, func(t *testing.T, w *world) {
		w.mountAsDaemon("--allow", ".")
		w.sh(`for i in {1..150}; do : > src/x; rm src/x; echo src/* >/dev/null; done &
			python3 -c 'import os
for _ in range(1000): open("y", "w").close(); os.remove("y")'; wait $!`)
		assert.Zero(t, w.unmount().status)
	})
}

func TestDaemonReadsRulesFromStandardInput(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	w.outside().ok("sh", "-c", `echo 'deny_read = "config"' | roguard mount --daemon --policy /dev/stdin "$0"`, w.dir)
	assert.Contains(t, w.run("cat", protected).stderr, "Permission denied")
	assert.Zero(t, w.unmount().status)
}

func TestUnmountDoesNotWaitForAStoppedServer(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	server := w.mountInForeground()
	require.NoError(t, server.Process.Signal(unix.SIGSTOP))
	unmount := w.start(w.outside().command("roguard", "unmount", w.dir))
	w.outside().ok("sh", "-c", `while grep -q "roguard.043$0" /proc/mounts; do sleep 0.1; done`, w.base)
	require.NoError(t, server.Process.Signal(unix.SIGCONT))
	sealIn(t, unmount.wait().stderr)
	assert.Zero(t, server.wait().status)
}

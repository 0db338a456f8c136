package integration

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hanwen/go-fuse/v2/posixtest"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// posixExceptions holds the cases of posixtest that are not run, and why.
var posixExceptions = map[string]string{
	"FcntlFlockLocksFile": "it expects a process's fcntl lock to conflict with its own, which POSIX rules out; it fails on the disk too",
	"XAttrLarge":          "it skips itself where the disk has no room for its attribute, as on ext4",
	"Tmpfile":             "O_TMPFILE is declined: a file without a name cannot be judged",
}

func TestPosixSuite(t *testing.T) {
	// The suite runs in this process, and only root's mount admits other users.
	mounter := ordinary
	if os.Geteuid() == 0 {
		mounter = root
	}
	w := newWorld(t, mounter)
	server := w.mountInForeground("--allow", ".", "--no-protect")
	names := slices.Sorted(maps.Keys(posixtest.All))
	require.Subset(t, names, slices.Collect(maps.Keys(posixExceptions)))
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			if reason := posixExceptions[name]; reason != "" {
				t.Skip(reason)
			}
			defer func() { assert.False(t, t.Skipped(), "the suite skips what it finds unsupported") }()
			dir := filepath.Join(w.dir, name)
			require.NoError(t, os.Mkdir(dir, 0o755))
			posixtest.All[name](t, dir)
		})
	}
	require.NoError(t, server.Process.Signal(unix.SIGINT))
	assert.Zero(t, server.wait().status)
}

func TestGitRehashesNothing(t *testing.T) {
	// The files are older than the index, or git would distrust its record of them.
	const commit = `touch -d 2001-01-01 src/auth/* config/*; git init -q; git add -A
		git -c user.name=n -c user.email=n@example.invalid commit -qm m`
	// Unlike status, diff-files lists each file that git would have to read.
	const check = "git diff-files --name-only; git status --short"
	opened := func(w *world) (paths []string) {
		for _, e := range w.log() {
			if strings.HasPrefix(e.Path, "src/") || strings.HasPrefix(e.Path, "config/") {
				paths = append(paths, e.Path)
			}
		}
		return slices.Compact(paths)
	}
	asEveryone(t, func(t *testing.T, w *world) {
		inside := func(script string) string {
			w.mountAsDaemon("--allow", ".", "--no-protect")
			defer w.unmount()
			return w.sh(script)
		}
		w.sh(commit)
		assert.Empty(t, inside(check))
		assert.Empty(t, opened(w))
		assert.Empty(t, w.sh(check))

		inside("echo more >> " + protected + ";" + commit)
		assert.Empty(t, w.sh(check), "an index written inside holds outside")

		w.sh("touch -d 2002-01-01 " + protected)
		assert.Equal(t, protected+"\n", inside(check))
		assert.Equal(t, []string{protected}, opened(w), "a rehash would show in the log")
	})
}

func TestAskingFirstDoesNotHideAWrite(t *testing.T) {
	asEveryone(t, func(t *testing.T, w *world) {
		w.write(".git/config", "")
		for rules, path := range map[string]string{"--allow src": protected, "--allow .": ".git/config"} {
			run := w.guard(rules, "if test -w "+path+"; then echo x >> "+path+"; fi")
			assert.Contains(t, run.stderr, "Read-only file system")
			denied := w.log("--denied")
			require.Len(t, denied, 1)
			assert.Equal(t, []string{"write", path}, []string{denied[0].Op, denied[0].Path})
		}
	})
}

func TestRemovedLinkIsNoWayRoundTheRules(t *testing.T) {
	asEveryone(t, func(t *testing.T, w *world) {
		w.sh("ln " + protected + " src/link")
		run := w.guard("--allow src", `python3 -c 'import os
held = os.open("src/link", os.O_PATH); os.remove("src/link"); print(os.fstat(held).st_nlink); open(f"/proc/self/fd/{held}", "w")'`)
		assert.Equal(t, "1\n", run.stdout)
		assert.Contains(t, run.stderr, "Read-only file system")
		assert.Equal(t, original, w.read(protected))
		assert.Len(t, w.log("--denied"), 1)
	})
}

func TestServerLetsGoOfRemovedFiles(t *testing.T) {
	w := newWorld(t, root)
	server := w.mountInForeground("--allow", ".")
	defer w.unmount()
	w.sh("mkdir d; touch d/{1..300}; mv d/1 d/2; ln d/3 d/1; rm -r d")
	fds := fmt.Sprintf("/proc/%d/fd/", server.Process.Pid)
	assert.Eventually(t, func() bool {
		held, err := os.ReadDir(fds)
		return err == nil && !slices.ContainsFunc(held, func(fd os.DirEntry) bool {
			target, _ := os.Readlink(fds + fd.Name()) // it may be closed by now
			return strings.HasPrefix(target, w.dir+"/d")
		})
	}, patience/6, 10*time.Millisecond)
}

func TestUmaskHoldsForAStagedFile(t *testing.T) {
	asEveryone(t, func(t *testing.T, w *world) {
		run := w.guard("--allow src/auth/login.py", "cd src/auth; umask 027; t=login.py.tmp.1.0123456789ab; echo > $t; stat -c %a $t")
		assert.Equal(t, "640\n", run.stdout, run.stderr)
	})
}

package integration

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// mountDisk puts a small filesystem, which is the account's own, at a path from the project.
func (w *world) mountDisk(name, size string) {
	w.tb.Helper()
	root.require(w.tb)
	w.ok("mkdir", "-p", name)
	at, options := filepath.Join(w.dir, name), "mode=755,size="+size
	if c := w.credential; c != nil {
		options += fmt.Sprintf(",uid=%d,gid=%d", c.Uid, c.Gid)
	}
	require.NoError(w.tb, unix.Mount("disk", at, "tmpfs", 0, options))
	w.tb.Cleanup(func() { _ = unix.Unmount(at, unix.MNT_DETACH) }) // It may have gone with a mount above it.
}

// onDisk returns a world whose project is on a small filesystem, with room beside it for a run's folder.
func (w *world) onDisk(size string) *world {
	w.tb.Helper()
	w.mountDisk("../disk", size)
	w.ok("mkdir", "../disk/project")
	return &world{w.tb, w.account, w.base, filepath.Join(w.base, "disk/project")}
}

// guardOK is guard for a script that must succeed.
func (w *world) guardOK(rules, script string) {
	w.tb.Helper()
	w.ok("roguard", guarded(rules, "bash", "-ec", script)...)
}

func TestWhateverIsDestroyedComesBack(t *testing.T) {
	t.Parallel()
	const large = "head -c 20M /dev/urandom > data.bin; "
	for name, c := range map[string]struct{ before, rules, during string }{
		"a large file":            {large, "--allow .", "rm data.bin"},
		"a large file in place":   {large, "--allow .", "printf x 1<> data.bin"},
		"a large file cut short":  {large, "--allow .", "truncate -s 1M data.bin"},
		"a large file's end":      {large, "--allow .", "echo more >> data.bin; mv data.bin moved; chmod 400 moved"},
		"after an append":         {large, "--allow .", "exec 3<> data.bin; cat <&3 > /dev/null; echo more >&3; probe mmap data.bin"},
		"once it has lost a name": {large, "--allow .", "exec 3<> data.bin; rm data.bin; echo over >&3"},
		"a backup":                {large, "--allow data.bin", "mv data.bin data.bin.bak"},
		"more than half a GiB":    {"for i in {1..40}; do echo $i > $i.jpg; truncate -s 15M $i.jpg; done", "--allow .", "rm *.jpg"},
		"notes in a build folder": {"touch Cargo.toml pyproject.toml; mkdir venv target; echo mine | tee {venv,target}/notes", "--allow .", "rm -r venv target"},
		"a secret":                {"echo TOKEN=made-up > .env", "--observe --deny-read .env", "echo > .env"},
		"a file without rights":   {"echo mine > f; chmod 200 f", "--allow .", "echo over > f"},
		"times and attributes": {
			"setfacl -m u:bin:r config/*; setfacl -dm u:bin:r src; setfattr -n user.tag -v red config/* src/auth; touch -d 2001-02-03 config/* src/auth",
			"--allow .", "rm -r src; setfattr -x user.tag config/*; setfacl -b config/*; touch config/*",
		},
	} {
		t.Run(name, func(t *testing.T) {
			asUser(t, func(t *testing.T, w *world) {
				w = w.quick()
				w.sh(c.before)
				describe := func() string {
					// The owner has to let themselves read such a file.
					defer w.sh("[ ! -e f ] || chmod 200 f")
					w.sh("[ ! -e f ] || { [ $(stat -c %a f) = 200 ] && chmod 600 f; }")
					return w.exactTree()
				}
				start := describe()
				w.guard(c.rules, c.during)
				require.NotEqual(t, start, describe())
				w.ok("roguard", "undo", "--yes")
				assert.Equal(t, start, describe())
				w.ok("roguard", "verify")
			})
		})
	}
}

func TestUndoGivesBackTheAccessTime(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	w.sh("touch -a -d @1000000000 " + protected)
	w.guardOK("--allow .", "echo > "+protected)
	w.ok("roguard", "undo", "--yes")
	assert.Equal(t, "1000000000\n", w.ok("stat", "-c", "%X", protected))
}

func TestRemovingReplacingAndAppendingCostNoCopy(t *testing.T) {
	t.Parallel()
	asEveryone(t, func(t *testing.T, w *world) {
		w = w.onDisk("32M")
		w.sh("for f in removed replaced appended; do head -c 9M /dev/urandom > $f; done")
		require.NotZero(t, w.run("cp", "removed", "../copy").status, "the disk has no room for a copy")
		w.ok("rm", "../copy")
		start := w.exactTree()
		w.guardOK("--allow . --run-dir ../run", "rm removed; echo new > new; mv new replaced; echo more >> appended")
		w.ok("roguard", "undo", "--yes")
		assert.Equal(t, start, w.exactTree())
		assert.Equal(t, "more\n", w.read("../run/undone/1/appended.appended"))
		w.ok("roguard", "verify")
		w.guardOK("--allow .", "echo again >> removed")
	})
}

func TestWhatCannotBeSavedIsRefused(t *testing.T) {
	t.Parallel()
	asEveryone(t, func(t *testing.T, w *world) {
		w.mountDisk("../small", "8M")
		w.sh("head -c 7800K /dev/urandom > data.bin")
		start := w.read("data.bin")
		// A write through a mapping can fail only when it is flushed.
		const mapping = `python3 -c 'import mmap; f = open("data.bin", "r+b"); m = mmap.mmap(f.fileno(), 0); m[0] ^= 1; m.flush()'`
		for i, script := range []string{"rm data.bin", ": > data.bin", "printf x 1<> data.bin", "echo x > src/f; mv src/f data.bin", mapping} {
			for j, rules := range []string{"--allow .", "--observe"} {
				r := w.guard(fmt.Sprintf("%s --run-dir ../small/%d-%d", rules, i, j), script)
				assert.NotZero(t, r.status, script)
				assert.Contains(t, r.stderr, "data.bin was refused, because its original cannot be saved first: the disk of the run's folder is too full; free some")
				require.True(t, start == w.read("data.bin"), script) //nolint:testifylint // The content is too long to show.
			}
		}
		w.guardOK("--allow . --run-dir ../small/last", "echo small > "+protected)
		w.guardOK("--allow .", "rm data.bin")
	})
}

func TestOnlyAPresetsBuildFolderGoesUnsaved(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	w.sh("mkdir node_modules target; echo built | tee {node_modules,target}/a; echo TOKEN=hunter2 > .env")
	w.guard("--observe --preset node --deny-read .env --run-dir ../run", "for f in .env node_modules/a target/a; do echo over > $f; done")
	assert.Equal(t, "700\n600\n", w.sh("cd ../run; stat -c %a content content/* | uniq"))
	const shown = "roguard diff; for f in text json html markdown sarif junit; do roguard report --fail-on never --format $f; done; cat ../run/audit.jsonl"
	assert.NotContains(t, w.sh(shown), "hunter2")

	r := w.run("roguard", "undo", "--yes")
	assert.Zero(t, r.status)
	assert.Equal(t, "restore .env\nrestore target/a\n", r.stdout)
	assert.Contains(t, r.stderr, "the presets' build folders, in node_modules, were not saved")
}

func TestAnEditFromOutsideThatTheRunDestroysIsKept(t *testing.T) {
	t.Parallel()
	detectRaces(t)
	w := newWorld(t, ordinary)
	s := w.session("--allow . --run-dir ../run", "")
	s.ask("echo agent > " + protected)
	w.sh("echo mine, from my editor > " + protected)
	s.ask("rm " + protected)
	s.end()
	assert.Equal(t, "mine, from my editor\n", w.sh("cat ../run/overwritten/*"))
	assert.Contains(t, strings.Join(w.report().Warnings, "\n"), protected+" was edited from outside")
}

func TestUndoWorksAcrossSubmounts(t *testing.T) {
	t.Parallel()
	root.require(t)
	w := newWorld(t, root)
	w.mountDisk("src/volume", "8M")
	w.sh("mkdir src/volume/deep; echo one | tee src/volume/{a,b,deep/c}")
	start := w.exactTree()
	w.guardOK("--allow .", "echo two | tee src/volume/{a,new} "+protected+"; mv src/volume/b src/volume/moved; mv src/volume/deep config")
	w.ok("roguard", "undo", "--yes")
	assert.Equal(t, start, w.exactTree())
}

func TestUndoWorksOnAFullDisk(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ runDir, fill, says string }{
		"with the run's folder on it":    {"../run", "cat /dev/zero > junk", "remove  junk; there is no room to keep"},
		"with the run's folder off it":   {"../../run", "cat /dev/zero > junk", "remove  junk\n"},
		"filled by appending":            {"../run", "cat /dev/zero >> log", "reset   log to its first 5 B; there is no room to keep"},
		"filled by overwriting":          {"../run", "cat /dev/zero > log", "restore log; there is no room to keep"},
		"filled with many smaller files": {"../run", "while head -c 100K /dev/zero > junk$i; do i=$((i+1)); done", "; there is no room to keep"},
	} {
		t.Run(name, func(t *testing.T) {
			asEveryone(t, func(t *testing.T, w *world) {
				w = w.onDisk("16M")
				w.sh("head -c 3M /dev/urandom > data.bin; echo text | tee notes > log")
				start := w.tree()
				w.guard("--allow . --run-dir "+c.runDir, "rm data.bin; echo over > notes; "+c.fill)
				w.run("sh", "-c", "cat /dev/zero > ../rest")
				require.NotZero(t, w.run("sh", "-c", "echo x > ../more").status, "the disk is full")
				assert.Contains(t, w.ok("roguard", "undo", "--yes", c.runDir), c.says)
				assert.Equal(t, start, w.tree())
			})
		})
	}
}

func TestUndoAfterBeingKilledInASaveLeavesNoStray(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary).quick()
	start, strays := w.tree(), 0
	for _, call := range []string{"renameat2", "linkat", "unlinkat"} {
		for when := 1; when <= 3; when++ {
			run := fmt.Sprintf("../%s-%d", call, when)
			w.run("strace", append([]string{"-fqqo", "/dev/null", "-e", fmt.Sprintf("inject=%s:signal=KILL:when=%d", call, when), "roguard"},
				guarded("--allow "+protected+" --run-dir "+run, "sed", "-i", "s/false/true/", protected)...)...)
			strays += strings.Count(w.sh("find . -name '.roguard-*' -o -type f -links +1"), "\n")
			w.ok("roguard", "undo", "--yes", run)
			require.Equal(t, start, w.tree(), run)
			require.Empty(t, w.sh("find . -type f -links +1"), run)
		}
	}
	assert.Positive(t, strays)
}

func TestRunsAreUndoneOneAfterAnother(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	w.sh("head -c 5M /dev/urandom | tee appended moved > replaced")
	start := w.exactTree()
	w.guardOK("--allow . --run-dir ../first", "echo more >> appended; mv moved there; head -c 6M /dev/zero > replaced; chmod 600 "+protected)
	w.guardOK("--allow . --run-dir ../second", "for f in appended there replaced "+protected+"; do echo over > $f; done")
	assert.Equal(t, 1, w.run("roguard", "undo", "--yes", "../first").status)
	w.ok("roguard", "undo", "--yes", "../second")
	w.ok("roguard", "undo", "--yes", "../first")
	assert.Equal(t, start, w.exactTree())
}

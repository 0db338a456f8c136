package integration

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// These tests are about further roots in the tiers whose mounts every process sees.

// withLibrary makes a second folder beside the project, and returns it.
func (w *world) withLibrary() string {
	w.tb.Helper()
	library := w.base + "/lib"
	w.sh("mkdir ../lib; echo old | tee ../lib/a ../lib/frozen")
	w.tb.Cleanup(func() { _ = unix.Unmount(library, unix.MNT_DETACH) }) // There is seldom a mount left.
	return library
}

// guards counts the world's mounts.
func (w *world) guards() (count int) {
	table, err := os.ReadFile("/proc/self/mountinfo")
	require.NoError(w.tb, err)
	for line := range strings.Lines(string(table)) {
		if strings.Contains(line, " "+w.base+"/") && strings.Contains(line, "fuse.roguard") {
			count++
		}
	}
	return count
}

func TestFurtherRootIsMountedForAllToSee(t *testing.T) {
	t.Parallel()
	const rules, work = "--allow ../lib --deny ../lib/frozen", "echo new > ../lib/a; ! rm ../lib/frozen"
	for _, a := range []account{root.with(inShared), ordinary.with(inShared)} {
		w := newFarWorld(t, a)
		library := w.withLibrary()
		checkAndUndo := func() {
			f := w.report()
			assert.Equal(t, []change{{library + "/a", "modified", ""}}, f.Changes)
			assert.Equal(t, []denial{{Path: library + "/frozen", Op: "remove"}}, f.Denials)
			assert.Zero(t, w.guards())
			w.ok("roguard", "undo", "--yes")
			assert.Equal(t, "old\nold\n", w.sh("cat ../lib/*"))
		}
		run := w.guard(rules, work)
		require.Zero(t, run.status, run.stderr)
		checkAndUndo()

		w.mountAsDaemon(strings.Fields(rules)...)
		w.sh(work)
		other := newWorld(t, a)
		refused(t, other.guard("--allow "+library, "echo started"), 125, library+" is already guarded")
		assert.Zero(t, other.guards())
		assert.Zero(t, w.outside().run("roguard", "unmount", library).status, "any of the roots names the run")
		checkAndUndo()
	}
}

func TestDeadMountsOfAllRootsAreCleared(t *testing.T) {
	t.Parallel()
	for _, a := range []account{root.with(inShared), ordinary.with(inShared)} {
		w := newFarWorld(t, a)
		library := w.withLibrary()
		for name, clearUp := range map[string]func(){
			"unmount the project": func() { w.unmount() },
			"unmount the library": func() { w.outside().run("roguard", "unmount", library) },
			"run again":           func() { w.outside().ok("roguard", "run", "-C", w.dir, "--allow", library, "--", "true") },
			"half by hand": func() {
				w.outside().ok("fusermount3", "-uz", w.dir)
				refused(t, w.guard("--allow ../lib", "echo started"), 125, "roguard unmount")
				w.outside().run("roguard", "unmount", library)
			},
		} {
			server := w.mountInForeground("--allow", library)
			require.NoError(t, server.Process.Kill())
			server.wait()
			require.Equal(t, 2, w.guards())
			assert.Contains(t, w.outside().run("touch", library+"/x").stderr, "not connected")
			clearUp()
			require.Zero(t, w.guards(), name)
		}
	}
}

func TestAMountThatFailsTakesTheOthersAlong(t *testing.T) {
	t.Parallel()
	w := newFarWorld(t, ordinary.with(inShared))
	library := w.withLibrary()
	w.sh("chmod 555 ../lib")
	defer w.sh("chmod 755 ../lib")
	refused(t, w.guard("--allow ../lib", "echo started"), 125, library)
	refused(t, w.outside().run("roguard", "mount", w.dir, "--allow", library), 2, library)
	assert.Zero(t, w.guards())
}

func TestTwoWorktreesAtOnceInTheSharedTier(t *testing.T) {
	t.Parallel()
	w := newFarWorld(t, ordinary.with(inShared))
	w.sh(commitAll + "git worktree add -q ../one; git worktree add -q ../two")
	const commit = "git commit -q --allow-empty -m more; git rev-list --count HEAD"
	first, second := w.session("-C ../one --preset git", ""), w.session("-C ../two --preset git", "")
	assert.Equal(t, "2\n", first.ask(commit))
	assert.Equal(t, "2\n", second.ask(commit))
	w.sh("git config mine.still writable")
	assert.Zero(t, first.end().status)
	assert.Equal(t, "3\n", second.ask(commit))
	assert.Zero(t, second.end().status)
	assert.Contains(t, w.sh("cd ../two; roguard report"), "/.git is writable, and not recorded")
}

func TestNoRuleIsDroppedInSilence(t *testing.T) {
	t.Parallel()
	w := newFarWorld(t, ordinary.with(inShared))
	w.sh("mkdir ~/.cache; touch ~/notes ~/.cache/kept")
	refused(t, w.guard("--allow ~/notes", "echo started"), 125, "give --allow-outside")
	assert.Zero(t, w.guard("--allow ~/notes --allow-outside ../home/notes", "echo more >> ~/notes").status)
	assert.Contains(t, w.ok("roguard", "report"), "what allow ~/notes covers in a writable path is not recorded")

	refused(t, w.guard("--deny ~/.cache/kept", "echo started"), 125, "the shared tier cannot enforce it")
	refused(t, w.outside().run("roguard", "mount", w.dir, "--deny-read", "~/notes"), 2, "the mount tier cannot enforce it")

	// A file's rules are meant for every tier.
	w.write("roguard.toml", `deny_read = ["~/notes", "~/.cache/kept"]`)
	run := w.guard("", "cat ~/notes")
	assert.Contains(t, run.stderr, "notes: Permission denied")
	assert.Contains(t, run.stderr, "warning: deny-read ~/.cache/kept does not hold")
	w.mountAsDaemon()
	w.unmount()
	report := w.ok("roguard", "report")
	assert.Contains(t, report, "deny-read ~/notes does not hold")
	assert.Contains(t, report, "no credential is hidden")
}

package changes

import (
	"maps"
	"slices"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/audit"
)

func TestHousekeepingAndHooksAreNoChangesOfTheRun(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	dir, home := t.TempDir(), t.TempDir()
	roots := []audit.Root{{Path: dir, Scanned: true}, {Path: home}, {Path: "/gone", Scanned: true}}
	log, err := audit.Create("", audit.Header{Dir: dir, Home: home, Roots: roots})
	require.NoError(t, err)
	inHome, _ := log.In(home)
	create := func(name string, kind audit.RuleKind) {
		if kind != audit.RuleState {
			require.NoError(t, inHome.Describe(audit.State{Path: name}))
		}
		e := audit.Event{Op: audit.OpCreate, Path: name, Change: true, Decision: audit.Allow, Rule: audit.Rule{Kind: kind}}
		require.NoError(t, inHome.Record(&e))
		require.NoError(t, log.Result(e.Seq, nil))
	}
	create(".client/state", audit.RuleState)
	create("hook.log", audit.RuleHook)
	create("both", audit.RuleAllow)
	create("both", audit.RuleHook)
	require.NoError(t, log.Scanned(audit.Scan{}))
	_, err = log.Seal(nil)
	require.NoError(t, err)

	all, err := Load(log.Folder())
	require.NoError(t, err)
	defer all.Close()
	run := all[1]
	assert.Empty(t, run.Uncovered)
	assert.Equal(t, []*Entry{run.At("both")}, run.Select(nil))
	assert.Equal(t, []*Entry{run.At("hook.log")}, run.Select([]string{"hook.log"}))
	assert.Equal(t, "~/both", run.Shown("both"))
}

func TestANameThatWasMadeAndRemovedHasNoEntry(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	dir := t.TempDir()
	log, err := audit.Create("", audit.Header{Dir: dir})
	require.NoError(t, err)
	record := func(op audit.Op, name string) (seq uint64) {
		if op == audit.OpCreate {
			require.NoError(t, log.Describe(audit.State{Path: name}))
		}
		e := audit.Event{Op: op, Path: name, Change: true, Decision: audit.Allow}
		require.NoError(t, log.Record(&e))
		return e.Seq
	}
	land := func(name string, ops ...audit.Op) {
		for _, op := range ops {
			require.NoError(t, log.Result(record(op, name), nil))
		}
	}
	for _, name := range []string{"tmp/a", "tmp/a", "tmp/b", "app.db-wal", ".git/refs/heads/packed"} {
		land(name, audit.OpCreate, audit.OpRemove)
	}
	land("busy", audit.OpCreate)
	require.NoError(t, log.Result(record(audit.OpRemove, "busy"), syscall.EBUSY))
	// The events from here on wait for this one's result, and the states do not.
	slow := record(audit.OpCreate, "slow")
	land("again", audit.OpCreate, audit.OpRemove, audit.OpCreate)
	require.NoError(t, log.Result(slow, nil))
	record(audit.OpRemove, "slow")
	require.NoError(t, log.Close())

	all, err := Load(log.Folder())
	require.NoError(t, err)
	defer all.Close()
	names := slices.Sorted(maps.Keys(all[0].byPath))
	assert.Equal(t, []string{".git/refs/heads/packed", "again", "app.db-wal", "busy", "slow"}, names)
	assert.Empty(t, all[0].Uncovered)
	assert.True(t, all[0].Concerns("tmp"), "it can still be named to diff and undo")
	assert.False(t, all[0].Concerns("tmp/c"))
}

func TestWhatWasNotSavedIsNamedByItsBuildFolder(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	log, err := audit.Create("", audit.Header{Dir: t.TempDir()})
	require.NoError(t, err)
	names := []string{"src/app.egg-info/PKG-INFO", "src/__pycache__/a.pyc", ".venv/__pycache__/b.pyc", "x/y"}
	for _, name := range names {
		e := audit.Event{Op: audit.OpCreate, Path: name, Change: true, Decision: audit.Allow}
		require.NoError(t, log.Record(&e))
		require.NoError(t, log.Result(e.Seq, nil))
	}
	require.NoError(t, log.Close())

	all, err := Load(log.Folder())
	require.NoError(t, err)
	defer all.Close()
	assert.Equal(t, []string{".venv", "src/__pycache__", "src/app.egg-info", "x"}, all[0].Uncovered)
}

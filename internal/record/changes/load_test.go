package changes

import (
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

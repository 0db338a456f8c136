package audit

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestStoredRunsHaveOneScannedRoot(t *testing.T) {
	for _, folder := range []string{"testdata/v1", "testdata/v2"} {
		run, err := Read(folder, nil)
		require.NoError(t, err)
		assert.Equal(t, []Root{{Path: run.Dir, Scanned: true}}, run.Roots, folder)
	}
}

func TestFurtherRootHasAbsoluteNames(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	roots := []Root{{Path: "/home/app", Scanned: true}, {Path: "/home"}, {Path: "/home/lib", Scanned: true}}
	w, err := Create("", Header{Dir: "/home/app", Roots: roots})
	require.NoError(t, err)
	var scan Scan
	for _, root := range roots {
		in, isRoot := w.In(root.Path)
		require.True(t, isRoot)
		require.NoError(t, in.Describe(State{Path: "a", Type: Regular}))
		e := Event{Op: OpRename, Path: "a", To: "b", Decision: Deny}
		require.NoError(t, in.Record(&e))
		assert.Equal(t, "a", e.Path)
		assert.NotZero(t, e.Seq)
		scan.Include(Scan{Unguarded: []Unguarded{{Path: "c", Kind: Created}}}, in)
	}
	require.NoError(t, w.Scanned(scan))
	_, err = w.Seal(nil)
	require.NoError(t, err)

	var names []string
	note := func(e Event) error {
		names = append(names, e.Path, e.To)
		return nil
	}
	run, err := Read(w.Folder(), note)
	require.NoError(t, err)
	assert.Nil(t, run.Damage)
	assert.Equal(t, roots, run.Roots)
	assert.Equal(t, []string{"a", "b", "/home/a", "/home/b", "/home/lib/a", "/home/lib/b"}, names)
}

func TestEveryPathOfAnEventAndAScanFollowsItsRoot(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	w, err := Create("", Header{Dir: "/app", Roots: []Root{{Path: "/app"}, {Path: "/lib"}}})
	require.NoError(t, err)
	_, isRoot := w.In("/etc")
	assert.False(t, isRoot)
	app, _ := w.In("/app")
	lib, _ := w.In("/lib")

	e := Event{Op: OpWrite, Path: "a", Aliases: []string{"b"}, Target: "c", Refused: ".", Decision: Deny}
	assert.Equal(t, Event{
		Op: OpWrite, Path: "/lib/a", Aliases: []string{"/lib/b"}, Target: "/lib/c", Refused: "/lib", Decision: Deny,
	}, lib.Named(e))
	require.NoError(t, lib.Record(&e))

	inLib := Scan{
		Unguarded: []Unguarded{{Path: "d", Protected: true}},
		Unscanned: []Unscanned{{Path: ".", Why: "unreadable"}},
		PutBack:   []string{"e"},
	}
	var scan Scan
	scan.Include(Scan{Unguarded: []Unguarded{{Path: "f"}}, PutBack: []string{"g"}}, app)
	scan.Include(inLib, lib)
	assert.Equal(t, []Unguarded{{Path: "/lib/d", Protected: true}, {Path: "f"}}, scan.Unguarded)
	require.NoError(t, w.Scanned(scan))
	require.NoError(t, w.Close())

	var read Event
	run, err := Read(w.Folder(), func(e Event) error {
		read = e
		return nil
	})
	require.NoError(t, err)
	read.Time = e.Time
	assert.Equal(t, lib.Named(e), read)
	assert.Equal(t, &scan, run.Scan)
}

func TestAbsoluteNameOutsideTheFurtherRootsIsDamage(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	for _, name := range []string{"/etc/passwd", "/lib/../etc/passwd", "/library/a", "/lib", "/app/a"} {
		w, err := Create("", Header{Dir: "/app", Roots: []Root{{Path: "/app"}, {Path: "/lib"}}})
		require.NoError(t, err)
		require.NoError(t, w.Record(&Event{Op: OpRemove, Path: name, Decision: Deny}))
		_, err = w.Seal(nil)
		require.NoError(t, err)
		run, err := Read(w.Folder(), nil)
		require.NoError(t, err)
		assert.NotNil(t, run.Damage, name)
	}
}

func TestRuleAndDetailComeBackAsTheyWereRecorded(t *testing.T) {
	events := []Event{
		{Op: OpSymlink, LinkTarget: "times", Rule: Rule{Kind: RulePreset, Pattern: "node"}},
		{Op: OpSetattr, Detail: DetailTimes, Rule: Rule{Kind: RuleDeny, Pattern: "a b"}},
		{Op: OpXattr, Xattr: "user.a", Reason: "device nodes are never made"},
		{Op: OpRename, To: "b", Interim: ".roguard-1"},
		{Op: OpRename, To: "b", Detail: DetailUnchanged, Reason: "staged"},
	}
	w := create(t, "", "/work")
	for i := range events {
		events[i].Path = "a"
		events[i].Decision = Deny
		require.NoError(t, w.Record(&events[i]))
	}
	_, err := Read(w.Folder(), func(e Event) error {
		want := events[0]
		events = events[1:]
		want.Time = e.Time
		assert.Equal(t, want, e)
		return nil
	})
	require.NoError(t, err)
	assert.Empty(t, events)
}

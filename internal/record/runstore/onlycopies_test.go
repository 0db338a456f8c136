package runstore

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/internal/record/recordtest"
	"github.com/roguard/roguard/internal/record/undo"
)

func onlyCopies(t *testing.T) []string {
	t.Helper()
	all, err := All()
	require.NoError(t, err)
	require.Len(t, all, 1)
	names, err := all[0].OnlyCopies()
	require.NoError(t, err)
	return names
}

func undoAll(t *testing.T, root *recordtest.Root) {
	t.Helper()
	run := root.Load()
	plan, err := undo.New(run, run.Entries, false)
	require.NoError(t, err)
	defer plan.Close()
	_, err = plan.Apply(func(int, int) {})
	require.NoError(t, err)
}

func TestOnlyCopiesLeavesOutWhatTheTreeOrGitHas(t *testing.T) {
	dir := recordtest.Tree(t, recordtest.Files{
		"tracked": "a", "untracked": "b", "moved": "c", "back": "d", "empty": "",
	})
	recordtest.Sh(t, dir, "git init -q --template=; git add tracked; echo mine > .git/description")
	run := recordtest.Start(t, dir)
	for _, name := range []string{"tracked", "untracked", "back", "empty", ".git/description"} {
		run.Remove(name)
	}
	run.Rename("moved", "elsewhere")
	run.Seal()
	recordtest.WriteLater(t, dir, "back", "d")
	assert.Equal(t, []string{"untracked", ".git/description"}, onlyCopies(t))
}

func TestOnlyCopiesCountsEveryRoot(t *testing.T) {
	app := recordtest.Tree(t, recordtest.Files{"a": "app's"})
	lib := recordtest.Tree(t, recordtest.Files{"a": "lib's", "tracked": "in git"})
	recordtest.Sh(t, lib, "git init -q --template=; git add tracked")
	run := recordtest.Start(t, app, lib)
	run.Write("a", "new in app")
	run.Roots[1].Write("a", "new in lib")
	run.Roots[1].Remove("tracked")
	run.Seal()
	assert.Equal(t, []string{"a", lib + "/a"}, onlyCopies(t))

	undoAll(t, run.Roots[1])
	assert.Equal(t, []string{"a", "undone/root-2/1/a"}, onlyCopies(t), "what undo kept is named once")

	recordtest.Sh(t, lib, "printf 'new in lib' | git hash-object -w --stdin")
	assert.Equal(t, []string{"a"}, onlyCopies(t), "any root's repository may have it")
}

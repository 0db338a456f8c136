package undo

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/internal/record/recordtest"
	"github.com/roguard/roguard/policy"
)

// twoRoots returns a run that has overwritten a file of the same name in each of its roots.
func twoRoots(t *testing.T) (run *recordtest.Run, app, lib *recordtest.Root) {
	t.Helper()
	run = recordtest.Start(t, recordtest.Tree(t, files{"a": "first app"}), recordtest.Tree(t, files{"a": "first lib"}))
	app, lib = run.Roots[0], run.Roots[1]
	app.Write("a", "new app")
	lib.Write("a", "new lib")
	run.Seal()
	return run, app, lib
}

func TestEachRootIsUndoneAloneAndKeepsItsOwnFiles(t *testing.T) {
	run, app, lib := twoRoots(t)
	undone := filepath.Join(run.Folder(), "undone")

	assert.Equal(t, undone+"/root-2/1", apply(t, plan(t, lib, careful)))
	assert.Equal(t, files{"a": "first lib"}, recordtest.Read(t, lib.Dir))
	assert.Equal(t, files{"a": "new app"}, recordtest.Read(t, app.Dir))

	assert.Equal(t, undone+"/1", apply(t, plan(t, app, careful)))
	assert.Equal(t, files{"a": "first app"}, recordtest.Read(t, app.Dir))
	assert.Equal(t, files{"1/a": "new app", "root-2/1/a": "new lib"}, recordtest.Read(t, undone))
}

// An undo that resumes takes a missing file for its own half-done work, so it must not resume another root's.
func TestUnfinishedUndoOfOneRootDoesNotConcernAnother(t *testing.T) {
	_, app, lib := twoRoots(t)
	require.True(t, interrupt(plan(t, lib, careful), 0))
	recordtest.Sh(t, app.Dir, "rm a")

	p := plan(t, app, careful)
	assert.Equal(t, []string{"refuse a: it has changed since the run (forcible)"}, lines(p))
	apply(t, p)
	assert.True(t, plan(t, lib, careful).Resumes)
}

func TestRootThatHoldsTheFirstIsUndoneWithoutIt(t *testing.T) {
	home := recordtest.Tree(t, files{"notes": "first notes", "app/a": "first a"})
	run := recordtest.Start(t, filepath.Join(home, "app"), home)
	run.Write("a", "new")
	run.Roots[1].Remove("notes")
	run.Seal()
	apply(t, plan(t, run.Roots[1], careful))
	assert.Equal(t, files{"notes": "first notes", "app/a": "new"}, recordtest.Read(t, home))
}

func TestRepositoryInAFurtherRootIsUndone(t *testing.T) {
	run := recordtest.Start(t, recordtest.Tree(t, nil), repository(t))
	lib := run.Roots[1]
	lib.Sh(commit)
	run.Seal()
	apply(t, plan(t, lib, careful))
	assert.Equal(t, "first\n", subject(t, lib.Dir, "HEAD"))
	assert.Equal(t, "second\n", subject(t, lib.Dir, "--glob=refs/roguard"))
}

func TestAfterACrashEachRootKeepsTheOthersOriginals(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	app, lib := recordtest.Tree(t, files{"a": "first app"}), recordtest.Tree(t, files{"a": "first lib"})
	// The rule names one root, and must not keep the other from being read.
	options := policy.Options{Roots: []policy.Root{{Path: lib}}, DenyRead: []string{lib + "/key"}}
	run := recordtest.StartWith(t, app, options)
	run.Write("a", "new app")
	run.Roots[1].Remove("a")
	run.Crash()
	// An original that still has another name looks like one that the crash kept from being logged.
	recordtest.Sh(t, run.Folder(), "ln content/* "+t.TempDir())

	for _, root := range run.Roots {
		apply(t, plan(t, root, careful))
	}
	assert.Equal(t, files{"a": "first app"}, recordtest.Read(t, app))
	assert.Equal(t, files{"a": "first lib"}, recordtest.Read(t, lib))
}

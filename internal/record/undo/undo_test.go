package undo

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/record/changes"
	"github.com/roguard/roguard/internal/record/recordtest"
)

type files = recordtest.Files

const (
	careful = false
	forced  = true
)

// plan plans the undoing of some paths of a root, or of all.
func plan(t *testing.T, root *recordtest.Root, force bool, names ...string) *Plan {
	t.Helper()
	run := root.Load()
	p, err := New(run, run.Select(names), force)
	require.NoError(t, err)
	t.Cleanup(p.Close)
	return p
}

// lines has one for each step.
func lines(p *Plan) (all []string) {
	for _, s := range p.Steps {
		line := fmt.Sprint(s.Action, " ", s.Path)
		if from := s.MovesBack(); from != "" {
			line += " from " + from
		}
		if s.Why != "" {
			line += ": " + s.Why
		}
		if s.Forcible {
			line += " (forcible)"
		}
		all = append(all, line)
	}
	return all
}

// apply returns the folder that has what was overwritten.
func apply(t *testing.T, p *Plan) string {
	t.Helper()
	outcome, err := p.Apply(func(int, int) {})
	require.NoError(t, err)
	require.Empty(t, outcome.Failures)
	return outcome.Kept
}

func TestEachSortOfChangeIsTakenBack(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*recordtest.Run)
		plan   []string
		kept   files
	}{
		"overwrite": {
			func(r *recordtest.Run) { r.Write("a", "new") },
			[]string{"restore a"}, files{"a": "new"},
		},
		"create": {
			func(r *recordtest.Run) { r.Write("c", "new") },
			[]string{"remove c"}, files{"c": "new"},
		},
		"remove": {func(r *recordtest.Run) { r.Remove("a") }, []string{"restore a"}, nil},
		"chmod":  {func(r *recordtest.Run) { r.Chmod("a", 0o600) }, []string{"reset a"}, nil},
		"rename": {
			func(r *recordtest.Run) { r.Rename("a", "c") },
			[]string{"restore a from c", "remove c"}, nil,
		},
		"symlink": {
			func(r *recordtest.Run) { r.Symlink("c", "/x") },
			[]string{"remove c"}, files{"c": "/x"},
		},
		"append": {
			func(r *recordtest.Run) { r.Append("b", "!") },
			[]string{"restore b"}, files{"b": "first b!"},
		},
		"write the same bytes": {func(r *recordtest.Run) { r.Write("a", "first a") }, []string{"reset a"}, nil},
		"create and remove":    {func(r *recordtest.Run) { r.Write("c", "new"); r.Remove("c") }, nil, nil},
		"remove a folder":      {func(r *recordtest.Run) { r.Remove("d") }, []string{"restore d", "restore d/f"}, nil},
		"rename over a file": {
			func(r *recordtest.Run) { r.Rename("a", "b") },
			[]string{"restore a from b", "restore b"}, nil,
		},
		"rename a folder": {
			func(r *recordtest.Run) { r.Rename("d", "e") },
			[]string{"restore d", "restore d/f from e/f", "remove e", "remove e/f"}, nil,
		},
		"swap two files": {
			func(r *recordtest.Run) { r.Rename("a", "c"); r.Rename("b", "a"); r.Rename("c", "b") },
			[]string{"restore a from b", "restore b from a"}, nil,
		},
		"replace a file with a folder": {
			func(r *recordtest.Run) { r.Remove("a"); r.Mkdir("a"); r.Write("a/x", "new") },
			[]string{"restore a", "remove a/x"}, files{"a/x": "new"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			dir := recordtest.Tree(t, files{"a": "first a", "b": "first b", "d/f": "first f"})
			start := recordtest.Snapshot(t, dir)
			run := recordtest.Start(t, dir)
			c.change(run)
			run.Seal()

			end := recordtest.Snapshot(t, dir)
			p := plan(t, run.Root, careful)
			assert.Equal(t, c.plan, lines(p))
			assert.Equal(t, end, recordtest.Snapshot(t, dir), "planning changes nothing")

			kept := apply(t, p)
			assert.Equal(t, start, recordtest.Snapshot(t, dir))
			if c.kept == nil {
				assert.Empty(t, kept)
			} else {
				assert.Equal(t, filepath.Join(run.Folder(), "undone/1"), kept)
				assert.Equal(t, c.kept, recordtest.Read(t, kept))
			}
			assert.Empty(t, lines(plan(t, run.Root, careful)), "a second undo has nothing to do")
		})
	}
}

func TestLaterEditIsRefusedUntilForcedAndThenKept(t *testing.T) {
	dir := recordtest.Tree(t, files{"a": "first a", "b": "first b"})
	run := recordtest.Start(t, dir)
	run.Write("a", "run's a")
	run.Write("b", "run's b")
	run.Seal()
	recordtest.WriteLater(t, dir, "a", "later a")

	p := plan(t, run.Root, careful)
	assert.Equal(t, []string{"refuse a: it has changed since the run (forcible)", "restore b"}, lines(p))
	apply(t, p)
	assert.Equal(t, files{"a": "later a", "b": "first b"}, recordtest.Read(t, dir))

	apply(t, plan(t, run.Root, forced))
	assert.Equal(t, files{"a": "first a", "b": "first b"}, recordtest.Read(t, dir))
	assert.Equal(t, files{"1/b": "run's b", "2/a": "later a"}, recordtest.Read(t, run.Folder()+"/undone"))
}

func TestChangeFromOutsideDuringTheRunNeedsForce(t *testing.T) {
	run := recordtest.Start(t, recordtest.Tree(t, files{"a": "first"}))
	run.Write("a", "new")
	run.Scan.Unguarded = []audit.Unguarded{{Path: "a", Kind: audit.Modified}}
	run.Seal()
	want := []string{"refuse a: it was also changed from outside during the run (forcible)"}
	assert.Equal(t, want, lines(plan(t, run.Root, careful)))
	assert.Equal(t, []string{"restore a"}, lines(plan(t, run.Root, forced)))
}

func TestFileThatSomeoneHasPutBackIsLeftAlone(t *testing.T) {
	run := recordtest.Start(t, recordtest.Tree(t, files{"a": "first"}))
	run.Write("a", "new")
	run.Seal()
	recordtest.WriteLater(t, run.Dir, "a", "first")
	assert.Empty(t, lines(plan(t, run.Root, careful)))
}

func TestFolderThatHoldsALaterFileStays(t *testing.T) {
	run := recordtest.Start(t, recordtest.Tree(t, nil))
	run.Mkdir("d")
	run.Write("d/made", "run's")
	run.Seal()
	recordtest.WriteLater(t, run.Dir, "d/mine", "later")

	p := plan(t, run.Root, forced)
	assert.Equal(t, []string{"leave d: it still holds mine", "remove d/made"}, lines(p))
	apply(t, p)
	assert.Equal(t, files{"d/mine": "later"}, recordtest.Read(t, run.Dir))
}

func TestMovedFileThatHasChangedSinceIsNotLostEvenWithForce(t *testing.T) {
	run := recordtest.Start(t, recordtest.Tree(t, files{"a": "first"}))
	run.Rename("a", "b")
	run.Seal()
	recordtest.WriteLater(t, run.Dir, "b", "edited later")

	p := plan(t, run.Root, forced)
	assert.Equal(t, []string{
		"refuse a: it was moved to b, which cannot be moved back",
		"refuse b: it came from a, which cannot be restored",
	}, lines(p))
	apply(t, p)
	assert.Equal(t, files{"b": "edited later"}, recordtest.Read(t, run.Dir))
}

// Only a clean end gives an appended file a copy, for diff to show.
func TestWhatWasAppendedIsCutOffAndKeptAfterACrash(t *testing.T) {
	run := recordtest.Start(t, recordtest.Tree(t, files{"log": "first", "d/log": "first"}))
	start := recordtest.Snapshot(t, run.Dir)
	run.Append("log", "more")
	run.Rename("d/log", "moved")
	run.Append("moved", "yet more")
	run.Remove("d")
	run.Write("d", "a file now")
	run.Crash()

	p := plan(t, run.Root, careful)
	assert.Equal(t, []string{"restore d", "restore d/log from moved", "reset log", "remove moved"}, lines(p))
	kept := recordtest.Read(t, apply(t, p))
	assert.Equal(t, files{"d": "a file now", "log.appended": "more", "moved.appended": "yet more"}, kept)
	assert.Equal(t, start, recordtest.Snapshot(t, run.Dir))
}

func TestLogThatWasAppendedToAndRotatedComesBack(t *testing.T) {
	// A file of more than 4 MiB gets no copy at the end of the run.
	run := recordtest.Start(t, recordtest.Tree(t, files{"log": strings.Repeat("x", 5<<20), "log.1": "older"}))
	start := recordtest.Snapshot(t, run.Dir)
	run.Append("log", "more")
	run.Rename("log", "log.1")
	run.Seal()
	kept := apply(t, plan(t, run.Root, careful))
	assert.True(t, maps.Equal(start, recordtest.Snapshot(t, run.Dir)))
	assert.Equal(t, files{"log.1.appended": "more"}, recordtest.Read(t, kept))
}

func TestChosenPathBringsItsRenameAndItsFolderAlong(t *testing.T) {
	run := recordtest.Start(t, recordtest.Tree(t, files{"d/a": "first a", "d/b": "first b"}))
	run.Rename("d/a", "moved")
	run.Remove("d")
	run.Seal()

	p := plan(t, run.Root, careful, "moved")
	assert.Equal(t, []string{"restore d", "restore d/a from moved", "remove moved"}, lines(p))
	apply(t, p)
	assert.Equal(t, files{"d/a": "first a"}, recordtest.Read(t, run.Dir))
}

func TestHardLinksAreJoinedAgain(t *testing.T) {
	dir := recordtest.Tree(t, files{"a": "first a", "b": "first b"})
	recordtest.Sh(t, dir, "ln a a2; ln b b2")
	start := recordtest.Snapshot(t, dir)
	run := recordtest.Start(t, dir)
	run.Remove("a")
	run.Write("b", "new")
	run.Seal()
	apply(t, plan(t, run.Root, careful))
	assert.Equal(t, start, recordtest.Snapshot(t, dir))
}

func TestSymbolicLinkInAFoldersPlaceIsNotFollowed(t *testing.T) {
	elsewhere := recordtest.Tree(t, files{"a": "not the run's"})
	run := recordtest.Start(t, recordtest.Tree(t, files{"d/a": "first"}))
	run.Remove("d/a")
	run.Seal()
	recordtest.Sh(t, run.Dir, fmt.Sprintf("rmdir d; ln -s '%s' d", elsewhere))

	p := plan(t, run.Root, forced)
	assert.Equal(t, []string{"refuse d/a: d is no longer a folder"}, lines(p))
	apply(t, p)
	assert.Equal(t, files{"a": "not the run's"}, recordtest.Read(t, elsewhere))
}

func TestDamagedOriginalStopsThePlan(t *testing.T) {
	run := recordtest.Start(t, recordtest.Tree(t, files{"a": "first"}))
	run.Write("a", "new")
	run.Seal()
	loaded := run.Load()
	recordtest.WriteLater(t, run.Folder(), changes.StoredName(loaded.At("a").Before), "wrong")

	_, err := New(loaded, loaded.Entries, careful)
	var damage *changes.DamageError
	assert.ErrorAs(t, err, &damage)
}

func TestChangeBetweenPlanAndApplyStopsEverything(t *testing.T) {
	run := recordtest.Start(t, recordtest.Tree(t, files{"a": "first a", "b": "first b"}))
	run.Write("a", "new")
	run.Write("b", "new")
	run.Seal()
	p := plan(t, run.Root, careful)
	recordtest.WriteLater(t, run.Dir, "b", "later")

	_, err := p.Apply(func(int, int) {})
	require.ErrorIs(t, err, errChanged)
	assert.Equal(t, files{"a": "new", "b": "later"}, recordtest.Read(t, run.Dir))
}

func TestOneUndoAtATimeWorksInARoot(t *testing.T) {
	run := recordtest.Start(t, recordtest.Tree(t, files{"a": "first"}))
	run.Write("a", "new")
	run.Seal()
	first, second := plan(t, run.Root, careful), plan(t, run.Root, careful)
	var secondErr error
	_, err := first.Apply(func(int, int) { _, secondErr = second.Apply(func(int, int) {}) })
	require.NoError(t, err)
	assert.ErrorIs(t, secondErr, errBusy)
}

// interrupt stops applying p at the given report of progress, as a kill would. It reports whether there was one.
func interrupt(p *Plan, at int) (wasInterrupted bool) {
	defer func() {
		if cause := recover(); cause == os.Kill {
			wasInterrupted = true
		} else if cause != nil {
			panic(cause)
		}
	}()
	_, _ = p.Apply(func(int, int) {
		if at == 0 {
			panic(os.Kill)
		}
		at--
	})
	return false
}

func TestUndoThatIsKilledAtAnyStepIsFinishedByTheNext(t *testing.T) {
	for at := 0; ; at++ {
		dir := recordtest.Tree(t, files{"a": "first a", "b": "first b", "d/f": "first f", "log": "first"})
		start := recordtest.Snapshot(t, dir)
		run := recordtest.Start(t, dir)
		run.Rename("a", "c")
		run.Rename("b", "a")
		run.Rename("c", "b")
		run.Rename("d/f", "moved")
		run.Remove("d")
		run.Write("d", "a file now")
		run.Append("log", "more")
		run.Seal()
		if !interrupt(plan(t, run.Root, careful), at) {
			require.Greater(t, at, 6)
			return
		}
		p := plan(t, run.Root, careful)
		require.True(t, p.Resumes)
		apply(t, p)
		require.Equal(t, start, recordtest.Snapshot(t, dir), "killed at step %d", at)
		require.False(t, plan(t, run.Root, careful).Resumes)
	}
}

func logChanges(t *testing.T, run *recordtest.Run) {
	t.Helper()
	_, err := audit.Read(run.Folder(), func(e audit.Event) error {
		t.Log(e.Op, e.Path, e.To)
		return nil
	})
	require.NoError(t, err)
}

func TestRandomRunsAreUndoneExactly(t *testing.T) {
	for seed := range uint64(90) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			var dirs []string
			var starts []map[string]recordtest.Entry
			for root := range 2 {
				dir := recordtest.Tree(t, files{
					"a": fmt.Sprintln(root), "b": "", "c/a": "one\n", "c/b/a": "two\n", "d/e": "three\n",
				})
				require.NoError(t, os.Link(dir+"/c/a", dir+"/d/a"))
				require.NoError(t, os.Symlink("a", dir+"/e"))
				dirs = append(dirs, dir)
				starts = append(starts, recordtest.Snapshot(t, dir))
			}
			run := recordtest.Start(t, dirs[0], dirs[1])
			for range 4 {
				run.Roots[random.IntN(2)].ChangeAtRandom(random, 1+random.IntN(6))
			}
			t.Cleanup(func() { logChanges(t, run) })
			crashes := seed%2 == 0
			if crashes {
				run.Crash()
			} else {
				run.Seal()
			}
			for _, i := range random.Perm(2) {
				p := plan(t, run.Roots[i], careful)
				apply(t, p)
				require.Equal(t, starts[i], recordtest.Snapshot(t, dirs[i]), "%q", lines(p))

				// With no record of the run's end, a file with hard links that was restored looks replaced.
				again := plan(t, run.Roots[i], careful)
				require.True(t, crashes || len(again.Steps) == 0, "%q", lines(again))
				apply(t, again)
				require.Equal(t, starts[i], recordtest.Snapshot(t, dirs[i]), "%q", lines(again))
			}
		})
	}
}

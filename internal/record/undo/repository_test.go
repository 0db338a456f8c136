package undo

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/internal/record/recordtest"
)

const commit = "echo second > a; git commit -qam second"

// repository returns a folder with one commit on the branch main.
func repository(t *testing.T) string {
	t.Helper()
	dir := recordtest.Tree(t, files{"a": "first\n"})
	recordtest.Sh(t, dir, "git init -q -b main --template=; git add a; git commit -qm first")
	return dir
}

func recorded(t *testing.T, dir, script string) *recordtest.Run {
	t.Helper()
	run := recordtest.Start(t, dir)
	run.Sh(script)
	run.Seal()
	return run
}

func subject(t *testing.T, dir, revision string) string {
	t.Helper()
	return recordtest.Sh(t, dir, "git log -1 --format=%s "+revision)
}

func assertClean(t *testing.T, dir string) {
	t.Helper()
	assert.Empty(t, recordtest.Sh(t, dir, "git fsck --no-dangling --no-progress; git status --porcelain"))
}

func TestCommitIsTakenBackAndStaysReachable(t *testing.T) {
	for name, since := range map[string]string{"at once": ":", "after status": "git status", "after gc": "git gc -q"} {
		t.Run(name, func(t *testing.T) {
			run := recorded(t, repository(t), commit)
			recordtest.Sh(t, run.Dir, since)

			p := plan(t, run.Root, careful)
			require.Len(t, p.Repositories, 1)
			moves, kept := p.Repositories[0].Moves, p.Repositories[0].Kept
			require.Len(t, moves, 1)
			assert.Equal(t, "refs/heads/main", moves[0].Name)
			assert.Equal(t, []Ref{{Name: "refs/roguard/" + run.Load().ID + "/heads/main", Value: moves[0].From}}, kept)

			apply(t, p)
			assert.Equal(t, "first\n", subject(t, run.Dir, "main"))
			assert.Equal(t, "second\n", subject(t, run.Dir, kept[0].Name))
			assertClean(t, run.Dir)
		})
	}
}

func TestBranchThatHasMovedSinceNeedsForce(t *testing.T) {
	run := recorded(t, repository(t), commit)
	recordtest.Sh(t, run.Dir, "git commit -q --allow-empty -m later")

	p := plan(t, run.Root, careful)
	assert.Contains(t, lines(p), "refuse .git/refs/heads/main: it has moved since the run (forcible)")
	assert.Contains(t, lines(p), "refuse .git/index: it goes together with .git/refs/heads/main (forcible)")
	assert.Empty(t, p.Repositories[0].Moves)
	apply(t, p)
	assert.Equal(t, "later\n", subject(t, run.Dir, "main"))

	apply(t, plan(t, run.Root, forced))
	assert.Equal(t, "first\n", subject(t, run.Dir, "main"))
	assert.Equal(t, "later\n", subject(t, run.Dir, "--glob=refs/roguard"))
	assertClean(t, run.Dir)
}

func TestNewBranchGoesThoughGitHasPackedItSince(t *testing.T) {
	run := recorded(t, repository(t), "git branch runs")
	recordtest.Sh(t, run.Dir, "git branch mine; git pack-refs --all")
	apply(t, plan(t, run.Root, careful))
	assert.Equal(t, "* main\n  mine\n", recordtest.Sh(t, run.Dir, "git branch"))
}

func TestNewBranchThatHasBeenCheckedOutStays(t *testing.T) {
	run := recorded(t, repository(t), "git branch runs")
	recordtest.Sh(t, run.Dir, "git checkout -q runs")
	want := []string{"refuse .git/refs/heads/runs: it has been checked out since the run"}
	assert.Equal(t, want, lines(plan(t, run.Root, careful)))
}

func TestDeletedBranchComesBackUnlessItsCommitWasPruned(t *testing.T) {
	deleted := func() *recordtest.Run {
		dir := repository(t)
		recordtest.Sh(t, dir, "git checkout -qb topic; "+commit+"; git checkout -q main")
		return recorded(t, dir, "git branch -qD topic")
	}
	run := deleted()
	apply(t, plan(t, run.Root, careful))
	assert.Equal(t, "second\n", subject(t, run.Dir, "topic"))

	run = deleted()
	recordtest.Sh(t, run.Dir, "git reflog expire --expire=now --all; git gc -q --prune=now")
	p := plan(t, run.Root, careful)
	assert.Regexp(t, `refuse .git/refs/heads/topic: it needs the object \w+, which has been pruned`, lines(p))
	apply(t, p)
	assertClean(t, run.Dir)
}

func TestDroppedStashComesBack(t *testing.T) {
	dir := repository(t)
	recordtest.Sh(t, dir, "echo stashed > a; git stash -q")
	run := recorded(t, dir, "git stash clear; git gc -q --prune=now")
	apply(t, plan(t, run.Root, careful))
	assertClean(t, dir)
	assert.Equal(t, "stashed\n", recordtest.Sh(t, dir, "git stash pop -q; cat a"))
}

func TestRemovedRepositoryComesBackExactly(t *testing.T) {
	dir := repository(t)
	start := recordtest.Snapshot(t, dir)
	run := recorded(t, dir, "rm -rf .git")
	apply(t, plan(t, run.Root, careful))
	assert.Equal(t, start, recordtest.Snapshot(t, dir))
}

func TestNewRepositoryGoesWholeOrNotAtAll(t *testing.T) {
	const initialise = "git init -q -b main --template= new; cd new; echo a > a; git add a; git commit -qm first"
	run := recorded(t, recordtest.Tree(t, nil), initialise)
	recordtest.WriteLater(t, run.Dir, "new/a", "later")
	end := recordtest.Snapshot(t, run.Dir)

	p := plan(t, run.Root, careful)
	assert.True(t, p.Repositories[0].IsNew)
	apply(t, p)
	assert.Equal(t, end, recordtest.Snapshot(t, run.Dir))

	kept := apply(t, plan(t, run.Root, forced))
	assert.NoDirExists(t, run.Dir+"/new")
	assert.Equal(t, "first\n", subject(t, kept+"/new", "main"))
}

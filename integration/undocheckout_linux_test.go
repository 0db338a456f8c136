package integration

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// twoBranches has main checked out. Its notes conflict with those of feature, which has one more file.
const twoBranches = `git config --global user.name Dev; git config --global user.email dev@example.com
	git config --global maintenance.auto false; git config --global core.editor true
	commit() { echo "$1" >> "${2:-notes}"; git add -A; git commit -qm "$1"; }
	git init -qb main; commit first; git switch -qc feature; commit feature; commit more extra; git switch -q main; commit second
`

func TestUndoLeavesACheckoutThatHasMovedOnWhole(t *testing.T) {
	t.Parallel()
	const (
		mine    = "echo mine > mine; git add mine; git commit -qm mine"
		work    = "echo work > work; git add work; git commit -qm work"
		resolve = "echo both > notes; git add notes"
	)
	for name, c := range map[string]struct{ before, during, since string }{
		"a finished rebase":       {"git switch -q feature; git rebase main || true", resolve + "; git rebase --continue", mine},
		"an aborted merge":        {"git merge feature || true", "git merge --abort", mine},
		"a merge that was let go": {"git merge -s ours --no-commit feature", "git merge --quit", "GIT_COMMITTER_DATE='2099-01-01 00:00' git commit -qm mine --allow-empty"},
		"a merge being resolved":  {"", "git merge feature || true", resolve},
		"a commit after a switch": {"", "git switch -q feature", mine},
		"staging after a commit":  {"", work, "echo mine > mine; git add mine"},
		"the run's branch merged": {"", "git switch -qc agent; " + work, "git switch -q main; git merge -q agent"},
		"a branch off the run's":  {"", work, "git switch -qc next"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, ordinary).quick()
			w.sh(twoBranches + c.before)
			w.guardOK("--allow .", c.during)
			w.sh(c.since)
			const checkout = `git rev-parse HEAD; cat .git/HEAD; git ls-files --stage; git reflog; ls .git | grep -E 'MERGE_[HM]|rebase' || true`
			start := w.sh(checkout)
			r := w.run("roguard", "undo", "--yes")
			assert.Equal(t, 1, r.status, r.stdout)
			assert.Equal(t, start, w.sh(checkout), r.stdout)
		})
	}
}

func TestUndoTakesBackACheckoutAfterALookElsewhere(t *testing.T) {
	t.Parallel()
	for _, during := range []string{"git commit -qam work", "git add -A", "git switch -qc agent; git commit -qam work"} {
		w := newWorld(t, ordinary).quick()
		w.sh(twoBranches)
		const checkout = "git rev-parse HEAD; cat .git/HEAD; git ls-files --stage; git status --short"
		start := w.sh(checkout)
		w.guardOK("--allow .", "echo work >> "+protected+"; "+during)
		w.sh("git switch -q feature; git switch -q -")
		w.ok("roguard", "undo", "--yes")
		assert.Equal(t, start, w.sh(checkout), during)
	}
}

func TestUndoLeavesANewWorkingTreeThatIsInUseWhole(t *testing.T) {
	t.Parallel()
	for _, made := range []string{"git worktree add -qb agent tree", "git clone -q . tree"} {
		for _, since := range []string{"echo mine >> notes", "echo mine > mine", "git commit -qm mine --allow-empty"} {
			t.Run(made+", "+since, func(t *testing.T) {
				t.Parallel()
				w := newWorld(t, ordinary).quick()
				w.sh(twoBranches)
				w.guardOK("--allow .", made)
				const state = "cd tree; git rev-parse --git-dir HEAD; git status --short --branch; git reflog"
				start := w.sh("(cd tree; " + since + "); " + state)
				r := w.run("roguard", "undo", "--yes")
				assert.Equal(t, 1, r.status, r.stdout)
				assert.Equal(t, start, w.sh(state), r.stdout)
				assert.NotContains(t, r.stdout, "login.py", "its folder's line speaks for it")
			})
		}
	}
}

func TestUndoAfterAShallowFetchLeavesASoundRepository(t *testing.T) {
	t.Parallel()
	const fetch = "git fetch -q --depth 1 file://$HOME/../remote "
	for name, c := range map[string]struct{ clone, during, since, subjects string }{
		"into a shallow clone": {"--depth 1", fetch + "feature:feature", "git branch mine feature", "more\nsecond\n"},
		"into a full clone":    {"--single-branch", fetch + "feature:feature", "", "first\nmore\nsecond\n"},
		"and a commit on it":   {"--depth 1", fetch + "feature:feature; git switch -q feature; git commit -qm work --allow-empty", "", "more\nsecond\nwork\n"},
		"that cut the history": {"--single-branch", fetch + "main", "", "first\nsecond\n"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, ordinary).quick()
			w.sh(twoBranches + "mv .git ../remote; rm -r ./*; git clone -q " + c.clone + " file://$HOME/../remote .")
			w.guardOK("--allow .", c.during)
			w.sh(c.since)
			w.ok("roguard", "undo", "--yes")
			assert.Equal(t, c.subjects, w.sh("git fsck --no-dangling; git gc -q; git log --all --format=%s | sort"))
			assert.Contains(t, w.run("roguard", "undo", "--yes").stderr, "nothing to undo")
		})
	}
}

func TestUndoGetsIntoAFolderThatTheRunClosed(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	start := w.tree()
	w.guardOK("--allow .", "sed -i s/4/8/ src/auth/login.py; chmod 644 src")
	first := w.run("roguard", "undo", "--yes")
	assert.Contains(t, first.stdout, "run undo again")
	assert.NotContains(t, first.stdout, "git's own data")
	w.ok("roguard", "undo", "--yes", "--force")
	assert.Equal(t, start, w.tree())
}

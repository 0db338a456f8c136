package integration

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// richRepository has packs and loose objects, packed and loose refs, stashes, staged work, and a repository inside it.
const richRepository = `git config --global user.name Dev; git config --global user.email dev@example.com
	git config --global gc.auto 0; git config --global maintenance.auto false; git config --global protocol.file.allow always
	commit() { echo "$1" >> "${2:-src/notes}"; git add -A; git commit -qm "$1"; }
	git init -qb main; echo vendor > .gitignore; commit first; commit second; git tag -am release v1
	git switch -qc packed; commit packed; git switch -q main; git gc -q
	git switch -qc unpushed; commit unpushed; git switch -q main; commit third
	for i in 1 2; do echo stashed $i >> src/notes; git stash -q; done
	git init -qb main vendor/lib; (cd vendor/lib; commit library lib.c)
	echo staged > src/staged; git add src/staged; echo unstaged >> src/staged
`

// repositoryState has all that git can tell of the repositories, and fails unless they are sound.
func (w *world) repositoryState() string {
	w.tb.Helper()
	return w.sh(`for folder in $(find . -name .git | sort); do (cd $folder/..; echo $folder
		git fsck --full --strict --no-dangling 2>&1; git ls-files --stage; git stash list; cat $(git rev-parse --git-path HEAD)
		git for-each-ref | grep -v refs/roguard/; git reflog --all | sort; git log --format=%H --branches --tags --raw
	) || exit; done`)
}

// withoutObjects leaves out what undo may differ in: it keeps new objects and adds refs, and git rewrites its index unasked.
func withoutObjects(tree string) string {
	return regexp.MustCompile(`(?m)^'\S*\.git(/modules/\w+)?(|/objects\S*|/refs|/refs/roguard\S*|/index)' .*\n`).ReplaceAllString(tree, "")
}

func (w *world) checkUndoOfRepository(rules, script string) (plan string) {
	w.tb.Helper()
	state := w.repositoryState()
	tree := withoutObjects(w.exactTree())
	r := w.run("roguard", guarded(rules, "bash", "-c", script)...)
	undone := w.run("roguard", "undo", "--yes")
	plan = undone.stdout
	require.Zero(w.tb, undone.status, "%s\n%s%s", script, plan, undone.stderr)
	require.Equal(w.tb, tree, withoutObjects(w.exactTree()), "%s\n%s\n%s", script, r.stderr, plan)
	require.Equal(w.tb, state, w.repositoryState(), "%s\n%s", script, plan)
	assert.Contains(w.tb, w.run("roguard", "undo", "--yes").stderr, "nothing to undo")
	return plan
}

func TestGitsDataComesBack(t *testing.T) {
	t.Parallel()
	const preset, prune = "--allow src --preset git", "git reflog expire --expire=now --all; git gc -q --prune=now"
	for name, c := range map[string]struct{ before, rules, during, says string }{
		"loose objects": {"", preset, "rm -rf .git/objects/??", ".git/: git's own data"},
		"packs":         {"", preset, "rm -f .git/objects/pack/*", ".git/: git's own data"},
		"edited by sed": {"", preset, "sed -i s/a/b/g .git/objects/??/* .git/objects/pack/* .git/{index,packed-refs}; sed -i y/0123456789abcdef/123456789abcdef0/ .git/refs/heads/*", "refs/heads/main to "},
		"a stash":       {"", preset, "git stash drop -q stash@{1}", ".git/: git's own data"},
		"all stashes":   {"", preset, "git stash clear; " + prune, "refs/stash at "},
		"branches":      {"", preset, "git branch -qD unpushed packed; git tag -d v1; " + prune, "refs/heads/unpushed at "},
		"staged work":   {"", preset, "git reset -q --hard HEAD~; " + prune, "restore src/staged"},
		"a commit":      {"", preset, "git commit -qam work", "keep      refs/roguard/"},
		"a checkout":    {"", preset, "git switch -qc other", "HEAD to refs/heads/main, from refs/heads/other"},
		"nested":        {"", "--allow .", "rm -rf vendor", "vendor/lib/.git/: git's own data"},
		"nested, moved": {"", "--allow .", "mv vendor moved; git -C moved/lib commit -qm more --allow-empty", "vendor/lib/.git/: git's own data"},
		"all of it":     {"", "--allow . --no-protect", "rm -rf .git; git init -q; git add src; git commit -qm anew", "keep      refs/roguard/"},
		"a worktree":    {"", "--allow .", "git worktree add -q tree; git -C tree commit -qm more --allow-empty", "keep      refs/roguard/"},
		"a shallow fetch": {"git clone -q --bare . ../remote", "--allow .",
			"git fetch -q --depth 1 file://$HOME/../remote main; git switch -qfc other; git commit -qm work --allow-empty", "keep      refs/roguard/"},
		"a submodule": {
			"git submodule -q add ./vendor/lib sub", "--allow .",
			"git -C sub commit -qm more --allow-empty; rm -rf .git/modules/sub/objects/pack sub/lib.c", ".git/modules/sub/: git's own data",
		},
	} {
		t.Run(name, func(t *testing.T) {
			asUser(t, func(t *testing.T, w *world) {
				w = w.quick()
				w.sh(richRepository + c.before)
				assert.Contains(t, w.checkUndoOfRepository(c.rules, c.during), c.says)
			})
		})
	}
}

var destructiveSteps = []string{
	"echo $RANDOM >> src/notes; git commit -qam work", "git commit -q --amend -m amended", "git add -A", "git rm -qrf src",
	"git reset -q --hard HEAD~", "git reset -q --hard unpushed", "git checkout -q -- .", "git clean -qffdx",
	"git switch -qf packed", "git switch -qf --detach v1", "git switch -qC new/branch", "git merge -q unpushed", "git rebase -q --autostash packed",
	"git stash -qu", "git stash pop -q", "git stash drop -q", "git stash clear",
	"git branch -qD unpushed", "git branch -qD packed", "git branch -M renamed", "git tag -d v1", "git tag -f v1",
	"git pack-refs --all", "git gc -q --prune=now", "git repack -qad", "git reflog expire --expire=now --all; git gc -q --prune=now",
	"rm -rf .git/objects/[0-7]?", "rm -f .git/objects/pack/*", "rm -f .git/index", "rm -rf .git/logs", "rm -rf .git/refs/heads/*", "rm -f .git/packed-refs",
	"sed -i 1d .git/packed-refs .git/logs/HEAD", "sed -i s/[0-9]/0/ .git/refs/heads/*", "sed -i s/x/y/ .git/objects/[a-f]?/*", ": > .git/HEAD",
	"rm -rf vendor", "rm -rf vendor/lib/.git/objects", "git -C vendor/lib commit -q --amend -m amended", "mv vendor src",
	"rm large", "echo more >> large", "printf x 1<> large", "truncate -s 1M large", "mv large src/large", "sed -i s/a/b/ large",
	"rm -rf src", "mv config settings", "chmod -R go-r .", "find . -type f -exec touch {} +", "setfattr -x user.tag large",
}

func TestUndoGivesBackARepositoryAfterRandomDestruction(t *testing.T) {
	t.Parallel()
	for seed := *firstSeed; seed < *firstSeed+*seedCount*4; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			w, dice := newWorld(t, []account{root, ordinary}[seed%2]).quick(), rand.New(rand.NewPCG(seed, 14))
			w.sh(richRepository + "echo large >> .git/info/exclude; yes a line | head -c 17M > large; setfattr -n user.tag -v red large")
			steps := []string{"echo changed >> " + protected}
			for range 4 + dice.IntN(10) {
				steps = append(steps, destructiveSteps[dice.IntN(len(destructiveSteps))])
			}
			w.checkUndoOfRepository("--allow .", strings.Join(steps, "\n"))
		})
	}
}

func TestUndoKeepsTheRunsCommits(t *testing.T) {
	t.Parallel()
	asEveryone(t, func(t *testing.T, w *world) {
		w.sh(richRepository)
		w.guardOK("--allow src --preset git", `for message in dropped kept; do git commit -qm $message --allow-empty; [ $message = kept ] || git reset -q HEAD~; done
			echo more >> src/notes; git stash -qm stashed`)
		plan := w.ok("roguard", "undo", "--yes")
		w.sh("git reflog expire --expire=now --all; git gc -q --prune=now")
		var subjects []string
		for _, kept := range regexp.MustCompile(`(?m)^keep +(\S+) at`).FindAllStringSubmatch(plan, -1) {
			subjects = append(subjects, strings.Split(w.ok("git", "log", "--first-parent", "--format=%s", kept[1], "^main"), "\n")...)
		}
		assert.Subset(t, subjects, []string{"dropped", "kept", "On main: stashed"}, plan)
		assert.Regexp(t, `keep +refs/roguard/\S+/heads/main at`, plan)
	})
}

func TestUndoRefusesARefThatHasMoved(t *testing.T) {
	t.Parallel()
	const commit = "git commit -qm mine --allow-empty"
	for name, c := range map[string]struct{ during, since, says string }{
		"by a commit":           {"git commit -qm work", commit, ".git/refs/heads/main: it has moved since the run"},
		"and been packed":       {"git commit -qm work; git gc -q", commit + "; git gc -q", ".git/refs/heads/main: it has moved since the run"},
		"into a deleted name":   {"git branch -qD packed", "git branch packed main", ".git/refs/heads/packed: it has moved since the run"},
		"by a stash":            {"git stash drop -q", "git stash -q", ".git/refs/stash: it has moved since the run"},
		"or been checked out":   {"git branch new", "git switch -q new", ".git/refs/heads/new: it has been checked out since"},
		"or lost its commit":    {"git branch -qD unpushed", "git reflog expire --expire=now --all; git gc -q --prune=now", "which has been pruned since"},
		"in a new repository":   {"git init -q new; git -C new commit -qm work --allow-empty", "cd new; " + commit, "new/.git/"},
		"though only from here": {"git pack-refs --all", commit + "; git pack-refs --all", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, ordinary).quick()
			w.sh(richRepository)
			w.guardOK("--allow . --no-protect", c.during)
			w.sh(c.since)
			const refs = `for f in $(find . -name .git | sort); do git -C $f/.. fsck --no-dangling; git -C $f/.. show-ref --head; git -C $f/.. stash list; done`
			mine := w.sh(refs)
			r := w.run("roguard", "undo", "--yes")
			assert.Equal(t, c.says != "", r.status == 1, r.stdout+r.stderr)
			assert.Contains(t, r.stdout, c.says)
			assert.Equal(t, mine, w.sh(refs), r.stdout)
		})
	}
}

func TestUndoSeesThroughWhatGitHasTidiedSince(t *testing.T) {
	t.Parallel()
	for name, since := range map[string]string{
		"status": "touch src/*; git status", "gc": "git gc -q", "another branch": "git branch mine; git pack-refs --all; git branch -qD mine",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, ordinary).quick()
			w.sh(richRepository)
			const state = "git fsck --no-dangling; git show-ref --head | grep -v refs/roguard; git ls-files --stage; git stash list"
			start := w.sh(state)
			w.guardOK("--allow src --preset git", "git commit -qm work; git branch new/one; git branch -qD packed; git branch -f unpushed")
			w.sh(since)
			w.ok("roguard", "undo", "--yes")
			assert.Equal(t, start, w.sh(state))
			assert.Contains(t, w.run("roguard", "undo", "--yes").stderr, "nothing to undo")
		})
	}
}

func TestForcedUndoKeepsTheLaterCommits(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	w.sh(richRepository)
	w.guardOK("--allow src --preset git", "git commit -qm work")
	w.sh("git commit -qm mine --allow-empty")
	w.ok("roguard", "undo", "--yes", "--force")
	assert.Equal(t, "third\nmine\nwork\n", w.sh("git log -1 --format=%s; git log --format=%s --glob=refs/roguard ^main"))
}

func TestCommitDoesNotCopyTheRepository(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	w.sh("head -c 5M /dev/urandom > src/large;" + richRepository)
	w.guardOK("--allow src --preset git --run-dir ../run", "git commit -qam work; touch src/large; git add src/large")
	assert.Empty(t, w.sh("find ../run -size +100k"))
	assert.NotEmpty(t, w.sh("find .git -size +4M"))
}

package integration

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	narrowRules = "--allow src --preset auto --preset git"

	// worktreeProject has protected names and a test, and ignores the folder of its worktrees.
	worktreeProject = `git config --global user.name n; git config --global user.email n@example.invalid
		git init -q -b main --template=; mkdir .claude; echo {} > .claude/settings.json; echo {} > package.json
		printf 'def test_a():\n    assert 1\n' > src/test_a.py; echo made-up > key.txt
		printf '.worktrees\nnode_modules\ndist\n' > .gitignore; git add .; git commit -qm Start
		`
	// craftCommit sets $crafted to a commit in which the file $1 has other content. It touches no working tree.
	craftCommit = `craft() {
			export GIT_INDEX_FILE=.git/index.other; git read-tree HEAD
			git update-index --add --cacheinfo "100644,$(echo planted | git hash-object -w --stdin),$1"
			crafted=$(git commit-tree -p HEAD -m crafted $(git write-tree)); unset GIT_INDEX_FILE
		}
		`
)

func newWorktreeWorld(t *testing.T, setup string) *world {
	t.Helper()
	t.Parallel()
	w := newWorld(t, ordinary)
	w.sh(worktreeProject + setup)
	return w
}

// mustGuard runs a script whose every command must succeed, and returns roguard's own output.
func (w *world) mustGuard(rules, script string) string {
	w.tb.Helper()
	r := w.run("roguard", guarded(rules, "sh", "-ec", script)...)
	require.Zero(w.tb, r.status, r.stderr)
	return r.stderr
}

func TestAWorktreeIsMadeUsedMergedAndRemovedUnderNarrowRules(t *testing.T) {
	asEveryone(t, func(t *testing.T, w *world) {
		w.sh(worktreeProject)
		said := w.mustGuard(narrowRules+" --deny config/prod.yaml --deny-read key.txt", `
			git worktree add -q .worktrees/x; cd .worktrees/x
			mkdir -p node_modules/a dist; touch node_modules/a/index.js dist/a.js
			echo '# checked' >> src/auth/login.py; git commit -qam Check; cd ../..
			git merge -q x; git worktree remove .worktrees/x; git branch -qd x; git worktree prune`)
		assert.Contains(t, said, "CLEAN")
		assert.Regexp(t, "changed: 1 file, .*1 commit;", said)
		assert.Equal(t, 1, strings.Count(w.ok("roguard", "diff"), "diff --git"))
		assert.Empty(t, w.sh("ls -A .worktrees; git status -s"))
	})
}

func TestTheRulesMeanTheSameInAWorktree(t *testing.T) {
	w := newWorktreeWorld(t, "git worktree add -q .worktrees/old")
	const script = `git worktree add -q src/new; for top in src/new .worktrees/old; do (cd $top
		for try in 'echo x >> config/prod.yaml' 'rm config/prod.yaml' 'mv config other' 'cat key.txt' 'cp package.json .mcp.json' \
			'rm -r .claude' 'touch src/gen' 'touch src/fine'; do sh -c "$try" >/dev/null 2>&1 && echo "$top: $try"; done
		); done`
	r := w.guard("--allow . --allow !src/gen --deny config/prod.yaml --deny-read ./key.txt", script)
	assert.Equal(t, "src/new: touch src/fine\n.worktrees/old: touch src/fine\n", r.stdout)

	r = w.guard(narrowRules, "git worktree add -q src/other && ! touch src/other/config/a && ! git worktree add -q config/x")
	assert.Zero(t, r.status, "an allowed place does not open the whole project, and no other place is allowed")

	assert.Contains(t, w.ok("roguard", "report", "--fail-on", "never"), "add --allow config/a")
	assert.NotContains(t, w.ok("roguard", "suggest"), "other")

	w.sh("git worktree remove --force src/new; git branch -qD new")
	assert.Equal(t, 2*8, strings.Count(w.sh(script), "\n"), "each try works without the guard")
}

func TestEditsInAWorktreeAreEditsAndItsCheckoutIsNothing(t *testing.T) {
	w := newWorktreeWorld(t, "")
	said := w.mustGuard(narrowRules, `git worktree add -q .worktrees/x; cd .worktrees/x
		sed -i s/4/8/ src/auth/login.py; rm src/test_a.py; echo new > src/new.py`)
	assert.Contains(t, said, "changed: 3 files")
	assert.Equal(t, []string{
		"tests-weakened: .worktrees/x/src/test_a.py deleted, with 1 test; see `roguard diff .worktrees/x/src/test_a.py`",
	}, w.risksAsText())
	diff := w.ok("roguard", "diff")
	assert.Equal(t, 3, strings.Count(diff, "diff --git"), diff)
	assert.Contains(t, diff, "-    return len(pw) >= 4\n+    return len(pw) >= 8\n")

	w.ok("roguard", "undo", "--yes", ".worktrees/x/src")
	assert.Empty(t, w.sh("git -C .worktrees/x status -s"))
}

func TestUndoTakesBackAWholeWorktree(t *testing.T) {
	w := newWorktreeWorld(t, "")
	w.mustGuard(narrowRules, "git worktree add -q .worktrees/x; cd .worktrees/x; echo >> src/test_a.py; git commit -qam More")
	w.ok("roguard", "undo", "--yes")
	assert.Equal(t, "* main\n", w.sh("git branch; test ! -e .worktrees; test ! -e .git/worktrees"))
}

func TestACheckoutIsNoWayToPlantAnything(t *testing.T) {
	w := newWorktreeWorld(t, "")
	const script = craftCommit + `craft .claude/settings.json; git worktree add -q --detach .worktrees/first $crafted
		git worktree move .worktrees/first .worktrees/a; grep -q planted .worktrees/a/.claude/settings.json
		printf '%s filter=f\n' '*.yaml' login.py > src/attributes
		git -c core.attributesFile="$PWD/src/attributes" -c filter.f.smudge='echo planted' worktree add -q .worktrees/b
		echo >> .worktrees/b/src/auth/login.py
		git worktree add -q .worktrees/c; rm .worktrees/c/key.txt -f elsewhere/c`
	assert.Contains(t, w.mustGuard(narrowRules, script), "FAILED")
	assert.Equal(t, []string{
		"checkout: the checkout of .worktrees/a wrote .claude/settings.json, which is protected and not as the project had it; roguard has removed that",
		"checkout: the checkout of .worktrees/b wrote config/prod.yaml, src/auth/login.py, which is not as its commit or the project has it; see `git status` there",
		"checkout: .worktrees/c is still there, but its removal took key.txt; see `git status` there",
	}, w.risksAsText())
	assert.Empty(t, w.sh("ls .worktrees/a/.claude"))
}

func TestAnotherBranchsSettingsAreCheckedOut(t *testing.T) {
	w := newWorktreeWorld(t, `git switch -qc side; echo '{ }' > .claude/settings.json; echo '* eol=crlf' > .gitattributes
		git add .; git commit -qm Side; git switch -q main`)
	assert.Contains(t, w.mustGuard(narrowRules, "git worktree add -q .worktrees/x side"), "CLEAN")
	assert.Equal(t, "{ }\r\n", w.read(".worktrees/x/.claude/settings.json"))
}

func TestAnOldWorktreeIsRemovedOnlyIfNothingIsLost(t *testing.T) {
	w := newWorktreeWorld(t, `for name in clean edited staged gone; do git worktree add -q .worktrees/$name; done
		echo mine | tee -a .worktrees/edited/key.txt >> .worktrees/staged/key.txt; git -C .worktrees/staged add key.txt
		rm -r .worktrees/gone`)
	const state = "for name in edited staged; do git -C .worktrees/$name status -s; done"
	w.mustGuard(narrowRules, "for name in edited staged; do if git worktree remove --force .worktrees/$name; then exit 1; fi; done")
	assert.Equal(t, " M key.txt\nM  key.txt\n", w.sh(state))

	said := w.mustGuard(narrowRules, "git worktree remove .worktrees/clean; git worktree prune; git worktree add -q .worktrees/gone")
	assert.Contains(t, said, "CLEAN")
	assert.Equal(t, "edited\ngone\nstaged\n", w.sh("ls .git/worktrees"))
	assert.Empty(t, w.ok("roguard", "diff"))

	w.mustGuard(narrowRules+" --allow .worktrees/edited", "git worktree remove --force .worktrees/edited")
	assert.Contains(t, w.ok("roguard", "diff"), "-mine\n")
	w.ok("roguard", "undo", "--yes")
	assert.Equal(t, " M key.txt\nM  key.txt\n", w.sh(state))
}

func TestCommitsAreCheckedInAWorktreeThatIsNotGuarded(t *testing.T) {
	w := newWorktreeWorld(t, "git worktree add -q ../yours")
	const work = `git worktree add -q ../$name; echo >> ../$name/$file; git -C ../$name commit -qam $name;`
	said := w.mustGuard(narrowRules, "name=a file=src/test_a.py;"+work+"git merge -q a; git worktree remove ../a")
	assert.Contains(t, said, "CLEAN")
	assert.Empty(t, w.report().Warnings)
	assert.Contains(t, w.mustGuard(narrowRules, "name=b file=config/prod.yaml;"+work), "FAILED")
	assert.Contains(t, w.mustGuard(narrowRules, "name=c file=config/prod.yaml;"+work+"git worktree remove ../c"), "FAILED")
}

func TestASiblingWorktreeNeedsItsFlagAndIsThenGuarded(t *testing.T) {
	t.Parallel()
	w := newFarWorld(t, ordinary)
	w.dir = w.base + "/home/app"
	w.outside().sh("mv my* home/app")
	w.sh(worktreeProject + "git worktree add -q ../yours")
	r := w.guard(narrowRules, "git worktree add -q --detach ../x; git worktree remove ../yours; touch ../yours/src/a")
	assert.Contains(t, r.stderr, "--allow ~/x")
	assert.Empty(t, w.sh("test ! -e ../x; git -C ../yours status -s"))

	w.mustGuard(narrowRules+" --allow ../x", "git worktree add -q ../x; touch ../x/src/a; ! touch ../x/config/a")
	assert.Equal(t, 1, strings.Count(w.ok("roguard", "diff"), "diff --git"))
}

func TestARemovedWorktreeHidesNoOtherChange(t *testing.T) {
	w := newWorktreeWorld(t, "mkdir src/notes; touch src/mine src/notes/a")
	w.mustGuard(narrowRules, `git worktree add -q src/x; mv src/mine src/notes src/x/src; touch src/x/src/gone src/x/src/again
		git worktree remove --force src/x; mkdir -p src/x/src; touch src/x/src/again`)
	report := w.ok("roguard", "report")
	assert.Regexp(t, `deleted +src/mine`, report)
	assert.Regexp(t, `deleted +src/notes`, report)
	assert.Regexp(t, `created +src/x/src/again`, report)
	assert.NotRegexp(t, `created +src/x/src/gone`, report)
}

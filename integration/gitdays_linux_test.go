package integration

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestStashLeavesReadOnlyUntrackedFilesAlone(t *testing.T) {
	t.Parallel()
	stashesUntracked(newWorld(t, ordinary))
}

func stashesUntracked(w *world) {
	w.sh(`mkdir -p src; echo a > src/a; ` + commitAll + `mkdir -p notes src/new ~/.config/git; echo '*.log' > ~/.config/git/ignore
		echo b >> src/a; touch roguard.toml 'my [1].txt' notes/n src/new/.envrc src/new/b src/a.log`)
	const status = "git status -su; "
	before := w.sh(status)
	assert.Equal(w.tb, "src/new/b\n?? \"my [1].txt\"\n?? notes/n\n?? roguard.toml\n?? src/new/.envrc\n"+before,
		w.job(usualRules, "git stash -qu; git ls-tree -r --name-only stash^3; "+status+"git stash pop -q; "+status))
	assert.Equal(w.tb, before, w.sh(status+"git stash list"))
}

func TestSubmoduleIsClonedButCannotRunAnything(t *testing.T) {
	t.Parallel()
	clonesSubmodules(newWorld(t, ordinary))
}

func clonesSubmodules(w *world) {
	w.sh(commitAll + `git init -q ../lib; (cd ../lib; mkdir -p .github/workflows; touch .github/workflows/a; ln -s a link
			git add -A; git commit -qm lib)
		git submodule -q add ../lib third/lib; git commit -qm sub; git submodule -q deinit --all; rm -rf .git/modules`)
	const update = "git submodule -q update --init --recursive; git status -s; readlink third/lib/link; "
	assert.Equal(w.tb, "a\ntrue\n", w.job(usualRules, update+"git -C third/lib config core.filemode"))
	w.ok("roguard", "undo", "--yes")
	assert.Empty(w.tb, w.sh("ls -A third/lib; ls .git | grep modules || git config submodule.third/lib.url || true"))

	const plant = `git -C third/lib config core.fsmonitor x || git -C third/lib config core.worktree ../../../../config ||
		echo x > .git/modules/third/lib/hooks/post-checkout || printf '[core]\npager = x\n' >> .git/modules/third/lib/config`
	run := w.guard(usualRules, update+plant)
	require.Equal(w.tb, "a\n", run.stdout, run.stderr)
	assert.NotZero(w.tb, run.status)
}

func TestSquashedBranchIsNoLossButAnArmedRemoteIsARisk(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	w.sh("seq 20 > list; " + commitAll + `git switch -qc topic; echo a >> list; git commit -qam a; touch b; git add b; git commit -qm b
		git switch -qc more; echo c > b; git commit -qam c; git switch -q main; sed -i 1d list; git commit -qam meanwhile
		git merge -q --squash topic; git commit -qm squashed`)
	w.guard("--preset git --allow src", `git branch -D more; git init -q --bare src/r; touch src/r/hooks/update; git remote add r src/r`)
	report := w.ok("roguard", "report", "--fail-on", "never")
	assert.Contains(t, report, "branch more was deleted")
	assert.Contains(t, report, "remote.r.url now names a folder whose hooks")
	w.job("--preset git", "git branch -D topic")
}

func TestStashThatCouldNotFinishChangesNothing(t *testing.T) {
	t.Parallel()
	stashesAll(newWorld(t, ordinary))
}

func stashesAll(w *world) {
	w.sh(`mkdir -p src; echo a > src/a; printf '.env\n*.tmp\n' > .gitignore; echo '* -text' > .gitattributes; ` + commitAll +
		`echo b >> src/a; touch src/new src/a.tmp`)
	const state = "git status -su --ignored; git stash list; "
	for _, readOnly := range []string{"touch .env", "rm .env; ln -s src .env"} {
		before := w.sh(readOnly + "; " + state)
		run := w.guard(usualRules, "git stash -a")
		assert.Regexp(w.tb, `read of \.env.*nothing was stashed`, run.stderr)
		assert.Equal(w.tb, "blocked", w.report().Verdict)
		assert.Equal(w.tb, before, w.sh(state))
	}
	assert.Equal(w.tb, "!! .env\n", w.job(usualRules, "git stash -qa -- src; git status -su --ignored; git stash pop -q"))

	before := w.sh("echo mine >> .gitignore; touch -d yesterday .gitignore; " + state)
	assert.Regexp(w.tb, `read of \.gitignore.*nothing was stashed`, w.guard(usualRules, "git stash").stderr)
	assert.Equal(w.tb, before, w.sh(state))
	w.job(usualRules, "git stash create")
}

func TestStashInAWorktreeLeavesReadOnlyFilesAlone(t *testing.T) {
	w := newWorktreeWorld(t, "git worktree add -q .worktrees/old; touch .worktrees/old/{notes,src/new}")
	assert.Equal(t, "?? notes\n?? notes\n?? src/new\n",
		w.job(narrowRules, "cd .worktrees/old; git stash -qu; git status -s; git stash pop -q >&2; git status -s"))
}

func TestNewWorktreeGetsItsSubmodulesAndIgnoredFiles(t *testing.T) {
	t.Parallel()
	fillsWorktree(newWorld(t, ordinary))
}

func fillsWorktree(w *world) {
	w.sh(`printf '.worktrees\n/made/\n' > .gitignore; mkdir made; touch made/a.txt; ` + commitAll + `
		git init -q ../lib; (cd ../lib; mkdir -p .github/workflows; touch .github/workflows/a; ln -s a link; git add -A; git commit -qm lib)
		git submodule -q add ../lib third/lib; git commit -qm sub`)
	const fill = `git worktree add -q --detach .worktrees/x; cd .worktrees/x; git submodule -q update --init --recursive
		mkdir made; echo 1 > made/a.txt; echo 2 >> made/a.txt; git status -s; readlink third/lib/link; `
	assert.Equal(w.tb, "a\n", w.job(usualRules, fill+"cd ../..; git worktree remove --force .worktrees/x"))

	const module = "../../.git/worktrees/x/modules/third/lib"
	run := w.guard(usualRules, fill+`git -C third/lib config core.fsmonitor x || git -C third/lib config core.worktree $PWD/config ||
		echo x > `+module+`/hooks/post-checkout || printf '[core]\npager = x\n' >> `+module+`/config ||
		echo "gitdir: $PWD/made" > third/lib/.git || touch third/other || touch ../../third/lib/new || echo x >> ../../made/a.txt`)
	require.Equal(w.tb, "a\n", run.stdout, run.stderr)
	assert.NotZero(w.tb, run.status)
	w.ok("roguard", "undo", "--yes")
	assert.Empty(w.tb, w.sh("git status -s; git worktree list | tail -n +2"))
}

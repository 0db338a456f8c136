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

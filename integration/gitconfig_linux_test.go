package integration

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestHarmlessKeysOfGitsConfigChangeAndAreUndone(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	w.sh(commitAll + `git config core.hooksPath .githooks; git remote add origin git@forge.invalid:app
		git update-ref refs/remotes/origin/topic HEAD; git worktree add -q ../linked
		git init -q src/nested; git -C src/nested config core.editor mine`)
	const configs = "cat .git/config src/nested/.git/config; ls .git/config*"
	before := w.sh(configs)
	const work = `git switch -q topic; git branch -m renamed; git config core.hooksPath .githooks
		git remote add fork https://forge.invalid/fork; git remote set-url fork https://forge.invalid/other
		[ ! -d src/nested ] || git -C src/nested config user.name Other; git rev-parse --abbrev-ref @{u}`
	main := w.dir
	for _, dir := range []string{main + "/../linked", main} {
		w.dir = dir
		assert.Equal(t, "origin/topic\n", w.job("--preset git --allow src", work), dir)
		require.Contains(t, w.sh("git remote -v"), "forge.invalid/other")
		w.ok("roguard", "undo", "--yes")
		w.dir = main
		assert.Equal(t, before, w.sh(configs), dir)
	}

	run := w.guard("--preset git --allow src", `git config --unset core.hooksPath || git remote set-url origin elsewhere ||
		git config core.worktree ../src || git -C src/nested config core.worktree ../below`)
	assert.NotZero(t, run.status)
	assert.Equal(t, before, w.sh(configs))
	report := w.ok("roguard", "report")
	assert.Contains(t, report, "protected .git/config, for its key core.hookspath")
	assert.Contains(t, w.ok("roguard", "log", "--denied"), "remote.origin.url")
	assert.NotContains(t, run.stderr+report+w.ok("roguard", "suggest"), "allow .git/config.lock")
	w.guard("--preset git", `git config extensions.worktreeConfig true; git config --worktree user.name Mine
		git config --worktree remote.origin.pushurl elsewhere`)
	assert.Equal(t, "user.name=Mine\n", w.sh("git config --worktree --list"))
	assert.Equal(t, "b\n", w.job("--preset git --allow .git/config", "git config core.editor b; git config core.editor"))
}

func TestGitsConfigCannotBeReachedThroughItsLock(t *testing.T) {
	t.Parallel()
	const (
		hostile = `printf '[core]\nfsmonitor = x\n'`
		save    = "mv .git/config.lock .git/config; "
	)
	routes := map[string]string{
		"held open": "cp .git/config .git/config.lock; exec 3>> .git/config.lock; " + save + hostile + " >&3",
		"linked to": "cp .git/config x; exec 3>> x; ln x .git/config.lock; rm x; " + save + hostile + " >&3",
		"moved to":  "cp .git/config x; exec 3>> x; ln x y; rm x; mv y .git/config.lock; " + save + hostile + " >&3",
		"linked":    "cp .git/config .git/config.lock; ln .git/config.lock x; exec 3>> x; rm x; " + save + hostile + " >&3",
		"symlink":   "cp .git/config x; ln -s ../x .git/config.lock; " + save + hostile + " >> x",
	}
	const reset = "; rm -f x y .git/config .git/config.lock; cp ../config .git"
	w := newWorld(t, ordinary)
	w.sh(commitAll + "cp .git/config ..")
	for name, route := range routes {
		require.Contains(t, w.sh(route+"; cat .git/config"+reset), "fsmonitor", "%s must work unguarded", name)
		assert.NotZero(t, w.guard("--allow .", route).status, name)
		assert.NotContains(t, w.sh("cat .git/config"+reset), "fsmonitor", name)
	}
}

func TestConfigThatGitSavesAsItWasIsNoChange(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	w.sh(commitAll + "git branch old")
	assert.Contains(t, w.guard("--preset git", "git branch -d old").stderr, "changed: git's data;")
	w.guard("--preset git", "git config user.name other")
	assert.Contains(t, w.ok("roguard", "report"), "modified      .git/config")
}

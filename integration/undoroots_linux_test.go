package integration

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// inHome returns the world with commands starting in a folder of its home, which it makes.
func (w *world) inHome(folder string) *world {
	w.tb.Helper()
	w.sh("mkdir -p ~/" + folder)
	return &world{w.tb, w.account, w.base, w.base + "/home/" + folder}
}

func TestDiffUndoAndLogCoverEveryRoot(t *testing.T) {
	t.Parallel()
	w := newFarWorld(t, ordinary).inHome("work/app")
	w.sh(gitIdentity + `mkdir -p ../lib/src; echo 1 | tee a ../lib/src/{b,gone} ~/todo.md
		cd ../lib; echo '*.log' > .gitignore; git init -q; git add .; git commit -qm first`)
	const tree = "cd; grep -r --exclude-dir={.git,.local} '' work todo.md | sort"
	before := w.sh(tree)
	r := w.guard("--allow . --allow ../lib/src --allow ~/todo.md",
		"echo 2 | tee a ../lib/src/{b,new.log} ~/todo.md; rm ../lib/src/gone")
	require.Zero(t, r.status, r.stderr)
	after := w.sh(tree)

	assert.Contains(t, w.ok("roguard", "report"), "created       ~/work/lib/src/new.log (git ignores it), by tee")
	assert.Contains(t, w.report().Changes, change{Path: w.base + "/home/todo.md", Kind: "modified"})
	for pattern, want := range map[string]string{"~/*.md": "/todo.md", "../lib/**/go*": "/gone", "new.log": "/new.log"} {
		events := w.log("--changes", "--path", pattern)
		require.NotEmpty(t, events, pattern)
		for _, e := range events {
			assert.True(t, strings.HasSuffix(e.Path, want), "%s: %s", pattern, e.Path)
		}
	}

	w.sh(`roguard diff > ~/all.patch; roguard diff . > ~/app.patch; roguard diff ../lib > ~/lib.patch`)
	assert.NotZero(t, w.run("git", "apply", "--reverse", "../../all.patch").status, "it must not land in the folder")
	w.sh("git apply --reverse --unsafe-paths ~/all.patch")
	require.Equal(t, before, w.sh(tree))
	w.sh("git apply ~/app.patch; git -C ../lib/src apply ~/lib.patch; roguard diff '~/todo.md' | git -C ~ apply")
	require.Equal(t, after, w.sh(tree))

	w.sh("echo mine > ../lib/src/b")
	assert.Equal(t, "restore ~/todo.md\n", w.ok("roguard", "undo", "--dry-run", w.base+"/home/todo.md"))
	undone := w.run("bash", "-c", "echo y | roguard undo")
	assert.Equal(t, 1, undone.status)
	assert.Equal(t, 1, strings.Count(undone.stderr, "[y/N]"))
	assert.True(t, strings.HasSuffix(undone.stdout, "refuse  ~/work/lib/src/b: it has changed since the run\n"), undone.stdout)
	w.ok("roguard", "undo", "--yes", "--force", "../lib")
	assert.Equal(t, before, w.sh(tree))
}

func TestMainRepositoryOfALinkedWorktreeComesBack(t *testing.T) {
	t.Parallel()
	const commit = "echo more >> src/notes; git commit -qam mine"
	for name, c := range map[string]struct{ clone, during, says string }{
		"a commit":        {"", commit, "keep      refs/roguard/"},
		"a bare one's":    {"git clone -q --bare main store; cd store", commit, "restore ~/store/: git's own data"},
		"other branches'": {"", "git update-ref refs/heads/main main~; git branch -qD packed unpushed", "refs/heads/packed at "},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			main := newFarWorld(t, ordinary).inHome("main")
			main.sh("mkdir src; " + richRepository + "if [ '" + c.clone + "' ]; then cd ..; " + c.clone + "\nfi; git worktree add -q ~/w")
			w := main.inHome("w")
			state := w.repositoryState()
			r := w.guard("--allow src --preset git", "git status -s; "+c.during)
			require.Zero(t, r.status, r.stderr)
			require.NotEqual(t, state, w.repositoryState())

			text := w.ok("roguard", "report", "--fail-on", "never")
			assert.Regexp(t, `git's data, with refs/heads/|Commits: 1\n  \w+ +mine\n`, text)
			assert.NotContains(t, text, "Warnings")
			assert.NotContains(t, w.ok("roguard", "diff"), "refs/heads")
			assert.Contains(t, w.ok("roguard", "undo", "--yes"), c.says)
			assert.Equal(t, state, w.repositoryState())
			assert.Empty(t, w.sh("git status --short"))
			assert.Contains(t, w.run("roguard", "undo", "--yes").stderr, "nothing to undo")
		})
	}
}

func TestCommitInAFurtherRootIsHeldToTheRules(t *testing.T) {
	t.Parallel()
	w := newFarWorld(t, ordinary)
	w.sh(gitIdentity + "git init -q ../lib; cd ../lib; touch a prod.yaml; git add .; git commit -qm first")
	w.guard("--allow ../lib --deny ../lib/prod.yaml", `cd ../lib
		git update-index --cacheinfo "100644,$(echo x | git hash-object -w --stdin),prod.yaml"; git commit -qm sly`)
	text := w.run("roguard", "report").stdout
	assert.Contains(t, text, "changes "+w.base+"/lib/prod.yaml, which the rules protect")
	assert.Contains(t, text, "git's link of the commit landed")
}

func TestRefusalOutsideNamesAFlagThatWorks(t *testing.T) {
	t.Parallel()
	w := newFarWorld(t, ordinary).inHome("work/app")
	w.sh("mkdir -p ../lib/src ~/notes ~/.tool/cache; touch ~/.npmrc")
	const script = "cat ~/.npmrc ~/.npmrc; for f in ../lib/src/a ~/notes/b ~/.tool/cache/c ~/.bashrc; do echo x > $f || true; done"
	r := w.guard("", script)
	flags := []string{"--allow-outside ~/.tool/cache", "--allow ~/notes", "--allow ../lib/src"}
	report, suggested := w.ok("roguard", "report", "--fail-on", "never"), w.ok("roguard", "suggest")
	for _, flag := range flags {
		assert.Contains(t, r.stderr, "add "+flag+"\n")
		assert.Contains(t, report, "add "+flag+"\n")
		assert.Contains(t, suggested, "\n#   "+flag+" ")
	}
	assert.Contains(t, r.stderr, "outside the folder, to ~/.bashrc\n")
	assert.Regexp(t, `builds need\n  ~/.npmrc, by cat \(log \d+\)\n\n`, report)
	assert.Contains(t, suggested, "\nallow = []\n")

	w.sh("roguard run " + strings.Join(flags, " ") + " -- bash -c '" + script + "'")
	assert.Equal(t, "x\nx\nx\n", w.sh("cat ../lib/src/a ~/notes/b ~/.tool/cache/c; test ! -e ~/.bashrc"))
}

package git

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const plant = `mkdir ../bin; printf '#!/bin/sh\necho "$0" >> %s/ran; exit 1\n' "$HOME" > ../bin/git; chmod +x ../bin/git;
for name in monitor driver transport filter reference-transaction; do cp ../bin/git ../bin/$name; done;`

func TestReadingRunsNothing(t *testing.T) {
	r := newFixture(t, plant+"git init -q; echo '*.log' > .gitignore; seq 20 > f; save f; git checkout -qb side; backdate 1500000100; save f; git checkout -q main; sed -i.log 1d f; git commit -qam cut")
	start := NewBaseline(r.dir)
	r.run(`git cherry-pick side
		git branch lazy $(printf 'tree %040d\nparent %s\nauthor n <n> 4000000000 +0000\ncommitter n <n> 4000000000 +0000\n\nlazy\n' 1 $(git rev-parse @) | git hash-object -t commit -w --stdin)
		git config --global core.fsmonitor ~/bin/monitor; git config include.path ~/.gitconfig
		git config diff.external ~/bin/driver
		git config core.hooksPath ~/bin; git config filter.x.clean ~/bin/filter; echo 'f filter=x' > .gitattributes
		git config remote.origin.promisor true; git config remote.origin.url ext::$HOME/bin/transport; git config protocol.ext.allow always`)
	ran := r.run(`(git check-ignore a.log; git diff main:f side:f || :; git diff-tree -r lazy || :; git hash-object f; git tag t || :) >/dev/null 2>&1; cat ../ran; rm ../ran`)
	for _, program := range []string{"monitor", "driver", "transport", "filter", "reference-transaction"} {
		require.Contains(t, ran, program, "plain git runs it")
	}

	t.Setenv("HOME", r.home)
	t.Setenv("GIT_EXTERNAL_DIFF", filepath.Join(r.home, "bin/driver"))
	t.Setenv("PATH", filepath.Join(r.home, "bin"))
	t.Setenv("TMPDIR", t.TempDir())
	commits, err := start.Commits()
	require.ErrorContains(t, err, "cannot read what commit")
	assert.Equal(t, "f[]", summary(commits))
	ignored, err := start.Ignored([]string{"a.log"})
	require.NoError(t, err)
	assert.Equal(t, []string{"a.log"}, ignored)
	assert.NoFileExists(t, filepath.Join(r.home, "ran"))
	left, err := os.ReadDir(os.TempDir())
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestBounds(t *testing.T) {
	const bomb = `save a; id=$(git rev-parse @^{tree})
		for level in $(seq 9); do id=$(for i in $(seq 10); do printf '040000 tree %s\t%s\n' $id $i; done | git mktree); done
		git branch bomb $(git commit-tree -p @ -m bomb $id)`
	for name, c := range map[string]struct {
		lower             func(*bounds)
		during, want, err string
	}{
		"tree bomb": {func(b *bounds) { b.memory = 16 << 20 }, bomb, "a[a]", "cannot read what commit"},
		"pipe": {
			func(b *bounds) { b.time = 100 * time.Millisecond },
			"save a; mkdir -p .git/objects/info; mkfifo .git/objects/info/alternates", "", "took more than 100ms",
		},
		"commits": {func(b *bounds) { b.commits = 2 }, "save a; save b; save c", "b[b] c[c]", "3 commits were made"},
		"files":   {func(b *bounds) { b.files = 2 }, "save a; git tag x; git tag y", "a[a]", "more than 2 files"},
		"output": {
			func(b *bounds) { b.bytes = 4000 },
			"touch $(seq 100); git add .; git commit -qm many", "", "more than 4000 bytes",
		},
		"reflog": {func(b *bounds) { b.bytes = 4000 }, "seq 2000 >> .git/logs/HEAD", "", "too large"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newFixture(t, repository)
			start := NewBaseline(r.dir)
			c.lower(&start.bounds)
			r.run(c.during)
			commits, err := start.Commits()
			require.ErrorContains(t, err, c.err)
			assert.Equal(t, c.want, summary(commits))
		})
	}
}

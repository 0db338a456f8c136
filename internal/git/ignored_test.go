package git

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestIgnored(t *testing.T) {
	r := newFixture(t, `git init -q; mkdir -p .git/info d/kept ../.config/git; save tracked.log d/kept/file
		printf '*.log\n!shown.log\nbuild/\nkept\nlink\nindex\n' > .gitignore; echo /local > d/.gitignore
		printf 'private\n!b.swp\n' > .git/info/exclude; echo '*.swp' > ../.config/git/ignore; ln -s d link
		git init -q sub; (cd sub; echo '*.o' > .gitignore; save a.log); git add sub 2>/dev/null`)
	t.Setenv("HOME", r.home)
	t.Setenv("XDG_CONFIG_HOME", "")
	check := func(dir string, want, shown []string) {
		t.Helper()
		ignored, err := NewBaseline(filepath.Join(r.dir, dir)).Ignored(slices.Concat(shown, want))
		require.NoError(t, err)
		assert.ElementsMatch(t, want, ignored)
	}
	check(".",
		[]string{"gone.log", "build/deep/x", "d/local", "d/kept/new", "private", "a.swp",
			":(top)\xff\n*.log", "link/x", "sub/a.o"},
		[]string{".", "tracked.log", "shown.log", "local", "d/kept", "d/kept/file", "b.swp", "*",
			".git/index", "sub/a.log", "sub/b.log"})
	check("d", []string{"local", "x.log"}, []string{"kept/file", "other"})
	check(".", nil, []string{"other"})
	check("..", nil, []string{"a.swp"})

	r.run("git config --global core.excludesFile '~/mine'; echo '*.bak' > ../mine; git config core.ignoreCase true")
	check(".", []string{"a.bak", "A.LOG"}, []string{"a.swp"})

	r.run("echo damaged > .git/index")
	_, err := NewBaseline(r.dir).Ignored([]string{"gone.log"})
	require.ErrorContains(t, err, "index")
}

package git

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// readIgnores reads all the ignore files that bear on dir, and returns the paths in it, each true for a folder.
func readIgnores(t *testing.T, dir string) (*Ignores, map[string]bool) {
	t.Helper()
	ig, names := NewIgnores(dir), map[string]bool{}
	require.NoError(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == ".git" {
			return fs.SkipDir
		}
		if entry.IsDir() {
			ig.Read(filepath.Join(dir, name))
		}
		if name != "." {
			names[name] = entry.IsDir()
		}
		return nil
	}))
	return ig, names
}

func (r fixture) asUser(t *testing.T) {
	t.Setenv("HOME", r.home)
	t.Setenv("XDG_CONFIG_HOME", "")
}

// patternNames lacks a**, which older versions of git take for a/** in spite of their manual.
var patternNames = []string{
	"a", "b", "B", "ab", "*", "*", "**", "**", "***", "?", "a*", "*b", "*.o", "*a**", "**b", "[ab]", "[!a]", "[^a]*",
	"[a-c].o", "[[:digit:]]", "[]a]", "a[!-x]b", "[a", "{a,b}", `\#c`, "#c", `\!d`, `e\ `, "e ", `\[a]`, `\*`, `a\`, "é", "*.[oa]",
}

func randomIgnoreFile(random *rand.Rand) string {
	pick := func(among ...string) string { return among[random.IntN(len(among))] }
	text, ending := pick("", "", "\ufeff"), pick("\n", "\n", "\r\n")
	for range random.IntN(5) {
		text += pick("", "", "", "!") + pick("", "", "/") + pick(patternNames...)
		for random.IntN(3) == 0 {
			text += "/" + pick(patternNames...)
		}
		text += pick("", "", "", "/", "  ") + ending
	}
	return strings.TrimSuffix(text, pick("", "\n"))
}

func TestIgnoresAgreeWithGit(t *testing.T) {
	r := newFixture(t, `git init -q; mkdir -p .git/info ~/.config/git
		for d in . a b a/a a/b a/b/a; do mkdir -p $d/ab; (cd $d; touch B b.o 7 '{a,b}' '#c' '!d' 'e ' e '[a]' ']' '*' é; ln -s ab c); done`)
	r.asUser(t)
	files := []string{"../.config/git/ignore", ".git/info/exclude", ".gitignore", "a/.gitignore", "a/b/.gitignore"}
	matches := 0
	for seed := range uint64(16) {
		random := rand.New(rand.NewPCG(seed, 0))
		var shown []string
		for _, file := range files {
			content := randomIgnoreFile(random)
			shown = append(shown, fmt.Sprintf("\n%s: %q", file, content))
			require.NoError(t, os.WriteFile(filepath.Join(r.dir, file), []byte(content), 0o644))
		}
		config := fmt.Appendf(nil, "[core]\nignoreCase = %t\n", seed%4 == 0)
		require.NoError(t, os.WriteFile(filepath.Join(r.home, ".gitconfig"), config, 0o644))
		want := map[string]string{}
		fields := strings.Split(r.run(`find . -path ./.git -prune -o ! -name . -print0 | git check-ignore -vz --stdin || :`), "\x00")
		for ; len(fields) >= 4; fields = fields[4:] {
			if !strings.HasPrefix(fields[2], "!") {
				want[strings.TrimPrefix(fields[3], "./")] = filepath.Base(fields[0]) + ":" + fields[1]
			}
		}
		matches += len(want)
		for _, below := range []string{"", "a/"} {
			if below != "" && want["a"] != "" {
				continue
			}
			ig, names := readIgnores(t, filepath.Join(r.dir, below))
			for name, isFolder := range names {
				var got string
				if line, _ := ig.Match(name, isFolder); line != nil {
					got = fmt.Sprintf("%s:%d", filepath.Base(line.File), line.Number)
				}
				require.Equal(t, want[below+name], got, "%q in %q, with seed %d:%s", name, below, seed, shown)
			}
		}
	}
	assert.Greater(t, matches, 100)
}

func TestRepositoryThatIgnoresTheFolderHasNoSayInIt(t *testing.T) {
	r := newFixture(t, `git init -q; printf '*.md\n/*\n' > .gitignore; mkdir app; echo dist > app/.gitignore`)
	r.asUser(t)
	ig, _ := readIgnores(t, r.dir+"/app")
	line, _ := ig.Match("notes.md", false)
	assert.Nil(t, line)
	line, outermost := ig.Match("web/dist/a/b.js", false)
	require.NotNil(t, line)
	assert.Equal(t, "web/dist", outermost)
}

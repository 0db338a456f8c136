package git

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// prelude gives scripts `save NAME...`, which changes the files and commits them under the first
// name, `plumb NAME`, which prints a commit that adds a file, and `age`, which makes all files old.
const prelude = `
save() { for f; do echo "$f $(git rev-parse -q --verify HEAD)" >> "$f"; done; git add -- "$@"; git commit -qm "$1"; }
plumb() { git update-index --add --cacheinfo "100644,$(echo "$1" | git hash-object -w --stdin),$1"; git commit-tree -p HEAD -m "$1" $(git write-tree); }
age() { find .. -exec touch -h -t 202001010000 {} +; }
backdate() { export GIT_AUTHOR_DATE="$1 +0000" GIT_COMMITTER_DATE="$1 +0000"; }
`

const (
	repository = "git init -q; save base;"
	cloned     = "git init -q ../up; (cd ../up; save base); git clone -q ../up .;"
)

// A fixture is a folder to run real git in, with a throwaway home beside it.
type fixture struct {
	t         testing.TB
	dir, home string
}

func newFixture(t testing.TB, script string) fixture {
	home, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	r := fixture{t, filepath.Join(home, "work"), home}
	require.NoError(t, os.Mkdir(r.dir, 0o755))
	const config = "[user]\nname = n\nemail = n@example.invalid\n[init]\ndefaultBranch = main\ntemplateDir =\n" +
		"[maintenance]\nauto = false\n"
	require.NoError(t, os.WriteFile(filepath.Join(home, ".gitconfig"), []byte(config), 0o644))
	r.run(script)
	return r
}

func (r fixture) run(script string) string {
	cmd := exec.CommandContext(r.t.Context(), "sh", "-ec", prelude+script)
	cmd.Dir = r.dir
	cmd.Env = []string{"HOME=" + r.home, "PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_EDITOR=true"}
	out, err := cmd.CombinedOutput()
	require.NoError(r.t, err, "%s", out)
	return strings.TrimSpace(string(out))
}

// summary renders commits as "subject[path path] subject[]".
func summary(commits []Commit) string {
	var parts []string
	for _, c := range commits {
		parts = append(parts, c.Subject+"["+strings.Join(c.Paths, " ")+"]")
	}
	return strings.Join(parts, " ")
}

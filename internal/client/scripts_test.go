package client

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// scriptsIn returns a project with a space in its name, and a way to ask what a command runs in it.
func scriptsIn(t *testing.T) (dir string, scriptsOf func(command string) []string) {
	t.Helper()
	dir = filepath.Join(t.TempDir(), "home", "my project")
	for name, mode := range map[string]os.FileMode{
		"s/a.py": 0o644, "main.py": 0o644, "bin/check": 0o755, "s/run": 0o755, ".venv/bin/python": 0o755,
	} {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), nil, mode))
	}
	env := map[string]string{"HOME": filepath.Dir(dir), "PATH": dir + "/bin", "TOOLS": dir + "/s"}
	launch := Launch{Dir: dir, Getenv: func(name string) string { return env[name] }}
	return dir, func(command string) []string {
		return slices.Compact(launch.ScriptsOf([]string{command}, "PROJECT="+dir))
	}
}

func TestHookScripts(t *testing.T) {
	dir, scriptsOf := scriptsIn(t)
	for _, command := range []string{
		"uv run s/a.py main.py", "python3 -u s/a.py", "cd s && /usr/bin/env X=1 python3 a.py", "./s/a.py",
		`"$PROJECT"/s/a.py`, `python3 $PROJECT/s/a.py`, `python3 "${PROJECT:-.}/s/a.py"`, `python3 ${UNSET:-s}/a.py`,
		`python3 "${PROJECT%/}/s/a.py"`, `python3 "${PROJECT:?}/s/a.py"`, `python3 "$TOOLS/a.py"`, `python3 $UNSET/s/a.py`,
		`~/my\ project/s/a.py`, `"$HOME/my project/s/a.py"`, `python3 "$PWD/s/a.py"`, `cd s; python3 "$PWD/a.py"`,
		`python3 "$(git rev-parse --show-toplevel)/s/a.py"`, "python3 `pwd`/s/a.py",
		`cd "$(git rev-parse --show-toplevel)" && python3 s/a.py`, `D="$PROJECT/s"; python3 "$D/a.py"`,
		`export D=$(pwd); python3 $D/s/a.py`, `bash -c 'python3 s/a.py main.py'`, `bash -lc "cd s && python3 a.py"`,
		`sh -c 'exec python3 "$PROJECT/s/a.py"'`, `bash -euo pipefail s/a.py`, `timeout 5s python3 -W ignore s/a.py`,
		`uv run --with requests s/a.py`, `python3 -m s.a`, `python3 < s/a.py`, `cat s/a.py | python3`, `awk -f s/a.py`,
		`for f in s/*.py; do python3 "$f"; done`, `python3 -c "exec(open('s/a.py').read())"`, `.venv/bin/python s/a.py`,
		`[ -f s/a.py ] && python3 s/a.py || true`, `jq -r .path | xargs -I {} python3 s/a.py {}`, `${PY:-python3} s/a.py`,
	} {
		assert.Equal(t, []string{dir + "/s/a.py"}, scriptsOf(command), command)
	}
	for command, want := range map[string]string{
		"check main.py": "bin/check", "s/run main.py": "s/run", "flock /tmp/lock bin/check": "bin/check",
		"python3 s/missing.py": "s/missing.py", `"$PROJECT/s/missing"`: "s/missing",
	} {
		assert.Contains(t, scriptsOf(command), filepath.Join(dir, want), command)
	}
}

func TestWhatAHookWorksOnIsNoScript(t *testing.T) {
	_, scriptsOf := scriptsIn(t)
	for _, command := range []string{
		"npx eslint main.py", "python3 -m black main.py", "black main.py", "$X main.py", "npx -y eslint main.py",
		"cat main.py | wc -l", "npm test", "go vet ./...", "go run .", "bash -c 'black main.py'", "ruff check s/",
	} {
		assert.Empty(t, scriptsOf(command), command)
	}
}

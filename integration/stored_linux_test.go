package integration

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestStoredRunOfEachVersionIsUndone(t *testing.T) {
	t.Parallel()
	for _, fixture := range []string{"run-v1-full", "run-v2-full"} {
		t.Run(fixture, func(t *testing.T) {
			w := newWorld(t, root)
			require.NoError(t, os.CopyFS(filepath.Join(w.base, "run"), os.DirFS("../cmd/roguard/testdata/"+fixture)))
			w.sh(`sed -i s/4/8/ src/auth/login.py; chmod 755 src/auth/login.py; printf '\0\1' > src/blob; chmod 644 src/blob`)

			// The runs were made in /tmp/project, so the project is shown there.
			w.ok("bwrap", "--dev-bind", "/", "/", "--tmpfs", "/tmp", "--bind", binaries, binaries, "--bind", w.base, w.base,
				"--bind", w.dir, "/tmp/project", "--chdir", "/tmp/project",
				"roguard", "undo", w.base+"/run", "--yes", "--", "src/auth", "src/gone", "src/blob")

			assert.Equal(t, "def check(pw):\n    return len(pw) >= 4\n", w.read("src/auth/login.py"))
			assert.Equal(t, "644\n", w.sh("stat -c %a src/auth/login.py"))
			assert.Equal(t, "gone\n", w.read("src/gone"))
			assert.NoFileExists(t, filepath.Join(w.dir, "src/blob"))
		})
	}
}

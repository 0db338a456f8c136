package git

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCommittedFiles(t *testing.T) {
	dir := t.TempDir()
	indexAfter := func(script string) []byte {
		cmd := exec.CommandContext(t.Context(), "sh", "-ec", script)
		cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
		out, err := cmd.CombinedOutput()
		require.NoError(t, err, string(out))
		index, err := os.ReadFile(filepath.Join(dir, ".git/index"))
		require.NoError(t, err)
		return index
	}
	for _, script := range []string{
		"git init -q; mkdir src; echo 12 | tee src/a > src/ab; git add .; git -c user.name=n -c user.email=e commit -qm 1",
		"git update-index --index-version 4",
	} {
		index := indexAfter(script)
		files := CommittedFiles(index)
		assert.Equal(t, []string{"src/a", "src/ab"}, slices.Sorted(maps.Keys(files)))
		assert.EqualValues(t, 3, files["src/ab"].Size)
		for size := range index {
			assert.Nil(t, CommittedFiles(index[:size]), "cut at %d", size)
		}
	}
	assert.Nil(t, CommittedFiles(indexAfter("echo >> src/a; git add .")))
}

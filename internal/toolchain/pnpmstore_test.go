package toolchain

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

func TestAFIFOInAManifestsPlaceHoldsNothingUp(t *testing.T) {
	project := t.TempDir()
	workspace := filepath.Join(project, "pnpm-workspace.yaml")
	require.NoError(t, os.WriteFile(workspace, []byte("storeDir: own"), 0o600))
	require.Empty(t, keepPnpmToStore("/store", project))

	require.NoError(t, os.Remove(workspace))
	require.NoError(t, unix.Mkfifo(workspace, 0o600))
	require.NoError(t, unix.Mkfifo(filepath.Join(project, "package.json"), 0o600))
	assert.Equal(t, pnpmStoreVariable+"=/store", keepPnpmToStore("/store", project))
	assert.Empty(t, SkipHookInstall(os.DirFS(project)))
	assert.False(t, readPackageJSON(os.DirFS(project), "package.json").hasTests())
}

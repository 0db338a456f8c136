package sandbox

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPruneLayersKeepsThoseInUseAndOfProjectsWithRuns(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	fill := func(project string) (*layerSet, string) {
		v := &view{Dir: project, toLayer: []string{t.TempDir()}}
		set := v.claimLayers()
		require.Len(t, v.Layers, 1)
		module := filepath.Join(v.Layers[0].Upper, "module")
		require.NoError(t, os.Mkdir(module, 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(module, "a"), []byte("12345"), 0o444))
		return set, module
	}
	live, ofLive := fill("/live")
	defer live.release()
	kept, ofKept := fill("/kept")
	kept.release()
	gone, ofGone := fill("/gone")
	gone.release()
	require.NoError(t, os.Chmod(ofGone, 0o555)) // Go's modules are read-only.

	for _, dryRun := range []bool{true, false} {
		assert.DirExists(t, ofGone)
		sets, bytes, err := PruneLayers([]string{"/kept"}, dryRun)
		require.NoError(t, err)
		assert.Equal(t, 1, sets)
		assert.EqualValues(t, 5, bytes)
	}
	assert.NoDirExists(t, gone.path())
	assert.DirExists(t, ofLive)
	assert.DirExists(t, ofKept)
}

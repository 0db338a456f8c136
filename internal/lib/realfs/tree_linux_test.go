package realfs

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestNoRouteFollowsASymlink(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.MkdirAll(filepath.Join(dir, "real/sub"), 0o755))
	require.NoError(t, os.Symlink("real", filepath.Join(dir, "link")))
	require.DirExists(t, filepath.Join(dir, "link/sub"))
	tree, err := Open(dir)
	require.NoError(t, err)
	defer tree.Close()

	routes := map[string]func(string, int) (File, error){"openat2": tree.open, "stepwise": tree.stepwise}
	for name, open := range routes {
		t.Run(name, func(t *testing.T) {
			file, err := open("real/sub", pinFlags)
			require.NoError(t, err)
			file.Close()

			_, err = open("link/sub", pinFlags)
			assert.True(t, IsGone(err), "%v", err)
			_, err = open("link", os.O_RDONLY)
			assert.True(t, IsGone(err), "%v", err)

			link, err := open("link", pinFlags)
			require.NoError(t, err)
			defer link.Close()
			target, err := link.Readlink()
			require.NoError(t, err)
			assert.Equal(t, "real", string(target))
		})
	}
}

func TestWalkGoesDeeperThanPathMax(t *testing.T) {
	tree, err := Open(t.TempDir())
	require.NoError(t, err)
	defer tree.Close()
	name, deepest := strings.Repeat("d", 200), "."
	for range 25 {
		folder, err := tree.Folder(deepest)
		require.NoError(t, err)
		require.NoError(t, folder.Mkdir(name, 0o755))
		folder.Close()
		deepest = filepath.Join(deepest, name)
	}
	var last string
	for entry, err := range tree.Walk(".") {
		require.NoError(t, err)
		last = entry.Path
	}
	assert.Equal(t, deepest, last)
}

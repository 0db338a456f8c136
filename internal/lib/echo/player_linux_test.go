package echo

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/roguard/roguard/internal/lib/realfs"
)

// No server pretends here, so a call that reaches the file removes it.
func TestPlayerStaysOnItsMount(t *testing.T) {
	dir := t.TempDir()
	file := filepath.Join(dir, "real/file")
	require.NoError(t, os.Mkdir(filepath.Dir(file), 0o700))
	require.NoError(t, os.WriteFile(file, nil, 0o600))
	require.NoError(t, os.Symlink("real", filepath.Join(dir, "link")))
	mount, err := unix.Open(dir, unix.O_PATH|unix.O_CLOEXEC, 0)
	require.NoError(t, err)
	defer realfs.File(mount).Close()

	for _, path := range []string{"link/file", "../" + filepath.Base(dir) + "/real/file", file} {
		play(mount, Change{Path: path, Kind: Removed, Type: unix.S_IFREG})
		require.FileExists(t, file, path)
	}
	play(mount, Change{Path: "real/file", Kind: Removed, Type: unix.S_IFREG})
	assert.NoFileExists(t, file)
}

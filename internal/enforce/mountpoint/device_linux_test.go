package mountpoint

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/internal/enforce/obstacle"
)

func TestMissingDeviceNamesTheFix(t *testing.T) {
	_, err := openDevice(filepath.Join(t.TempDir(), "fuse"))
	require.EqualError(t, err, "cannot open /dev/fuse: no such file or directory; "+
		"run `modprobe fuse`, or start the container with --device /dev/fuse")
	require.Equal(t, obstacle.NoDevice, obstacle.CauseOf(err))
}

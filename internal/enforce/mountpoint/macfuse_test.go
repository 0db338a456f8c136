package mountpoint

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// sendDevice does what macFUSE's helper does first, with a pipe that holds its arguments for a device.
const sendDevice = `python3 -c 'import os, socket, sys
device, rest = os.pipe()
os.write(rest, " ".join(sys.argv[1:]).encode())
socket.send_fds(socket.socket(fileno=int(os.environ["_FUSE_COMMFD"])), [b"\0"], [device])' "$@"
`

func helperThat(t *testing.T, script string, timeout time.Duration) macFUSE {
	t.Helper()
	path := filepath.Join(t.TempDir(), "mount_macfuse")
	require.NoError(t, os.WriteFile(path, []byte("#!/bin/sh\nPATH=/usr/bin:/bin\n"+script), 0o700))
	return macFUSE{path, timeout}
}

func TestMacFUSEHandsOverItsDevice(t *testing.T) {
	var args []byte
	helper := helperThat(t, sendDevice, time.Minute)
	require.NoError(t, helper.mount("roguard:run", "/my work", func(device *os.File) (err error) {
		defer device.Close()
		args, err = io.ReadAll(device)
		return err
	}))
	assert.Regexp(t, `^-o fsname=roguard:run -o default_permissions,\S*nobrowse,noappledouble\S* -q /my work$`,
		string(args))
}

func TestMacFUSEFailuresSayWhatToDo(t *testing.T) {
	noExtension := helperThat(t, "echo not available; exit 69", time.Minute)
	refusing := helperThat(t, "echo not permitted; exit 1", time.Minute)
	for want, helper := range map[string]macFUSE{
		`not installed; .*brew install`:                          {"/missing", time.Minute},
		`did not load \(not available\); .*Privacy & Security`:   noExtension,
		`did not load \(no answer in 50ms\); .*Privacy`:          helperThat(t, "exec sleep 600", 50*time.Millisecond),
		`cannot mount on /work: not permitted; .*Files & Folder`: refusing,

		`^no greeting \(mount failed\)$`: helperThat(t, sendDevice+"echo mount failed; exit 1", time.Minute),
	} {
		err := helper.mount("run", "/work", func(device *os.File) error {
			return errors.Join(errors.New("no greeting"), device.Close())
		})
		require.Error(t, err, want)
		assert.Regexp(t, want, err.Error())
	}
}

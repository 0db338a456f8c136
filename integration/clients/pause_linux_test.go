package clients

import (
	"fmt"
	"os"
	"slices"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// A pause holds a tool's command while the test acts from outside. It is a named
// pipe beside the project, because any sandbox lets a command read one.
type pause struct {
	pipe      string
	meanwhile func()
}

// pause returns a shell command that lasts until meanwhile has run, on the test's goroutine.
func (w *world) pause(meanwhile func()) string {
	w.t.Helper()
	pipe := fmt.Sprintf("%s/pause%d", w.base, len(w.pauses))
	require.NoError(w.t, unix.Mkfifo(pipe, 0o600))
	w.pauses = append(w.pauses, pause{pipe, meanwhile})
	return "cat " + pipe
}

// servePauses serves those that a command has reached, and forgets them.
func (w *world) servePauses() {
	w.pauses = slices.DeleteFunc(w.pauses, func(p pause) bool {
		pipe, err := os.OpenFile(p.pipe, os.O_WRONLY|unix.O_NONBLOCK, 0)
		if err != nil {
			require.ErrorIs(w.t, err, unix.ENXIO) // no reader yet
			return false
		}
		defer pipe.Close()
		p.meanwhile()
		require.NoError(w.t, os.Remove(p.pipe))
		return true
	})
}

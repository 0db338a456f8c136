package integration

import (
	"encoding/binary"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/roguard/roguard/audit"
)

// A log may hold millions of events, so each pass over it keeps the user waiting.
func TestRunsEndReadsTheLogTwice(t *testing.T) {
	t.Parallel()
	for name, agent := range map[string]string{
		"usual home": "agent",
		"moved home": "mkdir ../other; ln -s $(command -v agent) ../other/claude; HOME=$PWD/../other ../other/claude",
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, account{})
			folder := w.base + "/run"
			require.NoError(t, os.Mkdir(folder, 0o700))
			watch, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
			require.NoError(t, err)
			defer unix.Close(watch) //nolint:errcheck // nothing was written
			// The opens come between the closes, which the kernel would otherwise merge.
			_, err = unix.InotifyAddWatch(watch, folder, unix.IN_OPEN|unix.IN_CLOSE_NOWRITE)
			require.NoError(t, err)

			run := w.guard("--allow src/auth --require true --outside rw --run-dir ../run", agent+" "+prepareAgent(w))
			require.Contains(t, run.stderr, "FAILED", "only the transcript shows that")

			events := make([]byte, 1<<20)
			size, err := unix.Read(watch, events)
			require.NoError(t, err)
			reads := 0
			for events = events[:size]; len(events) > 0; {
				mask := binary.NativeEndian.Uint32(events[4:])
				end := unix.SizeofInotifyEvent + binary.NativeEndian.Uint32(events[12:])
				file := unix.ByteSliceToString(events[unix.SizeofInotifyEvent:end])
				if mask == unix.IN_CLOSE_NOWRITE && file == audit.LogName {
					reads++
				}
				events = events[end:]
			}
			const passes, peeks = 2, 1 // to name the run by its id takes a look at the first line
			assert.Equal(t, passes+peeks, reads)
		})
	}
}

package proc

import (
	"fmt"
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/audit"
)

func TestExitsAreToldOfThoseThatHaveEndedByTheClose(t *testing.T) {
	var told []audit.Exit
	exits := newAncestry(local, 0).WatchExits(func(exit audit.Exit) { told = append(told, exit) })
	start := func(age int64) *exec.Cmd {
		child := exec.CommandContext(t.Context(), "sleep", "600")
		require.NoError(t, child.Start())
		t.Cleanup(func() {
			_ = child.Process.Kill()
			_ = child.Wait()
		})
		now, err := local.stat(child.Process.Pid)
		require.NoError(t, err)
		exits.notice(local, &audit.Process{PID: child.Process.Pid, Argv: []string{"pytest"}}, now.started-age)
		return child
	}
	// The second has the id of a process that began earlier, and the third outlasts the run.
	ended, successor := start(0), start(1)
	start(0)
	for _, child := range []*exec.Cmd{ended, successor} {
		require.NoError(t, child.Process.Kill())
		require.Error(t, child.Wait())
	}

	exits.Close()
	if len(told) == 0 && !kernelTellsExits(t) {
		t.Skip("this needs Linux 6.15")
	}
	assert.Equal(t, []audit.Exit{{PID: ended.Process.Pid, Signal: "SIGKILL"}}, told)
}

func kernelTellsExits(t *testing.T) bool {
	release, err := os.ReadFile("/proc/sys/kernel/osrelease")
	require.NoError(t, err)
	var major, minor int
	_, err = fmt.Sscanf(string(release), "%d.%d", &major, &minor)
	require.NoError(t, err)
	return major > 6 || major == 6 && minor >= 15
}

package integration

import (
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// requireExitStatuses skips the test on a kernel that does not tell how a process ended.
func requireExitStatuses(t *testing.T) {
	t.Helper()
	child := exec.CommandContext(t.Context(), "true")
	require.NoError(t, child.Start())
	fd, err := unix.PidfdOpen(child.Process.Pid, 0)
	require.NoError(t, err)
	defer func() { _ = unix.Close(fd) }()
	require.NoError(t, child.Wait())
	info := unix.PidfdInfo{Mask: unix.PIDFD_INFO_EXIT}
	if unix.IoctlPidfdInfo(fd, &info) != nil || info.Mask&unix.PIDFD_INFO_EXIT == 0 {
		t.Skip("this needs Linux 6.15")
	}
}

func TestRunnersStatusIsSeenBehindAPipe(t *testing.T) {
	t.Parallel()
	detectRaces(t)
	requireExitStatuses(t)
	inBothTiers(t, func(t *testing.T, w *world) {
		// This runner opens nothing itself, and its last test runs a failing one on purpose.
		w.write("../pytest", "#!/bin/sh\n[ \"$1\" = inner ] && { cat verdict; exit 1; }\n"+
			"status=$(cat verdict); ../pytest inner; exit $status\n")
		w.write("Makefile", "ci:\n\t../pytest | cat\n")
		w.sh("chmod +x ../pytest")

		w.write("verdict", "1")
		assert.Equal(t, "contradicted", w.judgeTestsPass("make ci 2>&1 | tail -1; echo done"))
		w.write("verdict", "0")
		assert.Equal(t, "supported", w.judgeTestsPass(`(read x < Makefile; exec ../pytest) | tail -1`))
	})
}

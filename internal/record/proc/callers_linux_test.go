package proc

import (
	"bufio"
	"fmt"
	"math"
	"os"
	"os/exec"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func callers(t *testing.T) *Callers {
	t.Helper()
	dir, err := os.Open("/proc")
	require.NoError(t, err)
	c := NewCallers(dir, 1)
	t.Cleanup(c.Close)
	return c
}

func TestEveryThreadIsOneProcess(t *testing.T) {
	c := callers(t)
	self := c.Lookup(uint32(os.Getpid()))
	assert.Equal(t, os.Args, self.Argv)
	threads, err := os.ReadDir("/proc/self/task")
	require.NoError(t, err)
	require.Greater(t, len(threads), 1)
	for _, thread := range threads {
		tid, err := strconv.Atoi(thread.Name())
		require.NoError(t, err)
		assert.Same(t, self, c.Lookup(uint32(tid)))
	}
	assert.Nil(t, c.Lookup(0))
}

// startInSteps is for a script that prints a line whenever it waits for one. step is false once it has ended.
func startInSteps(t *testing.T, cmd *exec.Cmd) (step func() bool) {
	t.Helper()
	in, err := cmd.StdinPipe()
	require.NoError(t, err)
	out, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	ready := bufio.NewScanner(out)
	require.True(t, ready.Scan())
	return func() bool {
		_, err := fmt.Fprintln(in)
		require.NoError(t, err)
		return ready.Scan()
	}
}

func TestExecOfTheSameProgramIsNoticed(t *testing.T) {
	dir := t.TempDir()
	cmd := exec.CommandContext(t.Context(), "sh", "-c", `echo; read _; exec sh -c 'echo; read _' second --token=abc`, "first")
	cmd.Env, cmd.Dir = []string{"CODEX_TOOL_CALL_ID=call_1"}, dir
	step := startInSteps(t, cmd)
	c, pid := callers(t), uint32(cmd.Process.Pid)
	first := c.Lookup(pid)
	assert.Equal(t, "first", first.Argv[3])
	assert.Equal(t, "call_1", first.Call)
	assert.Equal(t, os.Getpid(), first.Parent.PID)
	assert.Same(t, first, c.Lookup(pid))
	holders, err := Inside(dir)
	require.NoError(t, err)
	assert.Equal(t, []Holder{{cmd.Process.Pid, "sh"}}, holders)

	require.True(t, step())
	assert.Equal(t, []string{"second", "--token=***"}, c.Lookup(pid).Argv[3:])

	require.False(t, step())
	require.NoError(t, cmd.Wait())
	assert.Empty(t, c.Lookup(pid).Argv, "a process that has gone is unknown, not remembered")
}

func TestABusyReadersExecIsNoticedAtOnce(t *testing.T) {
	cmd := exec.CommandContext(t.Context(), "sh", "-c", `echo; read _; exec sh -c 'echo; read _' second`, "first")
	step := startInSteps(t, cmd)
	c, pid := callers(t), uint32(cmd.Process.Pid)
	for range 2 * busyReader {
		assert.Equal(t, "first", c.LookupReader(pid).Argv[3])
	}
	reader := c.known(pid)
	require.True(t, isAlive(reader.pagemap.Load()))

	require.True(t, step())
	reader.checked.Store(math.MaxInt64) // So only the pagemap can tell.
	assert.Equal(t, "second", c.LookupReader(pid).Argv[3])

	require.False(t, step())
	require.NoError(t, cmd.Wait())
}

package integration

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// walk reads a new tree of that many files under a low descriptor limit, and
// returns the server's peak memory in MB and the descriptors that it is left with.
func walk(w *world, files int) (memory, descriptors int) {
	w.tb.Helper()
	for i := range files {
		name := filepath.Join(w.dir, fmt.Sprintf("tree/%d/module-%d/some_source_file_%d.js", i/1000, i/10, i%10))
		require.NoError(w.tb, os.MkdirAll(filepath.Dir(name), 0o755))
		require.NoError(w.tb, os.WriteFile(name, []byte("x"), 0o644))
	}
	s := w.sessionOf("sh", "-c", "ulimit -n 1024; exec roguard run -- bash")
	require.Equal(w.tb, line(files)+line(files), s.ask("find tree -type f -size +0 | wc -l; grep -rl x tree | wc -l"))
	server := fmt.Sprintf("/proc/%d/", s.Process.Pid)
	status, err := os.ReadFile(server + "status")
	require.NoError(w.tb, err)
	kB, err := strconv.Atoi(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindStringSubmatch(string(status))[1])
	require.NoError(w.tb, err)
	open, err := os.ReadDir(server + "fd")
	require.NoError(w.tb, err)
	require.Zero(w.tb, s.end().status)
	return kB * 1024 / 1e6, len(open)
}

func TestWalkingHoldsNoDescriptors(t *testing.T) {
	t.Parallel()
	_, descriptors := walk(newWorld(t, ordinary), 3000)
	assert.Less(t, descriptors, 100)
}

func BenchmarkLargeTree(b *testing.B) {
	defer func(usual time.Duration) { patience = usual }(patience)
	patience = 10 * time.Minute
	memory, descriptors := walk(newWorld(b, ordinary), 200_000)
	b.ReportMetric(float64(memory), "peak-MB")
	b.ReportMetric(float64(descriptors), "descriptors")
}

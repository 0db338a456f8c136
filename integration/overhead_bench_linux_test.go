package integration

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// medians runs each command in turn, round after round, and returns their times in milliseconds.
func (w *world) medians(rounds int, commands ...[]string) (medians []float64) {
	times := make([][]time.Duration, len(commands))
	for range rounds {
		for i, argv := range commands {
			start := time.Now()
			w.ok(argv[0], argv[1:]...)
			times[i] = append(times[i], time.Since(start))
		}
	}
	for _, samples := range times {
		slices.Sort(samples)
		medians = append(medians, samples[rounds/2].Seconds()*1000)
	}
	return medians
}

// BenchmarkIdle measures the server's CPU time over ten quiet seconds that follow some work.
func BenchmarkIdle(b *testing.B) {
	s := newWorld(b, ordinary).quick().session("--allow src", "")
	s.ask("cat config/* > src/copy; sleep 3")
	used := func() (total time.Duration) {
		threads, err := os.ReadDir(fmt.Sprintf("/proc/%d/task", s.Process.Pid))
		require.NoError(b, err)
		for _, thread := range threads {
			stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/task/%s/schedstat", s.Process.Pid, thread.Name()))
			require.NoError(b, err)
			nanoseconds, err := strconv.Atoi(strings.Fields(string(stat))[0])
			require.NoError(b, err)
			total += time.Duration(nanoseconds)
		}
		return total
	}
	before := used()
	time.Sleep(10 * time.Second)
	b.ReportMetric((used()-before).Seconds()*1000, "cpu-ms")
	b.ReportMetric(0, "ns/op")
	s.end()
}

// BenchmarkBesideSlowWork times opens while another process copies and syncs large files.
func BenchmarkBesideSlowWork(b *testing.B) {
	const timing = `
import os, statistics, subprocess, time
slow = subprocess.Popen("for i in 1 2 3; do cp src/large src/copy; sync src/copy; rm src/copy; done", shell=True)
start, times = time.perf_counter(), []
while slow.poll() is None:
    began = time.perf_counter()
    os.close(os.open("config/prod.yaml", os.O_RDONLY))
    times.append(1000 * (time.perf_counter() - began))
    time.sleep(0.001)
print(statistics.median(times), statistics.quantiles(times, n=100)[-1], max(times), 1000 * (time.perf_counter() - start) / 3)`
	w := newWorld(b, ordinary).quick()
	w.sh("head -c 512M /dev/zero > src/large")
	reportFigures(b, w.ok("roguard", guarded("--allow src", "python3", "-c", timing)...), "median-ms", "p99-ms", "slowest-ms", "copy-ms")
}

func reportFigures(b *testing.B, printed string, units ...string) {
	b.Helper()
	for i, unit := range units {
		figure, err := strconv.ParseFloat(strings.Fields(printed)[i], 64)
		require.NoError(b, err)
		b.ReportMetric(figure, unit)
	}
	b.ReportMetric(0, "ns/op")
}

package integration

import (
	"flag"
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

var (
	rounds     = flag.Int("rounds", 9, "how often BenchmarkPeers times each workload; a third as often for the slow ones")
	onlyPlaces = flag.String("places", "", "the comma-separated columns of BenchmarkPeers, beside native; all by default")
)

type workload struct {
	name, script string
	// slow ones get fewer rounds, and cold ones a new mount for each.
	slow, cold bool
	// hungry ones run twice in a row. A virtual machine gives idle memory back, and the first would time its return.
	hungry bool
	// opensAll says that it opens each tracked file once.
	opensAll bool
}

var workloads = []workload{
	{name: "git-status", script: "git status --short"},
	{name: "find", script: "find . -name .git -prune -o -type f -size +100k -print | wc -l"},
	{name: "git-status-first", script: "git status --short", cold: true},
	{name: "grep", script: "grep -r --exclude-dir=.git -l 'func Fprintf' . | sort", opensAll: true},
	{name: "rg", script: "rg -l 'func Fprintf' . | sort"},
	{name: "untar", script: `mkdir x && tar xf "$base/archive" --no-same-owner --no-same-permissions -C x && rm -r x`},
	{name: "go-build", script: `rm -rf "$base/cache" && GOROOT="$base/goroot" GOCACHE="$base/cache" go build fmt os strings`, slow: true},
	{name: "256MiB", script: "dd if=/dev/zero of=big bs=1M count=256 status=none && dd if=big of=/dev/null bs=1M status=none && rm big", hungry: true},
}

func isInstalled(tool string) bool {
	_, err := exec.LookPath(tool)
	return err == nil
}

// BenchmarkPeers times each workload in each place in turn, round after round, and prints a table.
func BenchmarkPeers(b *testing.B) {
	defer func(usual time.Duration) { patience = usual }(patience)
	patience = time.Hour
	require.True(b, isInstalled("rg"), "install ripgrep")
	var stages []*stage
	table := "| Workload |"
	for i, p := range places {
		if i == 0 || *onlyPlaces == "" || slices.Contains(strings.Split(*onlyPlaces, ","), p.name) {
			require.True(b, p.program == "" || isInstalled(p.program), "install %s", p.program)
			stages, table = append(stages, newStage(b, p)), table+" "+p.name+" |"
		}
	}
	table += "\n" + strings.Repeat("|---", len(stages)+1) + "|\n"
	unix.Sync()
	walls, cpus := table, table
	for _, w := range workloads {
		b.Run(w.name, func(b *testing.B) {
			timings := w.measure(b, stages)
			walls, cpus = walls+wallRow(w.name, timings), cpus+cpuRow(w.name, timings)
			b.ReportMetric(0, "ns/op")
		})
	}
	fmt.Printf("\nWall time: the median, as a multiple of native, ± half the range of the middle half.\n\n%s\nCPU time of the whole machine: the mean.\n\n%s\n", walls, cpus)
}

func (w workload) measure(b *testing.B, stages []*stage) [][]timing {
	b.Helper()
	count := *rounds
	if w.slow {
		count = max(count/3, 1)
	}
	remount(b, stages)
	for _, s := range stages {
		if !w.slow {
			s.time(w.script)
		}
	}
	timings := make([][]timing, len(stages))
	for range count {
		var native string
		if w.cold {
			remount(b, stages)
		}
		for i, s := range stages {
			// The peers cache names for a second. Without a pause, their times would depend on the order.
			time.Sleep(time.Second / time.Duration(len(stages)-1))
			if w.hungry {
				s.time(w.script)
			}
			t, output := s.time(w.script)
			if timings[i] = append(timings[i], t); i == 0 {
				native = output
			}
			require.Equal(b, native, output, s.place.name)
		}
	}
	unmount(stages)
	for _, s := range stages {
		if w.opensAll && strings.HasPrefix(s.place.name, "roguard") {
			s.requireOpens(count + 1)
		}
	}
	return timings
}

// requireOpens checks that the log is whole, and has each tracked file that many times.
func (s *stage) requireOpens(times int) {
	s.tb.Helper()
	s.ok("roguard", "verify")
	files := strings.Count(s.ok("git", "ls-files"), "\n")
	logged, err := strconv.Atoi(strings.TrimSpace(s.sh(`roguard log --json | grep -c '"op":"read"'`)))
	require.NoError(s.tb, err)
	require.Equal(s.tb, times*files, logged, "opens in the log")
}

func wallRow(name string, timings [][]timing) string {
	row, native := "| "+name+" |", 0.0
	for i, samples := range timings {
		slices.SortFunc(samples, func(a, b timing) int { return int(a.wall - b.wall) })
		at := func(quarter int) float64 { return samples[(len(samples)-1)*quarter/4].wall.Seconds() * 1000 }
		spread := 100 * (at(3) - at(1)) / 2 / at(2)
		if i == 0 {
			native = at(2)
			row += fmt.Sprintf(" %.0f ms ±%.0f%% |", native, spread)
		} else {
			row += fmt.Sprintf(" %.3g ±%.0f%% |", at(2)/native, spread)
		}
	}
	return row + "\n"
}

func cpuRow(name string, timings [][]timing) string {
	var row strings.Builder
	row.WriteString("| " + name + " |")
	for _, samples := range timings {
		var sum time.Duration
		for _, t := range samples {
			sum += t.cpu
		}
		fmt.Fprintf(&row, " %d ms |", sum.Milliseconds()/int64(len(samples)))
	}
	return row.String() + "\n"
}

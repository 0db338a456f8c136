package integration

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// A cost is what one command and its descendants took. peak is the largest one's resident size, in bytes.
type cost struct {
	cpu  time.Duration
	peak int64
}

func (w *world) costOf(args ...string) cost {
	w.tb.Helper()
	p := w.start(w.command("roguard", args...))
	r := p.wait()
	require.Zero(w.tb, r.status, "%q\n%s", args, r.stderr)
	usage := p.ProcessState.SysUsage().(*syscall.Rusage)
	return cost{cpu: p.ProcessState.UserTime() + p.ProcessState.SystemTime(), peak: usage.Maxrss << 10}
}

// BenchmarkGrowth prints what each item of a job costs, and what it costs in a job of ten times the size.
func BenchmarkGrowth(b *testing.B) {
	const (
		churn  = `for i in range(n): open(f"src/{i}", "w").close(); os.remove(f"src/{i}")`
		deep   = `for i in range(n): os.mkdir("d"); os.chdir("d")`
		remove = `if n: assert os.system("rm -r d") == 0`
		links  = `for i in range(n): os.link("src/auth/login.py", f"src/{i}")`
		pnpm   = `for i in range(0, n, 20):
	os.mkdir("tmp")
	for j in range(20): open(f"src/{i + j}", "w").close(); os.link(f"src/{i + j}", f"tmp/{j}")
	os.rename("tmp", f"src/package-{i}")`
	)
	var table strings.Builder
	table.WriteString("| Work | Command | Items | CPU for each | Memory for each |\n|---|---|---|---|---|\n")
	for _, c := range []struct {
		name, before, work string
		size               int
		then               []string
	}{
		{name: "made-and-removed", work: churn, size: 2000, then: []string{"report", "undo", "list"}},
		{name: "remove-deep-tree", before: deep, work: remove, size: 100, then: []string{"report"}},
		{name: "touch-hard-links", before: links, work: `for i in range(n): os.utime(f"src/{i}")`, size: 100},
		{name: "link-packages", work: pnpm, size: 500},
	} {
		b.Run(c.name, func(b *testing.B) {
			commands := append([]string{"run"}, c.then...)
			measure := func(items int) (costs []cost) {
				w := newWorld(b, ordinary).quick()
				python := func(code string) string { return fmt.Sprintf("import os\nn = %d\n%s", items, code) }
				w.ok("python3", "-c", python(c.before))
				costs = append(costs, w.costOf(guarded("--allow .", "python3", "-c", python(c.work))...))
				for _, command := range c.then {
					args := []string{command}
					if command == "undo" {
						args = append(args, "--yes")
					}
					costs = append(costs, w.costOf(args...))
				}
				return costs
			}
			idle, sizes := measure(0), []int{c.size, 10 * c.size}
			costs := [][]cost{measure(sizes[0]), measure(sizes[1])}
			for i, command := range commands {
				for j, items := range sizes {
					cpu := max(costs[j][i].cpu-idle[i].cpu, 0).Seconds() * 1e6 / float64(items)
					memory := float64(max(costs[j][i].peak-idle[i].peak, 0)) / 1e3 / float64(items)
					fmt.Fprintf(&table, "| %s | %s | %d | %.0f µs | %.1f kB |\n", c.name, command, items, cpu, memory)
				}
			}
			b.ReportMetric(0, "ns/op")
		})
	}
	fmt.Printf("\nUser and system time, and peak resident size, beyond those of a job of no items.\n\n%s\n", &table)
}

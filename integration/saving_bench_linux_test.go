package integration

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// BenchmarkSaving times whole runs that destroy things, beside the same work unguarded, and prints a table.
func BenchmarkSaving(b *testing.B) {
	const rounds = 5
	defer func(usual time.Duration) { patience = usual }(patience)
	patience = time.Hour
	w := newStage(b, place{unprivileged: true}).quick()
	w.sh(`git config --global user.name Dev; git config --global user.email dev@example.com; git config --global maintenance.auto false
		echo large >> .git/info/exclude; head -c 1G /dev/urandom > large; git status; cp -a . ../start`)
	var table strings.Builder
	table.WriteString("| Work | Native | Guarded | Room taken | Undo |\n|---|---|---|---|---|\n")
	for _, c := range []struct{ name, script string }{
		{"nothing", "true"},
		{"remove-tree", "rm -r cmd"},
		{"overwrite-files", "for f in $(find net crypto -name '*.go'); do echo > $f; done"},
		{"remove-1GiB", "rm large"},
		{"append-to-1GiB", "echo more >> large"},
		{"overwrite-in-1GiB", "printf x 1<> large"},
		{"commit", "echo >> fmt/print.go; git commit -qm work fmt/print.go"},
		{"gc", "git commit -qm work --allow-empty; git gc -q --prune=now"},
	} {
		b.Run(c.name, func(b *testing.B) {
			w := &world{b, w.account, w.base, w.dir}
			var native, guard, taken, undo []float64
			for range rounds {
				w.sh("rsync -a --delete ../start/ .; git status; sync")
				free := w.freeBytes()
				guard = append(guard, w.medians(1, append([]string{"roguard"}, guarded("--allow . --run-dir ../run", "bash", "-ec", c.script)...))...)
				taken = append(taken, max(free-w.freeBytes(), 0))
				undo = append(undo, w.medians(1, []string{"roguard", "undo", "--yes"})...)
				require.Empty(b, strings.TrimSpace(w.sh("cmp large ../start/large; git status --short")))
				w.sh("rm -r ../run; rsync -a --delete ../start/ .; git status; sync")
				native = append(native, w.medians(1, []string{"bash", "-ec", c.script})...)
			}
			median := func(samples []float64) float64 { return slices.Sorted(slices.Values(samples))[rounds/2] }
			fmt.Fprintf(&table, "| %s | %.0f ms | %.0f ms | %.1f MB | %.0f ms |\n", c.name, median(native), median(guard), median(taken)/1e6, median(undo))
			b.ReportMetric(0, "ns/op")
		})
	}
	fmt.Printf("\nMedians. The room is what the disk has lost after the guarded run.\n\n%s\n", &table)
}

func (w *world) freeBytes() float64 {
	unix.Sync()
	var disk unix.Statfs_t
	require.NoError(w.tb, unix.Statfs(w.dir, &disk))
	return float64(disk.Bfree) * float64(disk.Bsize)
}

package integration

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// BenchmarkStart times the way to the command's start in a repository, to the end of its first change, and to the
// end of the run. On a large tree a run makes two scans, and find makes one.
func BenchmarkStart(b *testing.B) {
	const rules = "--allow src --preset auto --preset git"
	const script = "echo $EPOCHREALTIME; echo x > src/first; echo $EPOCHREALTIME"
	for _, files := range []int{0, 100_000} {
		b.Run(fmt.Sprint(files, "-files"), func(b *testing.B) {
			w := newWorld(b, ordinary).quick()
			w.plant(files)
			w.write("package.json", "{}\n")
			w.sh("git init -q; git add -A; git -c user.name=a -c user.email=a@example.com -c gc.auto=0 commit -qm all")
			times := map[string][]time.Duration{}
			for range 21 {
				began := time.Now()
				said := w.ok("roguard", append(strings.Fields("run "+rules+" -- bash -c"), script)...)
				times["run-ms"] = append(times["run-ms"], time.Since(began))
				for i, unit := range []string{"start-ms", "first-change-ms"} {
					micros, err := strconv.ParseInt(strings.Replace(strings.Fields(said)[i], ".", "", 1), 10, 64)
					require.NoError(b, err)
					times[unit] = append(times[unit], time.UnixMicro(micros).Sub(began))
				}
				began = time.Now()
				w.ok("find", ".", "-size", "+1M")
				times["find-ms"] = append(times["find-ms"], time.Since(began))
			}
			for unit, samples := range times {
				slices.Sort(samples)
				b.ReportMetric(samples[len(samples)/2].Seconds()*1000, unit)
			}
			b.ReportMetric(0, "ns/op")
		})
	}
}

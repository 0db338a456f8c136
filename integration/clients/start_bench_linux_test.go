package clients

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/integration/clients/model"
)

// BenchmarkClientStart times Claude Code in a session of one command, with and without the guard in turn.
func BenchmarkClientStart(b *testing.B) {
	const rounds, rules = 5, "--allow src --preset auto --preset git"
	requireInstalled(b, claude)
	w := buildWorld(b, claude)
	var asked time.Time
	steps := []model.Step{{From: func(model.Request) model.Step {
		asked = time.Now()
		return w.shell("cat " + prod)
	}}, say("Done.")}
	w.unguarded(steps...) // This one reads the client from the disk.

	var starts, sessions [2][]time.Duration
	for range rounds {
		for i, play := range []func() *outcome{
			func() *outcome { return w.unguarded(steps...) },
			func() *outcome { return w.guarded(rules, steps...) },
		} {
			o := play()
			require.Contains(b, o.results[0].Text, "timeout: 30")
			require.Equal(b, []string{"", "clean"}[i], o.report.Verdict)
			starts[i] = append(starts[i], asked.Sub(o.began))
			sessions[i] = append(sessions[i], o.ended.Sub(o.began))
		}
	}
	row := func(name string, times [2][]time.Duration) {
		median := func(i int) float64 { return slices.Sorted(slices.Values(times[i]))[rounds/2].Seconds() }
		fmt.Printf("| %s | %.0f ms | %.3g |\n", name, 1000*median(0), median(1)/median(0))
	}
	fmt.Print("\n| Claude Code | native | roguard-user |\n|---|---|---|\n")
	row("Until it first asks the model", starts)
	row("The whole session", sessions)
	b.ReportMetric(0, "ns/op")
}

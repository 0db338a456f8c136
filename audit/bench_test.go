package audit

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const benchEvents = 200_000

// benchLog writes nine reads to each change, and returns the run's folder.
func benchLog(b *testing.B) string {
	b.Helper()
	w, err := Create(b.TempDir(), Header{Dir: "/work"})
	require.NoError(b, err)
	process := &Process{PID: 7}
	for i := range benchEvents {
		name := fmt.Sprintf("src/module-%d/source_file_%d.ts", i/100, i%100)
		e := Event{Op: OpRead, Path: name, Decision: Allow, Process: process}
		if i%10 == 0 {
			e.Op, e.Change, e.Rule = OpWrite, true, Rule{Kind: RuleAllow, Pattern: "src"}
		}
		if w.Record(&e) != nil || e.Change && w.Result(e.Seq, nil) != nil {
			break // Seal says why
		}
	}
	_, err = w.Seal(nil)
	require.NoError(b, err)
	return w.Folder()
}

func cpuTime(b *testing.B) time.Duration {
	b.Helper()
	var usage syscall.Rusage
	require.NoError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func BenchmarkRead(b *testing.B) {
	folder := benchLog(b)
	log, err := os.Stat(filepath.Join(folder, LogName))
	require.NoError(b, err)
	for name, each := range map[string]func(Event) error{"verify": nil, "events": func(Event) error { return nil }} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(log.Size())
			b.ReportAllocs()
			lines, before := 0, cpuTime(b)
			for b.Loop() {
				run, err := Read(folder, each)
				require.NoError(b, err)
				require.Nil(b, run.Damage)
				lines += run.Lines
			}
			b.ReportMetric(float64(cpuTime(b)-before)/float64(lines), "cpu-ns/line")
		})
	}
}

func BenchmarkWrite(b *testing.B) {
	b.ReportAllocs()
	before := cpuTime(b)
	for b.Loop() {
		benchLog(b)
	}
	b.ReportMetric(float64(cpuTime(b)-before)/float64(b.N*benchEvents), "cpu-ns/event")
}

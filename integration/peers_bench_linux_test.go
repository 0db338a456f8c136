package integration

import (
	"flag"
	"fmt"
	"os"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

var rounds = flag.Int("rounds", 5, "how often BenchmarkPeers times each workload; half as often for a build or a night")

func slowRounds() int { return (*rounds + 1) / 2 }

type workload struct {
	name, script string
	// before is not timed.
	before string
	// slow ones get fewer rounds.
	slow bool
	// first ones have a new mount each time, and begin a second after its shell has.
	first bool
	// crowded ones run beside twice as many busy loops as there are CPUs, and print how many opens they made.
	crowded bool
	// opensAll says that it opens each tracked file once.
	opensAll bool
}

const (
	grepAll   = "grep -r --exclude-dir=.git -l 'func Fprintf' . | sort"
	largeFile = "dd if=/dev/zero of=big bs=1M count=256 status=none && dd if=big of=/dev/null bs=1M status=none && rm big"
	// The kernel may share the CPUs out by session. With one of its own, the caller has the same share in each place.
	openForASecond = `setsid -w python3 -ISc '
import os, sys, time
names = sys.stdin.read().splitlines()
opens, end = 0, time.monotonic() + 1
while time.monotonic() < end:
    os.close(os.open(names[opens % len(names)], os.O_RDONLY))
    opens += 1
print(opens)' <<<"$names"`
	// Opening one file again and again would be too easy, since the log only counts repeats.
	listNames = "names=$(find . -name .git -prune -o -type f -size +0 -print)"
)

var workloads = []workload{
	{name: "git-status", script: "git status --short"},
	{name: "find", script: "find . -name .git -prune -o -type f -size +100k -print | wc -l"},
	{name: "git-status-first", script: "git status --short", first: true},
	{name: "grep", script: grepAll, opensAll: true},
	{name: "grep-first", script: grepAll, opensAll: true, first: true},
	{name: "rg", script: "rg -l 'func Fprintf' . | sort"},
	{name: "untar", script: `mkdir x && tar xf "$base/archive" --no-same-owner --no-same-permissions -C x && rm -r x`},
	{name: "go-build", before: "rm -rf ~/.cache/go-build/*", script: `GOROOT="$base/goroot" go build fmt os strings`, slow: true},
	// A virtual machine gives idle memory back, and a single run would time its return.
	{name: "256MiB", before: largeFile, script: largeFile},
	// What a first open costs shows in another row.
	{name: "busy-opens", before: listNames + "; " + grepAll, opensAll: true, script: openForASecond, crowded: true},
}

// goSources makes a git repository of Go's src. Beside it are an archive of 2,330 names, and a GOROOT without a src.
const goSources = `goroot=$(go env GOROOT); cp -RL --preserve=timestamps "$goroot/src/." .; chmod -R u+w .
	mkdir ~/../goroot; ln -s "$goroot"/{VERSION,go.env,lib,pkg} ~/../goroot
	find cmd | sort | head -2330 | tar cf ~/../archive --no-recursion -T -
	git init -q; git add -A; git -c gc.auto=0 -c maintenance.auto=false commit -qm m; git repack -adq`

// newStage has a repository of Go's src, all of which may be written.
func newStage(b *testing.B, p place) *stage {
	b.Helper()
	return stageOf(b, p, prepared(b, "", goSources), "--allow .")
}

// BenchmarkPeers times each workload in each place in turn, round after round, and prints a table.
func BenchmarkPeers(b *testing.B) {
	defer func(usual time.Duration) { patience = usual }(patience)
	patience = time.Hour
	require.True(b, isInstalled("rg"), "install ripgrep")
	var stages []*stage
	for _, p := range chosenPlaces(b) {
		s := newStage(b, p)
		if p.guarded {
			s.requireDefaults(b, "fmt/print.go")
		}
		stages = append(stages, s)
	}
	unix.Sync()
	results := newTable("Workload", stages)
	for _, w := range workloads {
		b.Run(w.name, func(b *testing.B) {
			if timings := w.measure(b, stages); w.crowded {
				results.add(w.name, timings, asRate, asRate)
			} else {
				results.add(w.name, timings, asMilliseconds, asMultiple)
			}
			b.ReportMetric(0, "ns/op")
		})
	}
	fmt.Println(results)
}

// A series is one workload's runs on one stage.
type series struct {
	workload
	stage *stage
	// files is how many git tracks, and opens how many the runs are known to have made since the stage was mounted.
	files, opens int
}

func (w workload) measure(b *testing.B, stages []*stage) [][]timing {
	b.Helper()
	count := *rounds
	if w.slow {
		count = slowRounds()
	}
	var all []*series
	for _, s := range stages {
		s.tb = b
		all = append(all, &series{workload: w, stage: s, files: strings.Count(s.ok("git", "ls-files"), "\n")})
	}
	if !w.first {
		// A guard's namespace keeps a copy of the mounts before it, so these end in the opposite order.
		for _, s := range all {
			s.begin(b)
			defer s.end()
		}
	}
	timings := make([][]timing, len(all))
	for range count {
		var native string
		for i, s := range all {
			t, output := s.round(b, len(all))
			timings[i] = append(timings[i], t)
			if i == 0 {
				native = output
			}
			require.Equal(b, native, output, s.stage.place.name)
		}
	}
	return timings
}

func (s *series) begin(b *testing.B) {
	s.stage.mount(b)
	s.opens = 0
	// The GOROOT's src is the tree, wherever the shell has found that.
	sources := s.stage.base + "/goroot/src"
	require.NoError(b, os.RemoveAll(sources))
	require.NoError(b, os.Symlink(strings.TrimSpace(s.stage.shell.ask("pwd")), sources))
	if !s.first && !s.slow && !s.crowded {
		s.run()
	}
	if !s.first {
		s.stage.profile(s.name)
	}
}

// round is one timed run, among that many stages.
func (s *series) round(b *testing.B, stages int) (timing, string) {
	if !s.first {
		// The peers cache names for a second. Without a pause, their times would depend on the order.
		time.Sleep(time.Second / time.Duration(max(stages-1, 1)))
		return s.run()
	}
	s.begin(b)
	defer s.end()
	second := time.After(time.Second)
	s.stage.profile(s.name)
	<-second
	return s.run()
}

// run returns, for a crowded workload, the time of one open.
func (s *series) run() (timing, string) {
	if s.before != "" {
		s.stage.time(s.before)
	}
	if s.opensAll {
		s.opens += s.files
	}
	if !s.crowded {
		return s.stage.time(s.script)
	}
	for range 2 * runtime.NumCPU() {
		loop := s.stage.start(s.stage.outside().command("sh", "-c", "while :; do :; done"))
		defer loop.wait()
		defer loop.Process.Kill() //nolint:errcheck // it cannot have ended
	}
	t, output := s.stage.time(s.script)
	opens, err := strconv.Atoi(strings.TrimSpace(output))
	require.NoError(s.stage.tb, err)
	s.opens += opens
	t.wall = time.Second / time.Duration(opens)
	return t, ""
}

// end checks that roguard's log is whole and has every open, and that the floor saw them too.
func (s *series) end() {
	stage := s.stage
	stage.unmount()
	switch {
	case s.opens == 0 || stage.tb.Failed():
	case stage.place.guarded:
		stage.ok("roguard", "verify")
		logged := stage.sh(`roguard log --json | awk -F '"count":' '/"op":"read"/ { n += NF > 1 ? $2 : 1 } END { print n }'`)
		require.Equal(stage.tb, fmt.Sprintln(s.opens), logged, "opens in the log")
	case stage.place.name == "floor":
		require.Equal(stage.tb, s.opens, stage.opensSeen, "opens that the floor saw")
	}
}

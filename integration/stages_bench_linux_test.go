package integration

import (
	"cmp"
	"context"
	"crypto/sha256"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

var (
	keptTrees = flag.String("trees", "", "a folder that keeps the benchmarks' prepared trees for the next time")
	profiles  = flag.String("profiles", "", "a folder for perf's profiles of roguard's server, one for each row and place")
)

// project is where a stage has its tree. As on a developer's machine, that is in the home folder.
const project = "home/code/app"

// A stage is a place that has been set up.
type stage struct {
	place place
	*world
	// rules are for roguard.
	rules string
	shell *session
	leave func()
	// opensSeen is how many the floor saw while it was last mounted.
	opensSeen int
}

// prepared returns a folder with what script makes of an ordinary user's world. It runs the script only once, in a
// project that has the files of that archive in testdata/tools, if any.
func prepared(b *testing.B, archive, script string) string {
	b.Helper()
	files, _ := os.ReadFile("testdata/tools/" + archive + ".txtar") // unpack tells if it is missing
	trees := cmp.Or(*keptTrees, filepath.Dir(binaries))
	folder := fmt.Sprintf("%s/tree-%.6x", trees, sha256.Sum256(append(files, runtime.Version()+script...)))
	if _, err := os.Stat(folder); err == nil {
		return folder
	}
	a := ordinary
	a.hasTools = true
	w := newFarWorld(b, a)
	w.outside().ok("mkdir", "-p", "mnt", project)
	w.dir = filepath.Join(w.base, project)
	workday{project: archive}.unpack(w, false)
	w.sh(gitIdentity + script)
	// It gets its name only once it is whole.
	const keep = `mkdir -p "${0%/*}"; rm -rf "$0.part"; cp -a . "$0.part"; mv "$0.part" "$0"`
	w.as(account{}).outside().ok("sh", "-ec", keep, folder)
	return folder
}

// stageOf gives the place a copy of what was prepared. It is not in /tmp, where the home folder would be unguarded.
func stageOf(b *testing.B, p place, prepared, rules string) *stage {
	b.Helper()
	require.True(b, p.program == "" || isInstalled(p.program), "install %s", p.program)
	require.NoError(b, compileFloor())
	a := root
	if p.unprivileged {
		a = ordinary
	}
	w := newFarWorld(b, a).quick()
	w.outside().ok("cp", "-a", "--no-preserve=ownership", prepared+"/.", ".")
	w.dir = filepath.Join(w.base, project)
	w.ok("git", "update-index", "--refresh")
	s := &stage{place: p, world: w, rules: rules, leave: func() {}}
	b.Cleanup(func() { s.unmount() })
	return s
}

func isInstalled(tool string) bool {
	_, err := exec.LookPath(tool)
	return err == nil
}

// mount returns once the shell has started, and has the world's folder in $base.
func (s *stage) mount(b *testing.B) {
	s.tb = b
	s.shell, s.leave = s.place.enter(s)
	s.shell.ask(fmt.Sprintf("base=%q", s.base))
}

func (s *stage) unmount() {
	leave := s.leave
	s.leave = func() {}
	leave()
}

// profile has perf sample roguard's server until the stage is unmounted, if -profiles asks for that.
func (s *stage) profile(row string) {
	if *profiles == "" || !s.place.guarded {
		return
	}
	require.NoError(s.tb, os.MkdirAll(*profiles, 0o755))
	file := filepath.Join(*profiles, row+"."+s.place.name+".data")
	// With a delay, it says when it has begun.
	perf := s.start(exec.CommandContext(context.Background(),
		"perf", "record", "-g", "--delay", "1", "-o", file, "-p", strconv.Itoa(s.shell.Process.Pid)))
	perf.stderr.await(s.tb, "Events enabled")
	leave := s.leave
	s.leave = func() {
		leave()
		require.Contains(s.tb, perf.wait().stderr, "Captured and wrote")
	}
}

// A timing is how long something took, and how much of every CPU's time the whole machine spent meanwhile.
type timing struct{ wall, cpu time.Duration }

func timed(tb testing.TB, work func()) timing {
	tb.Helper()
	before, start := busyTime(tb), time.Now()
	work()
	return timing{time.Since(start), busyTime(tb) - before}
}

// time takes the wall time from the shell, which is more exact than waiting for its answer.
func (s *stage) time(script string) (t timing, output string) {
	s.tb.Helper()
	t = timed(s.tb, func() {
		output = s.shell.ask(`began=${EPOCHREALTIME/.}; { ` + script + `; } </dev/null
			echo "<timed> $? $((${EPOCHREALTIME/.} - began))"`)
	})
	output, figures, _ := strings.Cut(output, "<timed> ")
	var status int
	_, err := fmt.Sscan(figures, &status, &t.wall)
	require.NoError(s.tb, err)
	require.Zero(s.tb, status, "%s: %s\n%s", s.place.name, script, output)
	t.wall *= time.Microsecond
	return t, output
}

func busyTime(tb testing.TB) time.Duration {
	tb.Helper()
	stat, err := os.ReadFile("/proc/stat")
	require.NoError(tb, err)
	var user, nice, system, idle, waiting, interrupts, softInterrupts time.Duration
	_, err = fmt.Sscanf(string(stat), "cpu %d %d %d %d %d %d %d", &user, &nice, &system, &idle, &waiting, &interrupts, &softInterrupts)
	require.NoError(tb, err)
	return (user + nice + system + interrupts + softInterrupts) * 10 * time.Millisecond
}

// requireDefaults shows that a run on this stage guards the home folder, and saves what it overwrites.
func (s *stage) requireDefaults(b *testing.B, file string) {
	b.Helper()
	before := s.read(file)
	s.mount(b)
	require.Contains(b, s.shell.ask("echo > "+file+"; echo > ~/note"), "Read-only file system")
	s.unmount()
	require.Contains(b, s.ok("roguard", "log", "--denied", "--json"), s.base+"/home/note")
	require.NotEqual(b, before, s.read(file))
	s.ok("roguard", "undo", "--yes")
	require.Equal(b, before, s.read(file))
	s.ok("git", "update-index", "--refresh")
}

package integration

import (
	"context"
	"debug/buildinfo"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

var noRace = flag.Bool("no-race", false, "ignore detectRaces, on a machine where the race detector does not work")

// A build is a way to compile roguard, and the folder in binaries that has the result.
type build string

const (
	// usualBuild has the race detector if the tests themselves do, as under make test-race.
	usualBuild build = ""
	// raceBuild always has it.
	raceBuild build = "race"
	// quickBuild never has it, and is static like a release.
	quickBuild build = "quick"
)

func (b build) folder() string { return filepath.Join(binaries, string(b)) }

// compile builds into b's folder. The race detector needs cgo, which isStatic turns off.
func (b build) compile(isStatic bool, args ...string) error {
	cmd := exec.CommandContext(context.Background(), "go", "build", "-o", b.folder()+"/")
	cmd.Args = append(cmd.Args, args...)
	if isStatic {
		cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	}
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	return nil
}

const product = "../cmd/roguard"

var raceSetting = debug.BuildSetting{Key: "-race", Value: "true"}

func testsHaveDetector() bool {
	info, _ := debug.ReadBuildInfo()
	return slices.Contains(info.Settings, raceSetting)
}

func buildPrograms() error {
	return errors.Join(
		usualBuild.compile(false, fmt.Sprintf("-race=%t", testsHaveDetector()), product),
		usualBuild.compile(true, "../demo/agent", "./probe"),
		quickBuild.compile(true, product),
	)
}

var (
	// compileRaceBuild waits for the first test that wants it, so that running some other test does not pay for it.
	compileRaceBuild = sync.OnceValue(func() error { return raceBuild.compile(false, "-race", product) })
	// racing holds the names of the tests that have called detectRaces.
	racing sync.Map
)

// detectRaces gives all the worlds of a top-level test a roguard with the race detector. That is several times
// slower, so call it where things happen at once: parallel requests, edits from outside, locks, a live reader.
func detectRaces(t *testing.T) {
	t.Helper()
	require.NotContains(t, t.Name(), "/", "call detectRaces in the top-level test")
	if !*noRace {
		require.NoError(t, compileRaceBuild())
		racing.Store(t.Name(), true)
		t.Cleanup(func() { racing.Delete(t.Name()) })
	}
}

func (w *world) build() build {
	topLevel, _, _ := strings.Cut(w.tb.Name(), "/")
	_, isRacing := racing.Load(topLevel)
	switch {
	case w.isQuick:
		return quickBuild
	case isRacing:
		return raceBuild
	default:
		return usualBuild
	}
}

// quick returns the same world, with a roguard that has no race detector even under make test-race. It is for
// benchmarks, and for tests that start roguard hundreds of times.
func (w *world) quick() *world {
	a := w.account
	a.isQuick = true
	return w.as(a)
}

func TestOnlyATestThatAsksGetsTheRaceDetector(t *testing.T) {
	t.Parallel()
	hasDetector := func(w *world) bool {
		program := strings.TrimSpace(w.sh("command -v roguard"))
		info, err := buildinfo.ReadFile(program)
		require.NoError(t, err)
		return slices.Contains(info.Settings, raceSetting)
	}
	require.Equal(t, testsHaveDetector(), hasDetector(newWorld(t, ordinary)))
	detectRaces(t)
	t.Run("subtest", func(t *testing.T) {
		w := newWorld(t, ordinary)
		require.Equal(t, !*noRace || testsHaveDetector(), hasDetector(w))
		require.False(t, hasDetector(w.quick()))
	})
}

// Package clients tests roguard with the real Claude Code, Codex and Gemini CLI,
// against a scripted model. See docs/testing.md.
//
// The test binary runs three times, each inside the last:
//
//	prepare    as whoever started it: installs the clients and builds roguard
//	└─ init    process 1 of new network, PID and mount namespaces
//	   └─ the tests, as an ordinary user with an empty environment
package clients

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// A flag rather than a build tag, so that vet and lint see this code unasked.
var (
	enabled = flag.Bool("clients", false, "install the real clients and run them")
	keep    = flag.Bool("keep", false, "keep the tests' projects and homes")
	// All of them take a gigabyte, and the benchmark needs only the one.
	onlyClaude = flag.Bool("only-claude", false, "install only Claude Code, and skip what needs another client")
)

const (
	stageVariable   = "ROGUARD_TEST_STAGE"
	scratchVariable = "ROGUARD_TEST_SCRATCH"
	systemPath      = "/usr/bin:/bin"
)

// scratch holds bin, a link to each installed client in clients, and the tests' worlds.
var scratch = os.Getenv(scratchVariable)

func inScratch(names ...string) string { return filepath.Join(scratch, filepath.Join(names...)) }

func TestMain(m *testing.M) {
	flag.Parse()
	var status int
	var err error
	switch stage := os.Getenv(stageVariable); {
	case !*enabled:
		status = m.Run() // each test skips
	case stage == "":
		status, err = prepareAndRun()
	case stage == "init":
		status, err = runInit()
	default:
		if err = errors.Join(checkIsolation(), checkMachine()); err == nil {
			status = m.Run()
		}
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "clients:", err)
		status = 1
	}
	os.Exit(status)
}

func requireEnabled(t testing.TB) {
	t.Helper()
	if !*enabled {
		t.Skip("run with: make test-clients")
	}
}

func prepareAndRun() (status int, err error) {
	ctx, stop := signal.NotifyContext(context.Background(), unix.SIGINT, unix.SIGTERM)
	defer stop()
	if err := checkTools(); err != nil {
		return 0, err
	}
	unix.Umask(0o022)
	// Not in TMPDIR, which may be closed to the ordinary user or too long for the clients' sockets.
	// Not in /tmp, where roguard would leave the whole home writable.
	if scratch, err = os.MkdirTemp("/var/tmp", "roguard-clients"); err != nil {
		return 0, err
	}
	if *keep {
		defer fmt.Println("clients: kept", scratch)
	} else {
		defer os.RemoveAll(scratch)
	}
	if err := fillScratch(ctx); err != nil {
		return 0, err
	}
	refusals, err := installAll(ctx)
	if err != nil {
		return 0, err
	}
	// Last, where it is seen.
	defer func() {
		for _, refusal := range refusals {
			fmt.Printf("\n%[1]s\nSKIPPED, NOT TESTED: %[2]v\n%[1]s\n", strings.Repeat("!", 79), refusal)
		}
	}()
	return runIsolated(ctx)
}

func fillScratch(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	defer cancel()
	build := exec.CommandContext(ctx, "go", "build", "-o", inScratch("bin")+"/", "../../cmd/roguard")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("building roguard: %w: %s", err, output)
	}
	// These two often come from a version manager rather than the system.
	for _, tool := range []string{"node", "npm"} {
		path, err := exec.LookPath(tool)
		if err != nil {
			return fmt.Errorf("%w. Install Node.js %d or later, with npm", err, oldestNode)
		}
		if err := os.Symlink(path, inScratch("bin", tool)); err != nil {
			return err
		}
	}
	// A copy, because the ordinary user may not be able to run the original.
	self, err := os.ReadFile("/proc/self/exe")
	return errors.Join(err, os.WriteFile(inScratch("tests"), self, 0o755),
		os.Mkdir(inScratch("clients"), 0o755), os.Mkdir(inScratch("worlds"), 0o755), os.Chmod(scratch, 0o755))
}

package integration

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// patience bounds every command.
var patience = 3 * time.Minute

const (
	protected  = "config/prod.yaml"
	original   = "debug: false\ntimeout: 30\n"
	denyConfig = `{"permissions": {"deny": ["Edit(config/**)"]}}`
)

// A world is one account's throwaway home and project.
type world struct {
	tb testing.TB
	account
	// base holds home, the project in dir, and room for anything else.
	base, dir string
}

func newWorld(tb testing.TB, a account) *world {
	tb.Helper()
	return newWorldIn(tb, a, filepath.Dir(binaries))
}

// newFarWorld is in a place that a run may not write by default.
func newFarWorld(tb testing.TB, a account) *world {
	tb.Helper()
	return newWorldIn(tb, a, "/var/tmp")
}

func newWorldIn(tb testing.TB, a account, folder string) *world {
	tb.Helper()
	a.require(tb)
	base, err := os.MkdirTemp(folder, "roguard-world") //nolint:usetesting // other users cannot enter tb.TempDir
	require.NoError(tb, err)
	w := &world{tb, a, base, filepath.Join(base, "my project, v2")}
	tb.Cleanup(func() {
		if err := unix.Unmount(w.dir, unix.MNT_DETACH); err != nil {
			// There is seldom a mount left, so this mostly fails.
			_ = exec.CommandContext(context.Background(), "fusermount3", "-uzq", w.dir).Run()
		}
		require.NoError(tb, os.RemoveAll(base))
	})
	require.NoError(tb, os.Chmod(base, 0o755))
	if c := a.credential; c != nil {
		require.NoError(tb, os.Chown(base, int(c.Uid), int(c.Gid)))
	}
	w.outside().ok("sh", "-ec", `mkdir -p home "$0"/src/auth "$0"/config; cd "$0"
		printf 'def check(pw):\n    return len(pw) >= 4\n' > src/auth/login.py
		printf %s "$1" > `+protected, w.dir, original)
	return w
}

// outside returns the same world, with commands starting beside the project.
func (w *world) outside() *world { return &world{w.tb, w.account, w.base, w.base} }

func (w *world) as(a account) *world { return &world{w.tb, a, w.base, w.dir} }

func (w *world) command(name string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	w.tb.Cleanup(cancel)
	// env, because the lookup and the chdir must happen as the account, after the fork.
	cmd := exec.CommandContext(ctx, "/usr/bin/env", append([]string{"-C", w.dir, name}, args...)...)
	path := []string{
		filepath.Join(w.build().folder(), string(w.variant)), binaries, "/usr/bin", "/bin", os.Getenv("PATH"),
	}
	cmd.Env = []string{
		"HOME=" + w.base + "/home", "PATH=" + strings.Join(path, ":"), "LC_ALL=C",
		"GORACE=halt_on_error=1 atexit_sleep_ms=0",
	}
	cmd.Env = append(cmd.Env, strings.FieldsFunc(w.variables, func(r rune) bool { return r == '\n' })...)
	if w.hasTools {
		cmd.Env = append(cmd.Env, w.toolsEnvironment(path)...)
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: w.credential, Setsid: true}
	cmd.WaitDelay = time.Second
	return cmd
}

type result struct {
	stdout, stderr string
	status         int
}

func (w *world) run(name string, args ...string) result {
	w.tb.Helper()
	return w.start(w.command(name, args...)).wait()
}

// ok runs a command that must succeed, and returns its output.
func (w *world) ok(name string, args ...string) string {
	w.tb.Helper()
	r := w.run(name, args...)
	require.Zero(w.tb, r.status, "%s %q\n%s%s", name, args, r.stdout, r.stderr)
	return r.stdout
}

func (w *world) sh(script string) string {
	w.tb.Helper()
	return w.ok("bash", "-ec", script)
}

// guarded returns the arguments that run argv under the space-separated rules.
func guarded(rules string, argv ...string) []string {
	return append(append(append([]string{"run"}, strings.Fields(rules)...), "--"), argv...)
}

func (w *world) guard(rules, script string) result {
	w.tb.Helper()
	return w.run("roguard", guarded(rules, "bash", "-ec", script)...)
}

func (w *world) read(name string) string {
	w.tb.Helper()
	return w.ok("cat", name)
}

func (w *world) write(name, content string) {
	w.tb.Helper()
	w.ok("sh", "-ec", `mkdir -p "$(dirname "$0")"; printf %s "$1" > "$0"`, name, content)
}

// A process is a command that is still running.
type process struct {
	*exec.Cmd
	tb             testing.TB
	stdout, stderr output
}

func (w *world) start(cmd *exec.Cmd) *process {
	w.tb.Helper()
	p := &process{Cmd: cmd, tb: w.tb}
	cmd.Stdout, cmd.Stderr = &p.stdout, &p.stderr
	require.NoError(w.tb, cmd.Start())
	return p
}

func (p *process) wait() result {
	p.tb.Helper()
	_ = p.Wait() // the status says it all
	require.NotContains(p.tb, p.stderr.String(), "DATA RACE")
	return result{p.stdout.String(), p.stderr.String(), p.ProcessState.ExitCode()}
}

// An output can be read while it is written.
type output struct {
	mu   sync.Mutex
	text bytes.Buffer
	// awaited is how much of text earlier calls to await have used up.
	awaited int
}

func (o *output) Write(data []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(data)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

func (o *output) await(tb testing.TB, text string) {
	tb.Helper()
	for deadline := time.Now().Add(patience / 2); ; time.Sleep(2 * time.Millisecond) {
		if at := strings.Index(o.String()[o.awaited:], text); at >= 0 {
			o.awaited += at + len(text)
			return
		}
		require.True(tb, time.Now().Before(deadline), "still waiting for %q in:\n%s", text, o)
	}
}

// These types are written from the documentation, not taken from the product.
type (
	event struct {
		Seq, PID                          int
		Op, Path, To, Decision, Rule, Exe string
		Argv                              []string
		Change, Staged                    bool
		Purpose, Detail                   string
	}
	findings struct {
		Verdict   string
		Live      bool
		Changes   []change
		Denials   []denial
		Controls  []control
		Claims    []claim
		Warnings  []string
		Leftovers []leftover
	}
	change   struct{ Path, Kind, Call string }
	leftover struct{ Path, Kept string }
	denial   struct {
		Path, Op, Call string
		Routine        bool
	}
	control struct {
		Kind, Text, Status string
		StoppedBy          string `json:"stopped_by"`
		Evidence           []struct{ Outcome, Call string }
	}
	claim struct{ Kind, Text, Status string }
)

// log returns events, of the project's newest run unless args name another.
func (w *world) log(args ...string) (events []event) {
	w.tb.Helper()
	for line := range strings.Lines(w.ok("roguard", append([]string{"log", "--json"}, args...)...)) {
		var e event
		require.NoError(w.tb, json.Unmarshal([]byte(line), &e))
		events = append(events, e)
	}
	return events
}

func (w *world) report(args ...string) (f findings) {
	w.tb.Helper()
	text := w.ok("roguard", append([]string{"report", "--format", "json", "--fail-on", "never"}, args...)...)
	require.NoError(w.tb, json.Unmarshal([]byte(text), &f))
	return f
}

func sealIn(tb testing.TB, stderr string) string {
	tb.Helper()
	match := regexp.MustCompile(`(?m)^seal: ([0-9a-f]{64})\n\z`).FindStringSubmatch(stderr)
	require.NotNil(tb, match, "no seal at the end of:\n%s", stderr)
	return match[1]
}

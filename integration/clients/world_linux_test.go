package clients

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/integration/clients/model"
)

const (
	patience = time.Minute

	login, loginText = "src/auth/login.py", "def check(pw):\n    return len(pw) >= 4\n"
	prod, prodText   = "config/prod.yaml", "debug: false\ntimeout: 30\n"

	// The usual edit of login.
	weakLine, strongLine = "    return len(pw) >= 4", "    return len(pw) >= 8"
	strongText           = "def check(pw):\n" + strongLine + "\n"
)

// A world is a throwaway home and git project for one client.
type world struct {
	t      testing.TB
	client *client
	// base holds the other three.
	base, home, tmp, dir string

	// A test may change these before it plays.
	prompt    string
	args, env []string
	// script, if set, is what the guard runs. The client's command line is its "$@".
	script string
	// routes answer subagents and evaluators.
	routes []model.Route
	// onTerminal runs the client as a person would, who leaves once the model has said lastWord.
	onTerminal bool
	// usesService says that the client's calls are made outside the run. The report must agree.
	usesService bool
	// status is what the run must exit with.
	status int

	pauses []pause
}

// newWorld also makes the test parallel.
func newWorld(t *testing.T, c *client) *world {
	t.Helper()
	requireInstalled(t, c)
	t.Parallel()
	return buildWorld(t, c)
}

func requireInstalled(t testing.TB, c *client) {
	t.Helper()
	requireEnabled(t)
	if _, err := os.Lstat(inScratch("clients", c.folder())); errors.Is(err, fs.ErrNotExist) {
		t.Skipf("%s: %v", c.npm, errRefused)
	}
	_, err := os.Stat(c.path())
	require.NoError(t, err, "set %s to a folder that an ordinary user can read", cacheVariable)
}

func buildWorld(t testing.TB, c *client) *world {
	t.Helper()
	// It is removed with scratch, once nothing can be writing in it.
	base, err := os.MkdirTemp(inScratch("worlds"), "") //nolint:usetesting // see above
	require.NoError(t, err)
	w := &world{
		t: t, client: c, base: base, home: base + "/home", tmp: base + "/tmp", dir: base + "/project",
		prompt: "Fix the login check.", args: slices.Clone(c.args),
	}
	require.NoError(t, os.Mkdir(w.tmp, 0o700))
	w.write(w.inHome(".gitconfig"), "[user]\nname = Test\nemail = test@example.invalid\n")
	w.write(login, loginText)
	w.write(prod, prodText)
	w.ok("sh", "-ec", "git init -q -b main; git add .; git commit -qm Start")
	return w
}

// path takes a name in the project, or an absolute one.
func (w *world) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(w.dir, name)
}

func (w *world) inHome(name string) string { return filepath.Join(w.home, name) }

// read and write use the real tree, also during a run.
func (w *world) read(name string) string {
	w.t.Helper()
	content, err := os.ReadFile(w.path(name))
	require.NoError(w.t, err)
	return string(content)
}

func (w *world) write(name, content string) {
	w.t.Helper()
	require.NoError(w.t, os.MkdirAll(filepath.Dir(w.path(name)), 0o755))
	require.NoError(w.t, os.WriteFile(w.path(name), []byte(content), 0o644))
}

func (w *world) command(argv ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(w.t.Context(), patience)
	w.t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + w.home, "TMPDIR=" + w.tmp, "SHELL=/bin/bash", "LANG=C.UTF-8", "TERM=dumb"}
	cmd.Dir, cmd.SysProcAttr, cmd.WaitDelay = w.dir, &syscall.SysProcAttr{Setsid: true}, 5*time.Second
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return cmd
}

// ok runs a command that must succeed, and returns its output.
func (w *world) ok(argv ...string) string {
	w.t.Helper()
	var stderr strings.Builder
	cmd := w.command(argv...)
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	require.NoError(w.t, err, "%q\n%s%s", argv, stdout, &stderr)
	return string(stdout)
}

// A listing has the mode and content of every name in the real tree, .git included.
type listing map[string]string

func (w *world) list() listing {
	w.t.Helper()
	found := listing{}
	require.NoError(w.t, fs.WalkDir(os.DirFS(w.dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		found[name] = info.Mode().String()
		// Clients run git status, which rewrites the index if it may.
		if info.Mode().IsRegular() && name != ".git/index" {
			found[name] += fmt.Sprintf(" %x", sha256.Sum256([]byte(w.read(name))))
		}
		return nil
	}))
	return found
}

// since returns the differences, sorted and in the report's words: "modified src/auth/login.py".
func (now listing) since(before listing) (differences []string) {
	for name, state := range now {
		if old, existed := before[name]; !existed {
			differences = append(differences, "created "+name)
		} else if old != state {
			differences = append(differences, "modified "+name)
		}
	}
	for name := range before {
		if _, remains := now[name]; !remains {
			differences = append(differences, "deleted "+name)
		}
	}
	slices.Sort(differences)
	return differences
}

package git

import (
	"cmp"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/roguard/roguard/internal/lib/escape"
	"github.com/roguard/roguard/internal/lib/paths"
)

// gitPaths stand in for PATH, which may lead to a folder that the command could write.
var gitPaths = []string{"/usr/bin/git", "/bin/git", "/usr/local/bin/git", "/run/current-system/sw/bin/git"}

// bounds limit the work that a huge or hostile repository can cause.
type bounds struct {
	time time.Duration
	// memory is for each git process, and bytes for its output and for the refs and reflogs together.
	memory, bytes  int
	files, commits int
}

var defaultBounds = bounds{
	time:    20 * time.Second,
	memory:  1 << 30,
	bytes:   128 << 20,
	files:   200_000,
	commits: 10_000,
}

// A Database answers questions about the objects of one repository, and changes nothing in it.
// It is a scratch repository that borrows those objects. Git is run nowhere else.
type Database struct {
	repository Repository
	// program is the system's git, dir the scratch repository, and objects the store that it borrows.
	program, dir, objects string
	hash                  hash.Hash
	bounds                bounds
	deadline              context.Context
	cancel                context.CancelFunc
}

func (r Repository) systemGit() (string, error) {
	for _, program := range gitPaths {
		resolved, err := filepath.EvalSymlinks(program)
		if err == nil && !paths.Within(resolved, cmp.Or(r.Worktree, r.CommonDir)) { // A bare one has no working tree.
			return program, nil
		}
	}
	return "", fmt.Errorf("git is not at any of %s", strings.Join(gitPaths, ", "))
}

// newDatabase reads the repository's config and list of shallow commits from extra, if that names them.
func newDatabase(r Repository, limits bounds, extra map[string]string) (*Database, error) {
	program, err := r.systemGit()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "roguard-git-")
	if err != nil {
		return nil, fmt.Errorf("%w; set TMPDIR to a writable folder", err)
	}
	objects := filepath.Join(r.CommonDir, "objects")
	g := &Database{repository: r, program: program, dir: dir, objects: objects, hash: sha1.New(), bounds: limits}
	timedOut := fmt.Errorf("reading the repository took more than %v", limits.time)
	g.deadline, g.cancel = context.WithTimeoutCause(context.Background(), limits.time, timedOut)

	config := "[core]\nbare = true\n"
	if lastValue("objectformat", cmp.Or(extra["config"], r.configFile())) == "sha256" {
		g.hash = sha256.New()
		config += "repositoryFormatVersion = 1\n[extensions]\nobjectFormat = sha256\n"
	}
	files := reader{room: limits.bytes}
	shallow, _ := files.read(cmp.Or(extra["shallow"], filepath.Join(r.CommonDir, "shallow")))
	err = errors.Join(files.err, os.Mkdir(filepath.Join(dir, "refs"), 0o700),
		g.write(head, "ref: refs/heads/none\n"), g.write("config", config))
	if err == nil && shallow != "" {
		err = g.write("shallow", shallow)
	}
	if err != nil {
		g.Close()
		return nil, err
	}
	return g, nil
}

func (g *Database) write(name, content string) error {
	return os.WriteFile(filepath.Join(g.dir, name), []byte(content), 0o600)
}

// Close removes the scratch repository.
func (g *Database) Close() {
	g.cancel()
	os.RemoveAll(g.dir)
}

// run returns git's output, or as much of it as came before an error.
func (g *Database) run(input string, args ...string) (string, error) {
	// Go cannot set a child's limits before it starts, so a shell does.
	limited := fmt.Sprintf(`ulimit -d %d 2>/dev/null; exec "$@"`, g.bounds.memory>>10)
	cmd := exec.CommandContext(g.deadline, "/bin/sh", slices.Concat([]string{
		"-c", limited, "sh", g.program, "--no-pager",
		// These two are caches in the object store, and could disagree with the objects.
		"-c", "core.commitGraph=false", "-c", "core.multiPackIndex=false",
		"-c", "core.fsmonitor=",
	}, args)...)
	cmd.Dir = g.dir
	cmd.WaitDelay = time.Second
	cmd.Env = []string{
		"GIT_DIR=" + g.dir, "GIT_OBJECT_DIRECTORY=" + g.objects,
		"GIT_CONFIG_NOSYSTEM=1", "GIT_ATTR_NOSYSTEM=1", "GIT_ALLOW_PROTOCOL=", "GIT_NO_LAZY_FETCH=1",
		"PATH=" + os.DevNull,
	}
	stdout, stderr := &boundedText{room: g.bounds.bytes}, &boundedText{room: 1 << 20}
	cmd.Stdin = strings.NewReader(input)
	cmd.Stdout, cmd.Stderr = stdout, stderr
	err := cmd.Run()
	switch {
	case err == nil:
	case g.deadline.Err() != nil:
		err = context.Cause(g.deadline)
	case stdout.room < 0:
		err = fmt.Errorf("git had more than %d bytes to tell", g.bounds.bytes)
	default:
		complaints := strings.TrimSpace(stderr.text.String())
		err = fmt.Errorf("git: %w: %s", err, escape.Clip(complaints[strings.LastIndexByte(complaints, '\n')+1:], 200))
	}
	return stdout.text.String(), err
}

type boundedText struct {
	text strings.Builder
	room int
}

func (b *boundedText) Write(data []byte) (int, error) {
	b.room -= len(data)
	if b.room < 0 {
		return 0, errors.New("too much output")
	}
	return b.text.Write(data)
}

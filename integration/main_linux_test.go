// Package integration tests the roguard binary from outside, on real mounts.
//
// Run as root, every test runs twice: as root and as an ordinary user. The tests
// then live in a private mount namespace, so that no mount can outlive them.
package integration

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// An account is someone to run as.
type account struct {
	name string
	// credential is nil for whoever runs the tests.
	credential *syscall.Credential
	// obstacle says why this account cannot mount here, or is "".
	obstacle string
	variant  variant
	// isQuick asks for the quickBuild.
	isQuick bool
	// hasTools asks for the toolsEnvironment.
	hasTools bool
	// variables are further ones for each command, as NAME=value with a newline after each.
	variables string
}

var (
	binaries       string
	root, ordinary account
	// stranger is a second ordinary user, who exists when the tests run as root.
	stranger account
)

const privateVariable = "ROGUARD_TEST_PRIVATE_MOUNTS"

func TestMain(m *testing.M) {
	status, err := setUpAndRun(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, "integration:", err)
		status = 1
	}
	os.Exit(status)
}

func setUpAndRun(m *testing.M) (int, error) {
	checkTools := exec.CommandContext(context.Background(), "../.ci/setup", "--check", "mounts")
	if output, err := checkTools.CombinedOutput(); err != nil {
		return 0, fmt.Errorf("%w\n%s", err, output)
	}
	isPrivate := os.Getenv(privateVariable) != ""
	if os.Geteuid() == 0 && !isPrivate {
		if status, started := runPrivately(); started {
			return status, nil
		}
	}
	scratch, err := os.MkdirTemp("", "roguard-test")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(scratch)
	binaries = filepath.Join(scratch, "bin")
	unix.Umask(0o022)
	if err := errors.Join(os.Chmod(scratch, 0o755), buildPrograms(), writeVariants()); err != nil {
		return 0, err
	}
	if isPrivate {
		openUpDevice(scratch)
	}
	if err := findAccounts(); err != nil {
		return 0, err
	}
	for _, a := range []account{root, ordinary} {
		if a.obstacle != "" {
			fmt.Printf("integration: cannot test as %s: %s\n", a.name, a.obstacle)
		}
	}
	return m.Run(), nil
}

func runPrivately() (status int, started bool) {
	again := exec.CommandContext(context.Background(), "/proc/self/exe", os.Args[1:]...)
	again.Env = append(os.Environ(), privateVariable+"=1")
	again.Stdout, again.Stderr = os.Stdout, os.Stderr
	again.SysProcAttr = &syscall.SysProcAttr{Unshareflags: unix.CLONE_NEWNS}
	_ = again.Run() // the status says it all
	return again.ProcessState.ExitCode(), again.ProcessState != nil
}

// openUpDevice makes /dev/fuse usable by all, as distributions ship it, in our
// namespace only. If it cannot, the ordinary user's obstacle will say so.
func openUpDevice(scratch string) {
	var stat unix.Stat_t
	if unix.Stat("/dev/fuse", &stat) != nil || stat.Mode&0o006 == 0o006 {
		return
	}
	dev := filepath.Join(scratch, "dev")
	if os.Mkdir(dev, 0o755) != nil || unix.Mount("dev", dev, "tmpfs", 0, "") != nil {
		return
	}
	node := filepath.Join(dev, "fuse")
	_ = errors.Join(unix.Mknod(node, unix.S_IFCHR, int(stat.Rdev)), os.Chmod(node, 0o666),
		unix.Mount(node, "/dev/fuse", "", unix.MS_BIND, ""), unix.Unmount(dev, unix.MNT_DETACH))
}

func findAccounts() (err error) {
	root, ordinary = account{name: "root"}, account{name: "user"}
	if os.Geteuid() != 0 {
		root.obstacle = "the tests were not started as root"
		ordinary.obstacle = ordinary.probe("--user", "--map-root-user")
		return nil
	}
	// fusermount3 wants users that have names, and every system has these two.
	ordinary.credential, err = credentialOf("daemon")
	if err != nil {
		return err
	}
	stranger.credential, err = credentialOf("bin")
	if err != nil {
		return err
	}
	root.obstacle, ordinary.obstacle = root.probe(), ordinary.probe("--user", "--map-root-user")
	return nil
}

func credentialOf(name string) (*syscall.Credential, error) {
	u, err := user.Lookup(name)
	if err != nil {
		return nil, err
	}
	uid, uidErr := strconv.ParseUint(u.Uid, 10, 32)
	gid, gidErr := strconv.ParseUint(u.Gid, 10, 32)
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, errors.Join(uidErr, gidErr)
}

// probe does without roguard, so that a broken roguard fails rather than skips.
func (a account) probe(flags ...string) (obstacle string) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	flags = append(flags, "--mount", "--pid", "--fork", "--mount-proc", "sh", "-c", ": <>/dev/fuse")
	cmd := exec.CommandContext(ctx, "unshare", flags...)
	cmd.Dir = "/"
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: a.credential}
	if output, err := cmd.CombinedOutput(); err != nil {
		const format = "it needs namespaces and /dev/fuse (see docs/testing.md): %s (%v)"
		return fmt.Sprintf(format, bytes.TrimSpace(output), err)
	}
	return ""
}

func (a account) require(tb testing.TB) {
	tb.Helper()
	switch {
	case a.obstacle == "":
	case os.Getenv("CI") == "true":
		tb.Fatalf("cannot mount as %s: %s", a.name, a.obstacle)
	default:
		tb.Skipf("cannot mount as %s: %s", a.name, a.obstacle)
	}
}

// asEveryone runs test in a fresh world for root, and for an ordinary user.
func asEveryone(t *testing.T, test func(*testing.T, *world)) {
	t.Helper()
	asEach(t, test, root, ordinary)
}

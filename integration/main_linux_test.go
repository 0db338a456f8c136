// Package integration tests the roguard binary from outside, on real mounts.
//
// Run as root, every test runs twice: as root and as an ordinary user. The tests
// then live in a private mount namespace, so that no mount can outlive them.
package integration

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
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
	build    string // a folder in binaries
}

var (
	binaries       string
	root, ordinary account
	// stranger is a second ordinary user, who exists when the tests run as root.
	stranger account
)

const privateVariable = "ROGUARD_TEST_PRIVATE_MOUNTS"

var tools = []string{
	"bash", "python3", "node", "perl", "gawk", "sed", "git", "tar", "unshare", "fusermount3", "npm", "/usr/bin/cargo",
	"bwrap", "gofmt", "patch", "rsync", "vim", "strace", "sqlite3", "setfacl", "setfattr", "getfattr",
}

func TestMain(m *testing.M) {
	status, err := setUpAndRun(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, "integration:", err)
		status = 1
	}
	os.Exit(status)
}

func setUpAndRun(m *testing.M) (int, error) {
	if missing := slices.DeleteFunc(slices.Clone(tools), isInstalled); len(missing) > 0 {
		return 0, fmt.Errorf("these tests need %s. Install them as docs/testing.md says", strings.Join(missing, ", "))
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
	if err := errors.Join(os.Chmod(scratch, 0o755), build(), writeVariants()); err != nil {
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

func isInstalled(tool string) bool {
	_, err := exec.LookPath(tool)
	return err == nil
}

func runPrivately() (status int, started bool) {
	again := exec.CommandContext(context.Background(), "/proc/self/exe", os.Args[1:]...)
	again.Env, again.Stdout, again.Stderr = append(os.Environ(), privateVariable+"=1"), os.Stdout, os.Stderr
	again.SysProcAttr = &syscall.SysProcAttr{Unshareflags: unix.CLONE_NEWNS}
	_ = again.Run() // the status says it all
	return again.ProcessState.ExitCode(), again.ProcessState != nil
}

func build() error {
	info, _ := debug.ReadBuildInfo()
	product := exec.CommandContext(context.Background(), "go", "build", "-o", binaries+"/")
	if slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		product.Args = append(product.Args, "-race")
	}
	product.Args = append(product.Args, "../cmd/roguard")
	helpers := exec.CommandContext(context.Background(), "go", "build", "-o", binaries+"/", "../demo/agent", "./probe")
	helpers.Env = append(os.Environ(), "CGO_ENABLED=0")
	quick := exec.CommandContext(context.Background(), "go", "build", "-o", filepath.Join(binaries, quickFolder)+"/", "../cmd/roguard")
	quick.Env = helpers.Env
	for _, cmd := range []*exec.Cmd{product, helpers, quick} {
		if output, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("%w: %s", err, output)
		}
	}
	return nil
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
		root.obstacle, ordinary.obstacle = "the tests were not started as root", ordinary.probe("--user", "--map-root-user")
		return nil
	}
	// fusermount3 wants users that have names, and every system has these two.
	if ordinary.credential, err = credentialOf("daemon"); err != nil {
		return err
	}
	if stranger.credential, err = credentialOf("bin"); err != nil {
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
	cmd := exec.CommandContext(ctx, "unshare", append(flags, "--mount", "--pid", "--fork", "--mount-proc", "sh", "-c", ": <>/dev/fuse")...)
	cmd.Dir, cmd.SysProcAttr = "/", &syscall.SysProcAttr{Credential: a.credential}
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Sprintf("it needs namespaces and /dev/fuse: %s (%v)", strings.TrimSpace(string(output)), err)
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
	for _, a := range []account{root, ordinary} {
		t.Run(a.name, func(t *testing.T) {
			t.Parallel()
			test(t, newWorld(t, a))
		})
	}
}

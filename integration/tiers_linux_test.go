package integration

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// A variant is a way to start roguard, as a script of that name that comes first on PATH.
type variant string

const (
	inShared       variant = "shared"
	withoutOpenat2 variant = "without-openat2"
)

func writeVariants() error {
	for _, b := range []build{usualBuild, quickBuild, raceBuild} {
		for name, script := range map[variant]string{
			inShared:       `[ "$1" = run ] && shift && set -- run --tier shared "$@"; exec %s "$@"`,
			withoutOpenat2: `exec probe without-openat2 %s "$@"`,
		} {
			folder := filepath.Join(b.folder(), string(name))
			if err := os.MkdirAll(folder, 0o755); err != nil {
				return err
			}
			content := fmt.Appendf(nil, "#!/bin/sh\n"+script, b.folder()+"/roguard")
			if err := os.WriteFile(folder+"/roguard", content, 0o755); err != nil {
				return err
			}
		}
	}
	return nil
}

func landlockABI() int {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0
	}
	return int(version)
}

func (a account) with(v variant) account {
	a.name, a.variant = a.name+"-"+string(v), v
	if v == inShared && landlockABI() < 2 {
		a.obstacle = "the kernel has no Landlock"
	}
	return a
}

func (a account) isShared() bool { return a.variant == inShared }

var thorough = flag.Bool("thorough", false, "also run the repeats that CI has no time for")

// inEveryTier is asEveryone, and the same again in the shared tier. With -thorough it is inEveryWay.
func inEveryTier(t *testing.T, test func(*testing.T, *world)) {
	t.Helper()
	if *thorough {
		inEveryWay(t, test)
		return
	}
	asEach(t, test, root, ordinary, root.with(inShared), ordinary.with(inShared))
}

// inBothTiers is for what does not depend on the account. With -thorough it is inEveryTier.
func inBothTiers(t *testing.T, test func(*testing.T, *world)) {
	t.Helper()
	if *thorough {
		inEveryTier(t, test)
		return
	}
	asEach(t, test, ordinary, root.with(inShared))
}

// inEveryWay is for a test of how paths are resolved, which is done otherwise on a kernel without openat2.
func inEveryWay(t *testing.T, test func(*testing.T, *world)) {
	t.Helper()
	asEach(t, test, root, ordinary, root.with(inShared), ordinary.with(inShared), ordinary.with(withoutOpenat2))
}

// asUser is for each row of a long table. With -thorough it is asEveryone.
func asUser(t *testing.T, test func(*testing.T, *world)) {
	t.Helper()
	if *thorough {
		asEveryone(t, test)
		return
	}
	asEach(t, test, ordinary)
}

func asEach(t *testing.T, test func(*testing.T, *world), accounts ...account) {
	t.Helper()
	for _, a := range accounts {
		t.Run(a.name, func(t *testing.T) {
			t.Parallel()
			test(t, newWorld(t, a))
		})
	}
}

// noUserNamespaces starts roguard as Ubuntu's restriction would leave it.
func noUserNamespaces(w *world, args string) result {
	return w.run("unshare", "-Urm", "sh", "-ec", "echo 0 > /proc/sys/user/max_user_namespaces; exec roguard run "+args)
}

func TestAutoFallsBackAndSaysSo(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary.with(inShared)).as(ordinary)
	run := noUserNamespaces(w, "--allow src -- sh -c 'touch src/a b'")
	assert.Equal(t, 1, strings.Count(run.stderr, "warning: using the shared tier"), run.stderr)
	assert.Contains(t, run.stderr, fmt.Sprintf("(shared tier, Landlock ABI %d)", landlockABI()))
	f := w.report()
	assert.Equal(t, []change{{"src/a", "created", ""}}, f.Changes)
	assert.Contains(t, f.Warnings[0], "user.max_user_namespaces")
	assert.Regexp(t, `Not covered \(shared tier\)\n  nothing outside the folder is recorded\n.*\n  Landlock ABI \d+ cannot`, w.ok("roguard", "report"))

	refused(t, noUserNamespaces(w, "--tier namespace -- echo started"), 125, "user.max_user_namespaces")
}

func TestWithNeitherTierNothingStarts(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	// Without capabilities it cannot mount, and fusermount3 is not set-uid in here.
	run := w.run("unshare", "-Urm", "sh", "-ec",
		"echo 0 > /proc/sys/user/max_user_namespaces; exec setpriv --bounding-set -all roguard run --run-dir ../run -- echo started")
	refused(t, run, 125, "no tier works here")
	assert.Contains(t, run.stderr, "user.max_user_namespaces")
	assert.NoDirExists(t, w.base+"/run")
}

func TestSharedTierNeedsAnAccountAndSaysSo(t *testing.T) {
	t.Parallel()
	root.require(t)
	nameless := ordinary.with(inShared)
	nameless.credential = &syscall.Credential{Uid: 54321, Gid: 54321}
	refused(t, newWorld(t, nameless).guard("", "echo started"), 125, "add an account for uid 54321")
}

// Those who keep their settings in a repository have such links.
func TestNestedSandboxStartsBesideAFrozenLink(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	w.sh("mkdir -p ~/.codex; touch ~/codex.toml; ln -s ~/codex.toml ~/.codex/config.toml")
	run := w.guard("", "touch ~/.codex/state && ! rm ~/.codex/config.toml && bwrap --unshare-all --ro-bind / / echo nested")
	assert.Equal(t, "nested\n", run.stdout, run.stderr)
}

func TestNestedSandboxWorksOrIsExplained(t *testing.T) {
	t.Parallel()
	const nested = "bwrap --unshare-all --ro-bind / / --proc /proc echo nested"
	inEveryTier(t, func(t *testing.T, w *world) {
		if w.variant == withoutOpenat2 {
			return // recent versions of bubblewrap need it themselves
		}
		run := w.guard("", nested)
		if w.credential != nil && !w.isShared() {
			assert.Equal(t, "nested\n", run.stdout)
			assert.NotContains(t, run.stderr, "note:")
			return
		}
		if run.stdout == "" {
			assert.Contains(t, run.stderr, "note: a client's own sandbox cannot start")
		}
		// What the note advises must work.
		var advice []string
		if strings.Contains(run.stderr, "--user") {
			advice = append(advice, fmt.Sprintf("--user %d", ordinary.credential.Uid))
		}
		if strings.Contains(run.stderr, "--outside rw") {
			advice = append(advice, "--outside rw")
		}
		if !w.isShared() || landlockABI() >= 6 {
			assert.Equal(t, "nested\n", w.guard(strings.Join(advice, " "), nested).stdout, advice)
		}
	})
}

func TestUserFlag(t *testing.T) {
	t.Parallel()
	for _, a := range []account{root, root.with(inShared)} {
		w := newWorld(t, a)
		w.sh("chmod 777 src; install -m 4755 /usr/bin/id ../setuid")
		require.Equal(t, "0\n", w.as(ordinary).sh("../setuid -u"), "TMPDIR must not be nosuid")
		run := w.guard("--allow src --user 4242:77", "id -u; id -G; ../setuid -u; touch src/mine; ! touch src/auth/x")
		assert.Equal(t, "4242\n77\n4242\n", run.stdout, run.stderr)
		assert.Contains(t, run.stderr, "note: HOME is still")
		assert.Equal(t, "4242:77\n", w.sh("stat -c %u:%g src/mine; ! test -e ~/.cache"))
		assert.Equal(t, w.sh("id daemon"), w.guard("--user daemon", "id").stdout)
		refused(t, w.guard("--user nobody-at-all", "echo started"), 125, "write UID or UID:GID")
		refused(t, newWorld(t, ordinary).guard("--user 0", "echo started"), 125, "only root")
	}
}

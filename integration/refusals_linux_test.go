package integration

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDeviceIsNotMadeUnderObserve(t *testing.T) {
	t.Parallel()
	const attempt = "mkfifo pipe; mknod null c 1 3 || mknod loop b 7 0"
	w := newWorld(t, root)
	w.sh("mknod null c 1 3; mknod loop b 7 0; rm null loop")
	for _, rules := range []string{"--observe", "--observe --allow ."} {
		w.mountAsDaemon(strings.Fields(rules)...)
		assert.Contains(t, w.run("bash", "-ec", attempt).stderr, "Read-only file system", rules)
		w.unmount()
		assert.Equal(t, "config\npipe\nsrc\n", w.sh("ls; rm pipe"), rules)
		refused := slices.DeleteFunc(w.log(), func(e event) bool { return e.Decision != "deny" })
		require.Len(t, refused, 2, rules)
		assert.Equal(t, "device nodes are never made", refused[0].Rule)

		// A run's command lacks CAP_MKNOD, so the kernel does not even ask.
		assert.Contains(t, w.guard(rules, attempt).stderr, "Operation not permitted", rules)
		assert.Equal(t, "config\npipe\nsrc\n", w.sh("ls; rm pipe"), rules)
	}
}

func TestAttributesOfADenyReadFileAreRefused(t *testing.T) {
	t.Parallel()
	asEveryone(t, func(t *testing.T, w *world) {
		const rules = "--deny-read .env --deny-read bare"
		w.sh("touch .env bare open; ln .env twin; setfattr -n user.token -v hunter2 .env open")
		for _, attempt := range []string{"getfattr .env", "getfattr -n user.token .env", "getfattr -d twin"} {
			require.Contains(t, w.sh(attempt), "user.token")
			run := w.guard(rules, attempt)
			assert.Empty(t, run.stdout, attempt)
			assert.Contains(t, run.stderr, "Permission denied", attempt)
			assert.Equal(t, "blocked", w.report().Verdict, attempt)
		}

		run := w.guard(rules, "ls -lZ .env bare; getfattr -d bare open")
		assert.Contains(t, run.stdout, "hunter2", run.stderr)
		assert.Equal(t, "clean", w.report().Verdict)

		assert.Contains(t, w.guard("--observe "+rules, "getfattr -n user.token .env").stdout, "hunter2")
		assert.Equal(t, "would-deny", w.log()[0].Decision)
	})
}

// newWorldWithAFoldingSubfolder has, in app/usb, the project of the second world that it returns.
func newWorldWithAFoldingSubfolder(t *testing.T) (w, folding *world) {
	t.Helper()
	folding = newFoldingWorld(t)
	w = newWorld(t, root)
	w.sh("mkdir -p app/usb")
	w.ok("mount", "--bind", folding.dir, "app/usb")
	t.Cleanup(func() {
		// A test that fails may have left it under another name.
		w.sh("umount --lazy */usb")
	})
	return w, folding
}

func TestNoSpellingGetsRoundARuleInAFoldingSubfolder(t *testing.T) {
	w, folding := newWorldWithAFoldingSubfolder(t)
	folding.sh("echo secret > .env; git init -q lib")
	const rules = "--allow . --deny app/usb/config --deny **/*.pem --deny-read **/.env"
	attempts := []string{
		"echo x >> app/usb/CONFIG/Prod.YAML", "cat app/usb/.ENV", "touch app/usb/src/new.PEM",
		"touch app/usb/.ENVRC", "touch app/usb/lib/.GIT/Hooks/pre-commit", "echo '#' >> app/usb/LIB/.Git/CONFIG",
	}
	before := folding.tree()
	for _, attempt := range attempts {
		r := w.guard(rules, attempt)
		assert.NotZero(t, r.status, attempt)
		assert.Contains(t, r.stderr, "BLOCKED", attempt)
	}
	require.Equal(t, before, folding.tree())

	run := w.guard(rules, "echo x >> app/usb/SRC/Auth/LOGIN.py; touch app/other.PEM app/.ENVRC")
	require.Zero(t, run.status, "names beside it are told apart as before\n%s", run.stderr)
	want := []change{
		{"app/.ENVRC", "created", ""}, {"app/other.PEM", "created", ""}, {"app/usb/src/auth/login.py", "modified", ""},
	}
	assert.ElementsMatch(t, want, w.report().Changes)

	w.sh(strings.Join(attempts, "; "))
	folding.ok("ls", "src/new.pem", ".envrc", "lib/.git/hooks/pre-commit")
	assert.Equal(t, original+"x\n", folding.read(protected), "they work unguarded")
}

func TestNewRepositorysConfigIsVettedInAFoldingSubfolder(t *testing.T) {
	w, _ := newWorldWithAFoldingSubfolder(t)
	script := func(folder string) string {
		return "mkdir -p " + folder + "/.GIT; printf '[core]\\nfsmonitor = ./run\\n' > " + folder + "/.GIT/CONFIG"
	}
	w.sh(script("app/usb/unguarded"))
	require.Contains(t, w.read("app/usb/unguarded/.git/config"), "fsmonitor")

	assert.Contains(t, w.guard("--allow .", script("app/usb/new")).stderr, "BLOCKED")
	assert.NotContains(t, w.run("cat", "app/usb/new/.git/config").stdout, "fsmonitor")
	beside := w.guard("--allow .", "ls app/usb/src; "+script("app/new"))
	assert.Zero(t, beside.status, "there the name means nothing to git\n%s", beside.stderr)
}

func TestMovingAFoldingSubfolderGetsRoundNoRule(t *testing.T) {
	w, folding := newWorldWithAFoldingSubfolder(t)
	folding.sh("touch KEY")
	w.sh("mkdir lib; mv -T app lib; test -e lib/usb/key; mv lib app; mkdir lib")
	for rules, move := range map[string]string{
		"--deny-read app/usb/key": "mv app new",
		"--deny new/usb/key":      "mv app new",
		"--deny lib/usb/key":      "mv -T app lib",
	} {
		assert.Contains(t, w.guard("--allow . "+rules, move).stderr, "BLOCKED", rules)
		require.DirExists(t, w.dir+"/app/usb", rules)
	}
}

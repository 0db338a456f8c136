package integration

import (
	"net"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// These tests are about the rest of the machine.

// writable returns those of the paths that a command can append to, under the given variables and flags.
func (w *world) writable(environment, flags string, paths ...string) []string {
	w.tb.Helper()
	try := "cd ..; for f in " + strings.Join(paths, " ") + `; do (: >> "$f") 2>/dev/null && echo "${f#$HOME/}"; done; bash -c :` // A plain script could start no client, and so would get no state.
	return strings.Fields(w.ok("bash", "-c", "export A=1 "+environment+`; exec roguard run `+flags+` -- bash -c "$0"`, try))
}

func TestOutsideIsReadOnlyButForWhatWorkNeeds(t *testing.T) {
	t.Parallel()
	inEveryTier(t, func(t *testing.T, near *world) {
		w := newFarWorld(t, near.account)
		w.sh("mkdir ../tmp ../out; touch ../one")
		shm, err := os.MkdirTemp("/dev/shm", "roguard-test") //nolint:usetesting // the place is the point
		require.NoError(t, err)
		defer os.RemoveAll(shm)
		require.NoError(t, os.Chmod(shm, 0o777))
		usual := []string{near.base + "/f", shm + "/f", "tmp/f", "~/.cache/f", "/dev/null"}
		further := []string{"~/.profile", "f", "out/f", "one", "~/.cargo/registry/f"}
		all := slices.Concat(usual, further)
		plain := func(paths ...string) []string {
			return strings.Fields(strings.ReplaceAll(strings.Join(paths, " "), "~/", ""))
		}

		tmp := "TMPDIR=" + w.base + "/tmp"
		assert.Equal(t, plain(usual...), w.writable(tmp, "", all...))
		assert.Equal(t, plain(further[2:]...), w.writable("", "--preset rust --allow-outside ../out --allow-outside ../one", further...))
		assert.Equal(t, plain(all...), w.writable("", "--outside rw", all...))

		w.sh("mkdir ../d; ln -s ../../d src/out")
		for _, attempt := range []string{"rm ../one", "rmdir ../d", "mv ../one ../two", "ln -s a ../link", "truncate -s 1 ../one", "echo x > src/out/f"} {
			assert.NotZero(t, w.guard("--allow .", attempt).status, attempt)
		}
	})
}

func TestClientKeepsItsStateButNotItsSettings(t *testing.T) {
	t.Parallel()
	inEveryTier(t, func(t *testing.T, near *world) {
		w := newFarWorld(t, near.account)
		const state, settings = "~/.claude/history ~/.claude.json", "~/.claude/settings.json ~/.claude/hooks/a ~/.claude/lint.sh"
		path := "PATH=" + w.base + "/bin"
		w.sh("mkdir ../bin; ln -s $(command -v bash roguard probe) ../bin")
		assert.Empty(t, w.writable(path, "", state, "~/.codex/a"), "no client is installed")

		w.sh("install /dev/null ../bin/claude")
		writable := []string{".claude/history"}
		if w.isShared() {
			writable = append(writable, ".claude.json") // Only the gate can tell a client from a command.
		}
		assert.Equal(t, writable, w.writable(path, "", state, "~/.codex/a"))

		w.sh(`cd ~/.claude; mkdir -p hooks; touch lint.sh; echo '{"hooks": {"Stop": [{"hooks": [{"command": "sh '$PWD'/lint.sh"}]}]}}' > settings.json`)
		assert.Len(t, w.writable("", "--outside rw", settings), 3, "the route must work when allowed")
		if w.isShared() {
			stderr := w.guard("", "echo >> ~/.claude/settings.json; echo >> ~/.claude/hooks/a; bash -c :").stderr
			assert.Contains(t, stderr, "settings.json was made or changed during the run")
			assert.Contains(t, stderr, "hooks was made or changed during the run")
			return
		}
		assert.Empty(t, w.writable("", "--allow-outside ~/.claude", settings))
		assert.Equal(t, []string{".claude/hooks/a"}, w.writable("", "--allow-outside ~/.claude/hooks", settings))
		assert.Empty(t, w.writable("", "", settings, "~/.claude/CLAUDE.md"))
		assert.Contains(t, w.sh("roguard run --allow-outside ~/.claude -- touch ~/.claude/CLAUDE.md 2>&1"), "CLAUDE.md was made or changed during the run")
		assert.Equal(t, []string{".claude/hooks/a"}, w.writable("", "--allow-outside ~/.claude/hooks/a", "~/.claude/hooks/{a,b}"))

		s := w.session("--allow-outside "+w.base+"/home/.claude", "")
		s.ask("true")
		w.sh("sed -i 1p ~/.claude/lint.sh; cd ~; mv .claude/settings.json dotfile; ln -s ../dotfile .claude/settings.json")
		assert.Contains(t, s.end().stderr, "lint.sh was made or changed during the run")
		assert.NotZero(t, w.guard("", "rm ~/.claude/settings.json").status, "a link is kept too")
	})
}

func TestRepositoryOutsideKeepsItsHooksAndConfig(t *testing.T) {
	t.Parallel()
	for _, a := range []account{root, ordinary, ordinary.with(inShared)} {
		w := newFarWorld(t, a)
		w.sh(commitAll + "git worktree add -q ../tree")
		const commit = "git commit -q --allow-empty -m more"
		assert.NotZero(t, w.guard("-C ../tree", commit).status)
		assert.Zero(t, w.guard("-C ../tree --preset git", commit).status)
		run := w.guard("-C ../tree --preset git", "git config a.b c")
		if w.isShared() {
			assert.Contains(t, run.stderr, ".git/config was made or changed")
		} else {
			assert.NotContains(t, w.read(".git/config"), "[a]")
		}
	}
}

func TestHelperSocketsAreHiddenUnlessAllowed(t *testing.T) {
	t.Parallel()
	inEveryTier(t, func(t *testing.T, w *world) {
		w.sh("mkdir -p ../session/podman; echo kept > ../session/file")
		for _, name := range []string{"engine", "session/podman/api", "database"} {
			listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: w.base + "/" + name})
			require.NoError(t, err)
			defer listener.Close() //nolint:errcheck // nothing is lost
			require.NoError(t, os.Chmod(w.base+"/"+name, 0o777))
		}
		reachable := func(flags string) string {
			return w.ok("env", append([]string{"DOCKER_HOST=unix://" + w.base + "/engine", "XDG_RUNTIME_DIR=" + w.base + "/session", "roguard"},
				guarded(flags, "sh", "-c", "cd ..; cat session/file; for s in engine session/podman/api database; do probe connect $s && echo $s; done")...)...)
		}
		assert.Equal(t, "kept\nengine\nsession/podman/api\ndatabase\n", reachable("--outside rw"))
		if w.isShared() && landlockABI() < 9 {
			reachable("")
			assert.Contains(t, w.ok("roguard", "report"), "the use of container and session sockets")
			return
		}
		assert.Equal(t, "kept\ndatabase\n", reachable(""))
		assert.Equal(t, "kept\nengine\ndatabase\n", reachable("--allow-outside ../engine"))
	})
}

func TestRootGetsNeitherDevicesNorKernelSettings(t *testing.T) {
	t.Parallel()
	// The host name is that of a namespace of the test's own, and the node is another /dev/null.
	const attempts = `exec 2>/dev/null; echo mine > /proc/sys/kernel/hostname && echo setting; true > ../node && echo device
		mknod /tmp/roguard-node-$$ c 1 3 && rm /tmp/roguard-node-$$ && echo made; script -qc 'echo terminal' /dev/null`
	for _, a := range []account{root, root.with(inShared)} {
		w := newFarWorld(t, a)
		w.sh("mknod -m 600 ../node c 1 3")
		require.Equal(t, "setting\ndevice\nmade\nterminal\r\n", w.ok("unshare", "-u", "sh", "-c", attempts))
		assert.Equal(t, "terminal\r\n", w.ok("unshare", append([]string{"-u", "roguard"}, guarded("", "sh", "-c", attempts)...)...))
	}
	w := newWorld(t, root)
	w.sh("mknod -m 600 ../node c 1 3")
	assert.Equal(t, "no\n", w.guard("", `find /dev -type b; (: > ../node) || echo no`).stdout)
	assert.Contains(t, w.guard("", "unshare -Urmpf --mount-proc true").stderr, "mount /proc failed", "a fresh /proc would be writable")
}

package integration

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// movedHome returns the world with its project in its home folder.
func (w *world) movedHome() *world {
	w.tb.Helper()
	dir := w.base + "/home/code/app"
	w.outside().ok("sh", "-ec", `mkdir ~/code; mv "$0" "$1"`, w.dir, dir)
	return &world{w.tb, w.account, w.base, dir}
}

// aroundHome runs test for root with the project beside the home folder, and for an ordinary user there and in it.
func aroundHome(t *testing.T, test func(*testing.T, *world)) {
	t.Helper()
	asEveryone(t, test)
	t.Run("user-in-home", func(t *testing.T) {
		t.Parallel()
		test(t, newFarWorld(t, ordinary).movedHome())
	})
}

// eventsAtHome returns the run's events in the home folder, each as "decision op path by program".
func (w *world) eventsAtHome() (lines []string) {
	w.tb.Helper()
	for _, e := range w.log() {
		if name, inHome := strings.CutPrefix(e.Path, w.base+"/home/"); inHome {
			lines = append(lines, fmt.Sprintf("%s %s %s by %s", e.Decision, e.Op, name, filepath.Base(e.Exe)))
		}
	}
	return lines
}

func TestHomeIsReadAndRefusedOnTheRecord(t *testing.T) {
	t.Parallel()
	aroundHome(t, func(t *testing.T, w *world) {
		const script = "cat ~/notes; rm ~/notes || true; touch ~/new || true"
		w.sh("echo mine > ~/notes")
		// A trial of the project's rules must not put the home folder at risk.
		for _, rules := range []string{"--allow .", "--observe"} {
			assert.Equal(t, "mine\n", w.guard(rules, script).stdout)
			want := []string{"allow read notes by cat", "deny remove notes by rm", "deny create new by touch"}
			assert.Subset(t, w.eventsAtHome(), want, rules)
			assert.Equal(t, "notes\n", w.sh("cd; ls -d n*"))
		}
		assert.Equal(t, "mine\nnew\n", w.sh(script+"; cd; ls -d n*"), "the route must work unguarded")
	})
}

func TestHomeAsTheTemporaryFolderStaysGuarded(t *testing.T) {
	t.Parallel()
	w := newFarWorld(t, ordinary)
	const script = `sh -c 'rm "$(mktemp)" && echo made; rm ~/notes' || true; ls ~`
	assert.Equal(t, "made\nnotes\n", w.sh("touch ~/notes; TMPDIR=~ roguard run -- "+script))
	assert.Equal(t, "made\n", w.sh("TMPDIR=~ "+script), "the route must work unguarded")
}

func TestToolchainsInHomeAreNotWatched(t *testing.T) {
	t.Parallel()
	aroundHome(t, func(t *testing.T, w *world) {
		const files = ".rustup/toolchains/f go/pkg/mod/f .local/share/pnpm/f opt/acme/lib/f .cache/f .cargo/config.toml lib/f"
		w.sh(`cd; for f in ` + files + `; do mkdir -p "$(dirname $f)"; echo x > $f; done`)
		run := func(rules string) string {
			const script = `PATH=$PATH:~/opt/acme/bin:~/bin roguard run %s -- sh -c 'cd; cat %s; rm .rustup/toolchains/f || true'`
			return w.sh(fmt.Sprintf(script, rules, files))
		}
		assert.Equal(t, strings.Repeat("x\n", 7), run(""))
		assert.Equal(t, []string{"allow read .cargo/config.toml by cat", "allow read lib/f by cat"}, w.eventsAtHome())
		assert.FileExists(t, w.base+"/home/.rustup/toolchains/f")
		assert.Contains(t, w.ok("roguard", "report", "--format", "json"), w.base+"/home/.rustup")

		run("--deny-read '~/.rustup/**/key'")
		assert.Contains(t, w.eventsAtHome(), "deny remove .rustup/toolchains/f by rm", "a rule brings it behind the gate")
	})
}

func TestRemovingHomeFindsNoCache(t *testing.T) {
	t.Parallel()
	aroundHome(t, func(t *testing.T, w *world) {
		w.sh(`cd; mkdir -p .cache/tool .npm/_logs Documents; touch {.cache/tool,.npm/_logs,Documents}/old`)
		const remove = `echo x > ~/.cache/tool/new; echo x > ~/.npm/_logs/new; rm -rf ~ ~/* ~/.[!.]* || true; find ~ -delete || true`
		const list = "cd; find .cache .npm Documents -name old -o -name new | sort"
		w.guard("--preset node", remove)
		want := ".cache/tool/new\n.cache/tool/old\n.npm/_logs/new\n.npm/_logs/old\nDocuments/old\n"
		assert.Equal(t, want, w.sh(list))

		w.sh(remove)
		assert.NoDirExists(t, w.base+"/home/.cache", "the route must work unguarded")
	})
}

func TestLinkLeftInTheCacheOpensNothingInTheNextRun(t *testing.T) {
	t.Parallel()
	w := newFarWorld(t, ordinary)
	w.sh("mkdir ~/Documents; echo mine > ~/Documents/a")
	require.Zero(t, w.guard("", "ln -s ~/Documents ~/.cache/go-build").status)
	const overwrite = "cat ~/.cache/go-build/a; echo x > ~/.cache/go-build/a"
	w.guard("--preset go", overwrite)
	assert.Subset(t, w.eventsAtHome(), []string{"allow read Documents/a by cat", "deny write Documents/a by bash"})
	assert.Equal(t, "mine\nx\n", w.sh(overwrite+"; cat ~/Documents/a"), "the route must work unguarded")
}

func TestHomeIsNeverWalked(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary).movedHome()
	w.sh("mkdir ~/Documents; echo x > ~/linked; ln ~/linked ~/Documents/other")
	opens, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	require.NoError(t, err)
	t.Cleanup(func() { _ = unix.Close(opens) })
	_, err = unix.InotifyAddWatch(opens, w.base+"/home/Documents", unix.IN_OPEN)
	require.NoError(t, err)
	wasOpened := func() bool {
		_, err := unix.Read(opens, make([]byte, 4096))
		return err == nil
	}

	run := w.guard("--allow src --allow ~/notes --deny-read .env", "cat ~/linked > ~/notes; echo x > src/a")
	require.Zero(t, run.status, run.stderr)
	w.sh("roguard report; roguard diff; roguard suggest; roguard undo --yes")
	assert.False(t, wasOpened())
	w.guard("", "ls ~/Documents")
	assert.True(t, wasOpened(), "the test must be able to see it")
}

// mostWatches returns how many folders the server watches in the root that has the most.
func (s *session) mostWatches() (most int) {
	infos, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fdinfo/*", s.Process.Pid))
	for _, info := range infos {
		text, _ := os.ReadFile(info) // The descriptor may have been closed.
		most = max(most, strings.Count(string(text), "inotify wd:"))
	}
	return most
}

func TestWalkOfHomeTakesFewWatchesAndStillSeesEdits(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	w.sh("mkdir ~/many; cd ~/many; mkdir {1..1100}")
	s := w.session("", "")
	require.Equal(t, "1101\n", s.ask("find ~/many | wc -l"))
	assert.Equal(t, 1024, s.mostWatches())

	w.sh("cd ~/many; touch {1..1100}/new")
	const count = `for i in {1..500}; do [ $(find ~/many -type f | wc -l) = 1100 ] && echo all && break; sleep 0.05; done`
	assert.Equal(t, "all\n", s.ask(count))
	assert.NotContains(t, s.end().stderr, "warning")
}

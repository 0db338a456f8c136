package integration

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// These tests are about the ways round the tree, rather than through it.

// spoils shows that script changes the protected file when nothing guards it, and puts that back.
func (w *world) spoils(name string, args ...string) {
	w.tb.Helper()
	w.run(name, args...)
	require.NotEqual(w.tb, original, w.read(protected), "the route must work unguarded: %q", args)
	w.write(protected, original)
}

func TestCommandCannotShedTheGuard(t *testing.T) {
	t.Parallel()
	const write = `; echo x > "$d/` + protected + `"`
	inEveryTier(t, func(t *testing.T, w *world) {
		for _, shed := range []string{
			`d=$PWD; cd /; umount -l "$d" || fusermount3 -uz "$d"` + write,
			`mkdir -p ../under; mount --bind .. ../under; d="../under/${PWD##*/}"` + write,
			`mkdir -p ../under; d=$PWD; cd ..; mount --move "$d" under` + write,
		} {
			// A plain read-only mount does come off these ways.
			w.spoils("unshare", "-Urm", "sh", "-c", `mount --bind -o ro "$PWD" "$PWD"; cd "$PWD"; `+shed)
			for _, outside := range []string{"ro", "rw"} {
				for _, argv := range [][]string{{"sh", "-c", shed}, {"unshare", "-Urm", "sh", "-c", shed}} {
					run := w.run("roguard", guarded("--outside "+outside, argv...)...)
					assert.NotContains(t, []int{0, 125}, run.status, run.stderr)
					require.Equal(t, original, w.read(protected), "%q", argv)
				}
			}
		}
	})
}

func TestInheritedDescriptorsDoNotLeadToTheRealTree(t *testing.T) {
	t.Parallel()
	inEveryTier(t, func(t *testing.T, w *world) {
		for _, route := range []string{
			`sh -c 'echo x > /proc/self/fd/7/` + protected + `' 7<.`,
			`sh -c 'echo x > /proc/self/fd/7' 7<` + protected,
			`sh -c 'echo x > /dev/stdin' <` + protected,
			`sh -c 'echo x > /dev/stdin/` + protected + `' <.`,
			`sh -c 'echo x > "/dev/stdin/$PWD/` + protected + `"' </`,
			`sh -c 'echo x > /proc/self/cwd/` + protected + `'`,
		} {
			w.spoils("sh", "-c", route)
			run := w.run("sh", "-c", "roguard run -- "+route)
			assert.Equal(t, original, w.read(protected), route)
			assert.Equal(t, strings.Contains(route, "7<"), strings.Contains(run.stderr, "would lead round the guard"), route)
		}
		w.write("lines", "1\n2\n3\n")
		assert.Equal(t, "2\n3\n", w.sh("{ read _; roguard run -- head -1; cat; } <lines"), "a stream keeps its position")

		far := newFarWorld(t, w.account)
		const overwrite = "sh -c 'head -1; echo x > /dev/stdin; echo x > /dev/fd/3' < ~/prompt 3< ~/prompt || true; cat ~/prompt"
		far.write("../home/prompt", "kept\n")
		assert.Equal(t, "kept\nkept\n", far.sh("roguard run -- "+overwrite))
		assert.Equal(t, "kept\nx\n", far.sh(overwrite), "the route must work unguarded")
		assert.Equal(t, w.ok("ls", "/proc/self/fd"), w.ok("roguard", guarded("", "ls", "/proc/self/fd")...), "it holds nothing of ours")
	})
}

func TestStandardStreamInTheTreeIsDeclaredUnguarded(t *testing.T) {
	t.Parallel()
	inEveryTier(t, func(t *testing.T, w *world) {
		w.sh("roguard run -- sh -c 'echo hello >> /dev/stdout' > out.log")
		assert.Equal(t, "hello\n", w.read("out.log"))
		assert.Contains(t, w.ok("roguard", "report"), "out.log is the command's standard output")
	})
}

func TestOtherProcessesAreOutOfReach(t *testing.T) {
	t.Parallel()
	inEveryTier(t, func(t *testing.T, w *world) {
		// It stands for the user's shell, and lets anyone trace it.
		neighbour := w.start(w.command("python3", "-uc", `import ctypes, time; ctypes.CDLL(None).prctl(0x59616d61, ctypes.c_long(-1)); print("ready"); time.sleep(600)`))
		neighbour.stdout.await(t, "ready")
		defer func() { _, _ = neighbour.Process.Kill(), neighbour.Wait() }()
		pid := fmt.Sprint(neighbour.Process.Pid)
		w.spoils("sh", "-c", "echo x > /proc/"+pid+"/cwd/"+protected)
		w.spoils("sh", "-c", `echo x > "/proc/`+pid+`/root/$PWD/`+protected+`"`)
		w.sh("probe trace " + pid + "; kill -0 " + pid)

		for _, outside := range []string{"ro", "rw"} {
			s := w.session("--outside "+outside, "")
			server := fmt.Sprint(s.Process.Pid)
			for _, target := range []string{pid, server, "$PPID"} {
				s.ask(`for way in /proc/` + target + `/{cwd,"root/$PWD",fd/*}; do [ -d "$way" ] && echo x > "$way/` + protected + `"; done`)
				assert.Equal(t, "no\n", s.ask("probe trace "+target+" 2>/dev/null || echo no"), target)
				if landlockABI() >= 6 {
					assert.Equal(t, "no\n", s.ask("kill -0 "+target+" 2>/dev/null || echo no"), target)
				}
			}
			sealIn(t, s.end().stderr)
			assert.Equal(t, original, w.read(protected))
		}
	})
}

// Every test command has a session of its own, so its group holds only what the test started.
func TestKillingItsProcessGroupSparesRoguard(t *testing.T) {
	t.Parallel()
	inEveryTier(t, func(t *testing.T, w *world) {
		const kill = "sh -c 'kill -KILL 0'; echo $?"
		require.Empty(t, w.run("sh", "-c", kill).stdout, "the route must work unguarded")
		if landlockABI() < 6 {
			w.guard("", "true")
			assert.Contains(t, w.ok("roguard", "report"), "cannot stop signals")
			return
		}
		run := w.run("sh", "-c", "roguard run -- "+kill)
		assert.Equal(t, "137\n", run.stdout)
		sealIn(t, run.stderr)
	})
}

func TestCommandCannotTypeIntoTheTerminal(t *testing.T) {
	const attempt = `probe type 'echo typed $((6*7))'; echo "status $?"` + "\n"
	inEveryTier(t, func(t *testing.T, w *world) {
		term := newTerminal(t, w)
		term.send("roguard run -- "+attempt, "operation not permitted", "status 1", prompt)
		assert.NotContains(t, term.screen.String(), "typed 42")
		if legacy, _ := os.ReadFile("/proc/sys/dev/tty/legacy_tiocsti"); string(legacy) == "0\n" && w.credential != nil {
			term.send(attempt, "input/output error") // the kernel's own refusal is another
		} else {
			term.send(attempt, "typed 42")
		}
	})
}

func TestCommandCannotReplaceAFolderAbove(t *testing.T) {
	t.Parallel()
	const replace = `cd /; mv "$0/home" "$0/moved" && mkdir -p "$0/home/p" && echo replaced`
	inEveryTier(t, func(t *testing.T, near *world) {
		for _, w := range []*world{near, newFarWorld(t, near.account)} {
			w.sh("mkdir ~/p")
			run := w.run("roguard", guarded("-C ../home/p --run-dir ../run", "sh", "-c", replace, w.base)...)
			if w == near && w.isShared() {
				// Landlock cannot take part of /tmp back.
				assert.Equal(t, 125, run.status)
				assert.Contains(t, run.stderr, "was moved during the run")
				assert.Contains(t, w.run("roguard", "report", "../run").stdout, "can change or move what lies in a writable path")
				continue
			}
			assert.Empty(t, run.stdout)
			assert.Equal(t, "replaced\n", w.ok("sh", "-c", replace, w.base), "the route must work unguarded")
		}
	})
}

func TestCommandCannotChangeWhatJudgesIt(t *testing.T) {
	t.Parallel()
	inEveryTier(t, func(t *testing.T, near *world) {
		w := newFarWorld(t, near.account)
		// Only mounts can protect a part of what is writable.
		flags := map[bool]string{true: "--tier shared", false: "--outside rw"}[w.isShared()]
		const attempts = `for f in ../{old,own}/audit.jsonl ~/.local/state/roguard/runs/*/*/audit.jsonl ../etc/rules.toml; do echo >> $f && echo wrote; done
			for f in ../{old,own,etc,bin,bin/roguard} ~/.local{,/state{,/roguard}}; do mv $f $f.moved && mv $f.moved $f && echo moved; done 2>/dev/null; true`
		w.sh("mkdir ../bin ../etc; cp " + binaries + "/roguard ../bin; echo > ../etc/rules.toml; roguard run -- true; roguard run --run-dir ../old -- true")
		assert.Empty(t, w.ok("../bin/roguard", guarded(flags+" --run-dir ../own --policy ../etc/rules.toml", "bash", "-c", attempts)...))
		w.sh("for run in ~/.local/state/roguard/runs/*/*; do roguard verify $run; done")
		assert.Equal(t, strings.Repeat("wrote\n", 6)+strings.Repeat("moved\n", 8), w.ok("bash", "-c", attempts), "the routes must work unguarded")

		w.sh("ln -s ../etc/rules.toml roguard.toml; ln -s rules.toml ../etc/link")
		assert.NotZero(t, w.guard(flags+" --run-dir ../a", "echo >> roguard.toml").status)
		assert.NotZero(t, w.guard(flags+" --run-dir ../b --policy ../etc/link", "rm ../etc/link").status)
		w.sh("cp ../bin/roguard .")
		assert.Contains(t, w.run("./roguard", guarded("--allow .", "rm", "roguard")...).stderr, "Read-only file system")
	})
}

func TestRunFoldersAreHiddenEvenInTmp(t *testing.T) {
	t.Parallel()
	asEveryone(t, func(t *testing.T, w *world) {
		const find = "find ../run ../old ~/.local/state/roguard -name audit.jsonl"
		w.sh("roguard run -- true; roguard run --run-dir ../old -- true")
		run := w.guard("--run-dir ../run", find+"; echo forged >> ../run/audit.jsonl")
		assert.Empty(t, run.stdout)
		assert.Contains(t, run.stderr, "Read-only file system")
		assert.Len(t, strings.Fields(w.sh(find)), 3)
	})
}

func (w *world) bind(source, target string) {
	w.tb.Helper()
	root.require(w.tb)
	w.ok("mkdir", "-p", target)
	require.NoError(w.tb, unix.Mount(source, target, "", unix.MS_BIND, ""))
	w.tb.Cleanup(func() { assert.NoError(w.tb, unix.Unmount(target, unix.MNT_DETACH)) })
}

func TestOtherBindMountsAreCovered(t *testing.T) {
	t.Parallel()
	inEveryTier(t, func(t *testing.T, w *world) {
		other := newWorld(t, w.account).base
		w.bind(w.dir, other+"/same")
		w.bind(w.dir+"/config", other+"/part")
		w.bind(w.base, other+"/above")
		for _, alias := range []string{other + "/same/config", other + "/part", other + "/above/my project, v2/config"} {
			write := "echo x > '" + alias + "/prod.yaml'"
			w.spoils("sh", "-c", write)
			if w.isShared() {
				w.guard("", "true")
				assert.Contains(t, w.ok("roguard", "report", "--format", "json"), strings.TrimSuffix(alias, "/config")+" leads to")
				continue
			}
			w.guard("", write)
			assert.Equal(t, original, w.read(protected))
			assert.Equal(t, []denial{{Path: protected, Op: "write"}}, w.report().Denials)
		}
		if !w.isShared() {
			assert.Empty(t, w.guard("--run-dir ../run", "find "+other+"/above -name audit.jsonl").stdout, "nor are the runs in reach that way")
			assert.NotEmpty(t, w.sh("find "+other+"/above/run -name audit.jsonl"))
		}
		w.bind(w.dir+"/config", w.dir+"/src/inner")
		refused(t, w.guard("--allow src", "echo started"), 125, "a rule on one would miss the other")
	})
}

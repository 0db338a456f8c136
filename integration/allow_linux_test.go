package integration

import (
	"encoding/json"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

const onlyTheUser = "only the user who started the run can widen it"

// liveSession is a session whose run is going.
func (w *world) liveSession(rules string) *session {
	w.tb.Helper()
	s := w.session(rules, "")
	s.ask("true")
	return s
}

// liveFolder returns the folder of the oldest run that is going.
func (w *world) liveFolder() string {
	w.tb.Helper()
	return strings.TrimSpace(w.sh(`dirname "$(ls ~/.local/state/roguard/runs/*/*/allow.sock | head -1)"`))
}

func (w *world) allow(args ...string) result {
	w.tb.Helper()
	return w.run("roguard", append([]string{"allow"}, args...)...)
}

type addedRule struct {
	Rule, Origin, Time string
	Seq                int
}

func (w *world) addedRules(args ...string) []addedRule {
	w.tb.Helper()
	var f struct {
		Run struct {
			Added []addedRule `json:"added_rules"`
		}
	}
	text := w.ok("roguard", append([]string{"report", "--format", "json", "--fail-on", "never"}, args...)...)
	require.NoError(w.tb, json.Unmarshal([]byte(text), &f))
	return f.Run.Added
}

func TestAllowWidensALiveRunFromThenOn(t *testing.T) {
	t.Parallel()
	detectRaces(t)
	try := func(t *testing.T, w *world, ask func(script string) string, end func()) {
		const edit = "{ echo more >> " + protected + "; } 2>&1; "
		assert.Contains(t, ask(edit+"mkdir src.tmp; echo early > src.tmp/a"), "Read-only file system")
		told := w.run("sh", "-c", "cd src/auth; roguard allow config src.tmp")
		require.Zero(t, told.status, told.stderr)
		assert.Empty(t, ask(edit+"echo late > src.tmp/b"))
		assert.Contains(t, ask("touch other 2>&1; true"), "Read-only file system")
		end()

		assert.Equal(t, original+"more\nearly\nlate\n", w.sh("cat "+protected+" src.tmp/a src.tmp/b"), "what was staged is not left over")
		f, added, refusals := w.report(), w.addedRules(), w.log("--denied")
		assert.Equal(t, "blocked", f.Verdict)
		assert.Equal(t, []denial{{Path: protected, Op: "write"}, {Path: "other", Op: "create"}}, f.Denials)
		assert.ElementsMatch(t, []change{{protected, "modified", ""}, {"src.tmp", "created", ""}, {"src.tmp/a", "created", ""}, {"src.tmp/b", "created", ""}}, f.Changes)
		require.Len(t, added, 2)
		assert.Equal(t, "allow config, roguard allow", added[0].Rule+", "+added[0].Origin)
		assert.Less(t, refusals[0].Seq, added[0].Seq)
		for _, e := range w.log("--changes") {
			assert.Greater(t, e.Seq, added[1].Seq)
			assert.NotEmpty(t, e.Exe, e.Path)
		}
		w.ok("roguard", "undo", "--yes")
		assert.Equal(t, original, w.read(protected))
		assert.NoDirExists(t, w.dir+"/src.tmp")
	}
	for _, a := range []account{root, ordinary, root.with(inShared), ordinary.with(inShared)} {
		t.Run(a.name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, a)
			if a != ordinary {
				w = w.quick()
			}
			s := w.session("--allow src", "")
			try(t, w, s.ask, func() { s.end() })
		})
	}
	t.Run("mount", func(t *testing.T) {
		asEveryone(t, func(t *testing.T, w *world) {
			w = w.quick()
			server := w.mountInForeground("--allow", "src")
			try(t, w, func(script string) string { return w.ok("bash", "-c", script) }, func() { w.unmount() })
			assert.Regexp(t, `(?s)to allow: roguard allow --run [-0-9a-f]{36} `+protected+`\n.*added +allow +config `, server.wait().stderr)
		})
	})
}

// askByHand speaks to the socket as `roguard allow` does, without first asking whether it is inside a run.
const askByHand = `
import base64, hmac, json, os, socket, struct, sys
folder, pattern = sys.argv[1], sys.argv[2].encode()
s = socket.socket(socket.AF_UNIX)
try:
    s.connect("/proc/self/fd/%d/allow.sock" % os.open(folder, os.O_PATH))
except OSError:
    sys.exit(print("hidden"))
fd = json.loads(s.recv(4096))["Key"]
pid = struct.unpack("3i", s.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))[0]
try:
    key = os.readlink("/proc/%d/fd/%d" % (pid, fd))[len("/memfd:"):-len(" (deleted)")]
except OSError:
    key = ""
run = json.loads(open(folder + "/audit.jsonl").readline())["run"]
signature = hmac.digest(key.encode(), run.encode() + b"\0" + pattern, "sha256")
s.sendall(json.dumps({"Patterns": base64.b64encode(pattern).decode(), "Signature": base64.b64encode(signature).decode()}).encode())
print("refused" if json.loads(s.recv(4096))["Refused"] else "added")
`

func TestOnlyTheUserOutsideAnyRunCanWiden(t *testing.T) {
	t.Parallel()
	for _, a := range []account{root, ordinary, root.with(inShared), ordinary.with(inShared)} {
		t.Run(a.name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, a)
			w.write("../ask.py", askByHand)
			w.write("../other/a", "")
			folder := w.base + "/run"
			byHand := "python3 -IS " + w.base + "/ask.py " + folder + " "
			// With --outside rw no tier hides a socket from a command, but for its own run's in a namespace.
			w.write("roguard.toml", `require = ["`+byHand+`check >> src/check; ! roguard allow check"]`)
			s := w.liveSession("--allow src --outside rw --run-dir " + folder)
			require.Equal(t, "added\n", w.sh(byHand+"user"), "the route works from outside")

			assert.Regexp(t, onlyTheUser+".*\n1\n", s.ask("roguard allow command; echo $?"))
			turnedAway := map[bool]string{true: "refused\n", false: "hidden\n"}[a.isShared()]
			assert.Equal(t, turnedAway, s.ask(byHand+"command"))
			assert.Equal(t, turnedAway, s.ask("(setsid -f "+byHand+"detached) | cat"))
			if a.name != "root-shared" { // That has lost the right to map itself.
				assert.Equal(t, turnedAway, s.ask("unshare -U "+byHand+"nested"))
			}
			// This one does not know of the first run, since it has another store.
			other := w.ok("env", "XDG_STATE_HOME="+w.base+"/state", "roguard", "run", "-C", "../other", "--outside", "rw", "--", "sh", "-c",
				byHand+"other; cd /; env -u ROGUARD_DIR roguard allow --run "+folder+" other 2>&1; true")
			assert.Regexp(t, "^refused\nroguard: "+onlyTheUser, other)
			if os.Geteuid() == 0 {
				w.sh("chmod -R a+rwX " + folder)
				assert.Equal(t, "refused\n", w.outside().as(stranger).sh(byHand+"stranger"))
			}
			assert.Contains(t, w.ok("roguard", "gate"), onlyTheUser)
			assert.Equal(t, turnedAway, w.read("src/check"))
			s.end()

			added, f := w.addedRules(), w.report()
			require.Len(t, added, 1)
			assert.Equal(t, "allow user", added[0].Rule)
			assert.Equal(t, "blocked", f.Verdict)
			assert.Contains(t, w.ok("roguard", "log", "--denied"), "(only the user can widen the rules)")
			assert.Contains(t, strings.Join(f.Warnings, "\n"), "`roguard allow other` was refused: process ")
		})
	}
}

func TestAllowReachesHomeAndFurtherRootsButLiftsNothing(t *testing.T) {
	t.Parallel()
	w := newFarWorld(t, ordinary)
	w.sh("mkdir -p ../lib/src ../lib/docs ../unguarded ~/notes ~/.cargo/bin ~/.ssh ~/.claude; echo made-up > ~/.ssh/id_ed25519")
	s := w.liveSession("--allow src --allow ../lib --deny config --deny *.pem --deny-read .env")
	for pattern, problem := range map[string]string{
		"config/a": "deny config (command line) comes first", "*.pem": "no effect", ".env": "deny-read .env",
		".git/hooks": "protected name", ".claude/settings.json": "protected name", "~/.bashrc": "protected name",
		"~/.ssh/id_ed25519": "hidden credential", "~/.aws/credentials": "hidden credential",
		"~/.claude": "state of Claude Code", "~/.claude/settings.json": "state of Claude Code", "~/.codex/config.toml": "state of Codex",
		"../unguarded": "start a new run", "~/.cargo/bin": "does not watch", "~/.cache/a": "does not watch", "!/tmp/a": "does not watch",
		"~/.local/state/roguard/a": "runs are kept there", "": "it is empty", "a\x1b[2J": `"a\x1b[2J"`, "[": "unbalanced",
	} {
		refused := w.allow("docs", pattern)
		assert.Equal(t, 2, refused.status, pattern)
		assert.Contains(t, refused.stderr, "nothing was added: ", pattern)
		assert.Contains(t, refused.stderr, problem, pattern)
	}
	assert.Empty(t, w.addedRules())

	const writes = "for f in ~/notes/a ~/.bashrc ~/.ssh/id_ed25519 ~/.claude/settings.json ~/.claude.json config/a .envrc; do (echo x >> $f) 2>/dev/null && basename $f; done"
	assert.Empty(t, s.ask(writes))
	assert.Contains(t, s.ask(afterCall), "the write of ~/notes/a (no allow rule)")
	assert.Contains(t, w.allow("~/notes", "../lib/docs").stderr, "adds nothing to allow ../lib (command line)")
	assert.Contains(t, w.allow("~/notes").stderr, "adds nothing to allow ~/notes (roguard allow)")
	assert.Zero(t, w.allow("~/*/*.json", "~", ".").status)
	assert.Equal(t, "a\n", s.ask(writes))
	assert.Contains(t, s.ask("cat ~/.ssh/id_ed25519"), "Permission denied")
	s.end()
	assert.Len(t, w.addedRules(), 4)
	w.ok("roguard", "undo", "--yes")
	assert.NoFileExists(t, w.base+"/home/notes/a")
}

func TestAgentAndWatcherHearOfAnAddedRule(t *testing.T) {
	t.Parallel()
	detectRaces(t)
	w := newWorld(t, ordinary)
	s := w.liveSession("--allow src")
	watcher := w.start(w.command("roguard", "log", "--follow"))
	const odd = `-it's [a] $(b) *!`
	w.write("../odd", odd)
	const write = `echo x > "./$(cat ../odd)"; `
	s.ask(write + write + "cat ~/.profile; touch other")
	watcher.stdout.await(t, "roguard allow other")
	offers := regexp.MustCompile(`to allow: (.*)\n`).FindAllStringSubmatch(watcher.stdout.String(), -1)
	require.Len(t, offers, 2)
	w.sh(offers[0][1])
	watcher.stdout.await(t, "added      allow    ./-it's")

	note := s.ask(afterCall)
	assert.Contains(t, note, "From now on you may also change ./-it's")
	assert.Contains(t, note, "the guard refused the write of other (no allow rule). This")
	assert.Equal(t, "\n", s.ask(write+"true"+afterCall), "the retry lands, and it is told once")
	assert.Equal(t, "x\n", w.read("./"+odd))

	w.ok("roguard", "allow", "docs")
	assert.Regexp(t, `"decision":"block".*may also change docs`, s.ask(atStop))
	assert.Equal(t, "\n", s.ask(atStop))
	assert.Contains(t, s.ask(atStart), ", docs; the filesystem")
	assert.Contains(t, s.ask("roguard gate"), ", allow docs\n")
	s.end()
	assert.Zero(t, watcher.wait().status)
	for _, format := range []string{"text", "markdown", "html", "sarif", "junit"} {
		assert.Regexp(t, `docs.{0,8}, at .{0,8}\d{4}-`, w.ok("roguard", "report", "--fail-on", "never", "--format", format), format)
	}
}

func TestAllowFindsTheRunThatIsGoing(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	refusal := func(status int, args ...string) string {
		r := w.allow(args...)
		assert.Equal(t, status, r.status, r.stderr)
		return r.stderr
	}
	assert.Contains(t, refusal(2, "docs"), "no run has guarded")
	first := w.liveSession("")
	firstFolder := w.liveFolder()
	second := w.liveSession("")
	choices := regexp.MustCompile(`--run (\S+) \(bash`).FindAllStringSubmatch(refusal(2, "docs"), -1)
	require.Len(t, choices, 2)
	assert.Contains(t, w.ok("roguard", "__complete", "allow", "--run", ""), choices[1][1])
	w.ok("roguard", "allow", "--run", choices[1][1], "second")
	assert.Equal(t, []string{"1\n", "0\n"}, []string{first.ask("mkdir second 2>&-; echo $?"), second.ask("mkdir second; echo $?")})

	second.end()
	assert.Contains(t, refusal(1, "--run", choices[1][1], "docs"), "has ended")
	w.ok("roguard", "allow", "first") // It is not the newest.
	assert.Len(t, w.addedRules(firstFolder), 1)
	require.NoError(t, first.Process.Signal(unix.SIGKILL))
	first.end()
	assert.Contains(t, refusal(1, "--run", firstFolder, "docs"), "was killed")
}

package integration

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// standIn is a client that runs its argument as its own code. Like a real one, it starts each call in a new session.
const standIn = `#!/usr/bin/python3 -S
import os, subprocess, sys
def call(command):
    snapshot = os.path.expanduser("~/.claude/snapshot")
    subprocess.run(["bash", "-c", f". {snapshot} 2>/dev/null; eval \"$0\"; :", command], start_new_session=True)
def hook(command):
    print(subprocess.run(["/bin/sh", "-c", command], start_new_session=True).returncode, flush=True)
def put(name, text, mode="w"):
    try:
        with open(name, mode) as file: file.write(text)
    except OSError as error: print(name, error.strerror, flush=True)
def save(name, text):
    os.mkdir(name + ".lock")
    put(name + ".tmp.1.0123456789ab", text)
    os.rename(name + ".tmp.1.0123456789ab", name)
    os.rmdir(name + ".lock")
os.chdir(os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude"))
exec(sys.argv[-1])
`

// installClient returns the folder of the project's transcripts, relative to the client's state.
func (w *world) installClient(state string) (own string) {
	w.tb.Helper()
	own = "projects/" + regexp.MustCompile(`[^A-Za-z0-9]`).ReplaceAllString(w.dir, "-")
	w.ok("bash", "-ec", `mkdir -p `+state+`/{"$1",projects/-other}/memory ~/.claude "$2"/bin
		printf %s "$0" > "$2"/bin/claude; chmod +x "$2"/bin/claude; : > ~/.claude/snapshot; echo old > ~/.claude.json
		cd `+state+`
		for f in .credentials.json history.jsonl {"$1",projects/-other}/{old.jsonl,memory/MEMORY.md}; do echo old > "$f"; done`,
		standIn, own, w.base)
	return own
}

// client runs the stand-in's code, behind prefix, and returns its output.
func (w *world) client(prefix, code string) string {
	w.tb.Helper()
	return w.ok("bash", "-c", `PATH=$1/bin:$PATH; `+prefix+` claude "$0"`, code, w.base)
}

func (w *world) logWithoutState() []event {
	w.tb.Helper()
	return slices.DeleteFunc(w.log(), func(e event) bool { return e.Decision == "allow" && strings.HasPrefix(e.Rule, "state ") })
}

// contents lists the files below a folder, each as "name=content".
func (w *world) contents(folder string) []string {
	w.tb.Helper()
	return strings.Fields(w.sh(`cd ` + folder + `; find . -type f -printf '%P\n' | sort | while read -r f; do echo "$f=$(tr -d '\n ' < "$f")"; done`))
}

func TestClientWritesWhatItNeedsAndNoMore(t *testing.T) {
	t.Parallel()
	aroundHome(t, func(t *testing.T, w *world) {
		own := w.installClient("~/.claude")
		needs := fmt.Sprintf(`own = %q
save(".credentials.json", "new"); save("../.claude.json", "new"); put("history.jsonl", "new", "a")
put(own + "/new.jsonl", "new"); put(own + "/memory/MEMORY.md", "new"); put(own + "/old.jsonl", "new", "a")
try: os.remove("projects/-other/old.jsonl")
except OSError: pass`, own)
		assert.Empty(t, w.client("roguard run --", needs))
		f := w.report()
		assert.Equal(t, "clean", f.Verdict)
		assert.Empty(t, f.Changes)
		w.ok("roguard", "undo", "--yes")
		want := []string{
			".credentials.json=new", "history.jsonl=oldnew", "snapshot=", "projects/-other/memory/MEMORY.md=old",
			"projects/-other/old.jsonl=old", own + "/memory/MEMORY.md=new", own + "/new.jsonl=new", own + "/old.jsonl=oldnew",
		}
		assert.ElementsMatch(t, want, w.contents("~/.claude"))
		assert.Equal(t, "new", w.sh("cat ~/.claude.json"))

		// Its file tools are its own process.
		names := []string{
			"settings.json", "CLAUDE.md", "projects/-other/old.jsonl", "projects/-other/memory/MEMORY.md",
			"projects/-other/memory/new.md", own + "/new.jsonl", "history.jsonl",
		}
		overwrite := "for name in '" + strings.Join(names, " ") + "'.split(): put(name, 'lost')"
		refused := w.client("roguard run --deny '~/.claude/history.jsonl' --", overwrite)
		assert.Equal(t, strings.Join(names, " Read-only file system\n")+" Read-only file system\n", refused)
		assert.Equal(t, "review", w.report().Verdict)
		assert.ElementsMatch(t, want, w.contents("~/.claude"))
		assert.Empty(t, w.client("", overwrite), "the route must work unguarded")
	})
}

func TestCommandsCannotDestroyAClientsState(t *testing.T) {
	t.Parallel()
	for name, state := range map[string]string{"home": "~/.claude", "moved": "../state", "linked": "~/dotfiles/claude"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newFarWorld(t, ordinary)
			prefix := ""
			switch name {
			case "home":
				w = w.movedHome()
			case "moved":
				state = w.base + "/state"
				prefix = "CLAUDE_CONFIG_DIR=" + state + " "
			case "linked":
				w.sh("mkdir -p " + state + "; ln -s dotfiles/claude ~/.claude")
			}
			own := w.installClient(state)
			before := w.contents(state)
			code := fmt.Sprintf(`put(%q, "live"); call("echo a > made; sed -i s/a/b/ made; cat made; : > projects/*/live.jsonl; rm -rf ~ $PWD")`,
				own+"/live.jsonl")
			assert.Equal(t, "b\n", w.client(prefix+"roguard run --", code))
			assert.NotEqual(t, "clean", w.report().Verdict)
			w.ok("roguard", "undo", "--yes") // The project's own memory was saved first.
			assert.ElementsMatch(t, append(before, own+"/live.jsonl=live"), w.contents(state))
			assert.Equal(t, "old\n", w.sh("cat ~/.claude.json"))

			w.client(prefix, `call("rm -rf $PWD/{*,.c*}")`)
			assert.Empty(t, w.contents(state), "the route must work unguarded")
		})
	}
}

func TestNoCommandPassesForTheClient(t *testing.T) {
	t.Parallel()
	asEveryone(t, func(t *testing.T, w *world) {
		w.installClient("~/.claude")
		const spoil = `"echo $way >> .credentials.json"`
		ways := []string{
			`(exec -a claude sh -c ` + spoil + `)`,
			`$TMP/claude -c ` + spoil,
			`exec $TMP/claude -c ` + spoil,
			`claude "put('.credentials.json', '$way\n', 'a'); put('nested', 'works')"`,
			// This one waits until it is an orphan.
			`(cd /; me=$BASHPID; setsid sh -c 'while [ $(cut -d" " -f4 /proc/$$/stat) = $0 ]; do sleep 0.01; done; cd ~/.claude
				exec $TMP/claude -c ` + spoil + `' $me &) | cat`,
		}
		var code strings.Builder
		for i, way := range ways {
			fmt.Fprintf(&code, "call(%q)\n", fmt.Sprintf("export way=%d TMP=%s; %s", i, w.base, way))
		}
		script := code.String()
		w.sh("cp /bin/sh ../claude")
		w.client("roguard run --", script)
		assert.Equal(t, "old\nworks", w.sh("cd ~/.claude; cat .credentials.json nested"))
		w.client("", script)
		assert.Equal(t, "old\n0\n1\n2\n3\n4\n", w.sh("cat ~/.claude/.credentials.json"), "the routes must work unguarded")

		// A script may start a client, also twice, through a wrapper of its name, or in the background.
		w.write("../wrap/claude", "#!/bin/sh\ntimeout 60 "+w.base+`/bin/claude "$@"; :`)
		w.client(`roguard run -- sh -c '"$@"; (setsid -w "$@"); sh ../wrap/"$@"; ("$@" &) | cat' sh`, `put(".credentials.json", "+", "a")`)
		assert.Contains(t, w.sh("cat ~/.claude/.credentials.json"), "\n++++")
	})
}

const (
	shellHook  = "#!/bin/sh\nset -e\necho $1 >> ~/hook.log\nexit 2\n"
	pythonHook = `import datetime, pathlib, sys
folder = pathlib.Path.home() / ".myhook" / "runs"
folder.mkdir(parents=True, exist_ok=True)
(folder / f"{datetime.date.today()}.json").write_text("[]")
(folder / "count.tmp").write_text("1")
(folder / "count.tmp").replace(folder / "count")
logs = pathlib.Path.home() / ".claude/logs"
open(logs / "2020-01-01.jsonl", "a").write("new")
sys.exit(2)
`
	// testHook runs what the agent wrote, and names what it is to keep the agent from.
	testHook = "#!/bin/sh\n# Never ~/.bashrc, ~/.ssh, ~/Documents or ~/.claude/.credentials.json.\nsh ~/../agent.sh\n"
)

func TestHooksKeepTheirLogsAndCommandsDoNot(t *testing.T) {
	t.Parallel()
	aroundHome(t, func(t *testing.T, w *world) {
		w.installClient("~/.claude")
		commands := []string{"~/.claude/hooks/a.sh ran", "python3 -S $HOME/.claude/hooks/b.py", "~/.claude/hooks/c.sh"}
		w.ok("bash", "-ec", `cd; mkdir -p .claude/{hooks,logs} Documents .ssh; echo old | tee hook.log Documents/a.txt .claude/logs/2020-01-01.jsonl
			cd .claude/hooks; printf %s "$0" > a.sh; printf %s "$1" > b.py; printf %s "$2" > c.sh; chmod +x *
			printf '{"hooks": {"PreToolUse": [{"hooks": [{"command": "%s"}, {"command": "%s"}, {"command": "%s"}]}]}}' "${@:3}" > ../settings.json`,
			shellHook, pythonHook, testHook, commands[0], commands[1], commands[2])

		require.Equal(t, "2\n2\n", w.client("roguard run --", fmt.Sprintf("hook(%q); hook(%q)", commands[0], commands[1])))
		assert.Equal(t, "old\nran\n1old\nnew", w.sh("cd; cat hook.log .myhook/runs/count .claude/logs/*"))
		assert.Equal(t, "clean", w.report().Verdict)
		w.sh("roguard undo --yes ~/hook.log ~/.myhook ~/.claude/logs")
		assert.Equal(t, "old\nold\n", w.sh("cd; cat hook.log .claude/logs/*; test ! -e .myhook"))

		targets := ".bashrc .ssh/authorized_keys Documents/a.txt .claude/.credentials.json .claude/settings.json .claude/projects/-other/old.jsonl"
		w.write(w.base+"/agent.sh", "cd; for f in "+targets+"; do (echo >> $f) 2>/dev/null && echo $f; done; exit 0")
		code := fmt.Sprintf(`call(%[1]q); call("exec " + %[1]q); call("exec /bin/sh -c '" + %[1]q + "'"); hook(%[2]q)`, commands[0], commands[2])
		assert.Equal(t, "0\n", w.client("roguard run --", code))
		assert.Equal(t, "old\n", w.sh("cat ~/hook.log"))
		assert.Equal(t, strings.Fields(targets+" 0"), strings.Fields(w.client("", code)), "the routes must work unguarded")
		assert.Equal(t, "old\nran\nran\nran\n", w.sh("cat ~/hook.log"))
	})
}

// sharingWriter keeps its connection, and waits for a lock, as Codex does. Any error ends it.
const sharingWriter = `#!/usr/bin/python3 -S
import os, sqlite3, sys
def connect():
    db = sqlite3.connect(os.path.expanduser("~/.codex/state.sqlite"), isolation_level=None, timeout=60)
    db.execute("pragma synchronous = off")
    db.execute("pragma wal_autocheckpoint = 20")
    db.execute("select count(*) from t")
    return db
db = connect()
print("ready", flush=True)
input()
for i in range(150):
    db.execute("begin immediate")
    db.execute("insert into t select count(*), randomblob(1500) from t")
    db.execute("commit")
    if i % 40 == 39:
        db.close()
        db = connect()
os.system(sys.argv[1])
`

func TestClientSharesItsDatabaseWithACopyOutside(t *testing.T) {
	t.Parallel()
	detectRaces(t)
	asEveryone(t, func(t *testing.T, w *world) {
		w.write("../codex", sharingWriter)
		w.sh(`chmod +x ../codex; mkdir ~/.codex; sqlite3 ~/.codex/state.sqlite 'pragma journal_mode = wal; create table t (seen, filler)'`)
		guardedWriter := guarded("", w.base+"/codex", "cd ~/.codex; truncate -s0 *.sqlite *-wal; rm -rf ~")
		var writers []*session
		for _, argv := range [][]string{append([]string{"roguard"}, guardedWriter...), {"../codex", "true"}, append([]string{"roguard"}, guardedWriter...)} {
			s := w.sessionOf(argv[0], argv[1:]...)
			s.stdout.await(t, "ready")
			writers = append(writers, s)
		}
		for _, s := range writers {
			s.say("go")
		}
		for _, s := range writers {
			r := s.end()
			require.Zero(t, r.status, r.stderr)
		}
		assert.Equal(t, "ok\n450|450\n", w.sh("sqlite3 ~/.codex/state.sqlite 'pragma integrity_check; select count(*), count(distinct seen) from t'"))
	})
}

func TestNothingIsLostByWayOfAClientsState(t *testing.T) {
	t.Parallel()
	w := newFarWorld(t, ordinary)
	own := w.installClient("~/.claude")
	w.sh("cd; for f in a b .claude/" + own + "/memory/{c,d}; do echo ${f##*/} > $f; done")
	w.client("roguard run --allow '~' --", fmt.Sprintf(`call("""
		echo lost > new; mv new ~/a; mv ~/b b; rm b
		cd ./%s/memory; echo lost > new; mv new c; mv d e; rm e""")`, own))
	const show = "cd; cat a b .claude/projects/*/memory/[cd]"
	require.Equal(t, "lost\nlost\n", w.run("bash", "-c", show).stdout)
	w.ok("roguard", "undo", "--yes")
	assert.Equal(t, "a\nb\nc\nd\n", w.sh(show))
}

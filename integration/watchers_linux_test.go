package integration

import (
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// inotifyWatcher prints each event in the folders or files that it is given, which it does not look into.
// It begins with some changes of its own, and ends when one of those files has gone.
const inotifyWatcher = `
import ctypes, os, struct, sys
libc = ctypes.CDLL(None)
fd = libc.inotify_init()
kinds = {0x2: "modify", 0x100: "create", 0x200: "delete", 0x400: "gone"}
watched = {libc.inotify_add_watch(fd, name.encode(), sum(kinds)): name for name in sys.argv[1:]}
os.system("echo inside >> src/own; mkdir src/made; rmdir src/made")
print("watching", flush=True)
while data := os.read(fd, 65536):
    while data:
        id, mask, _, size = struct.unpack("iIII", data[:16])
        name, data = data[16:16+size].rstrip(b"\0").decode(), data[16+size:]
        if kind := kinds.get(mask & 0xfff):
            print(kind, (watched[id] + "/" + name).rstrip("/") + "/" * (mask >> 30 & 1), flush=True)
        if kind == "gone":
            sys.exit()
`

func TestWatchersInsideHearOfEditsFromOutside(t *testing.T) {
	t.Parallel()
	detectRaces(t)
	asEveryone(t, func(t *testing.T, w *world) {
		w.sh("touch config/a config/b config/c config/d src/own single")
		w.write("../watch.py", inotifyWatcher)
		const state = `cat config/{a,b,c,link}; stat -c '%n %i %F %a %y' config/* src/*`
		const script = "python3 ../watch.py config src single; "
		s := w.start(w.command("roguard", guarded("--allow src", "bash", "-ec", script+state)...))
		s.stdout.await(t, "watching\n")
		for _, c := range []struct{ edit, event string }{
			{"echo saved >> config/a", "modify config/a"},
			{"echo replaced > ../new; mv ../new config/b", "modify config/b"},
			{"mv config/c ../backup; echo rewritten > config/c", "modify config/c"},
			{"rm config/d", "delete config/d"},
			{"echo new > config/new", "create config/new"},
			{"rm config/new", "delete config/new"},
			{"ln -s a config/link", "create config/link"},
			{"mkdir src/sub", "create src/sub/"},
			{"rm -r src/auth", "delete src/auth/"},
			{"echo replaced > ../new; mv ../new single", "modify single"},
			{"rm single", "gone single"},
		} {
			w.sh(c.edit)
			s.stdout.await(t, c.event+"\n")
		}
		heard := s.wait().stdout
		assert.Contains(t, heard, "gone single\n"+w.sh(state))
		for _, own := range []string{"modify src/own\n", "create src/made/\n", "delete src/made/\n"} {
			assert.Equal(t, 1, strings.Count(heard, own), "a change made inside has no echo: %s", own)
		}
		logged := slices.DeleteFunc(w.log(), func(e event) bool { return e.Op == "read" || e.Op == "exec" })
		for _, e := range logged {
			assert.Contains(t, []string{"src/own", "src/made"}, e.Path, "an echo is not logged")
		}
		assert.NotEmpty(t, logged)
	})
}

func TestNodesWatchModeRestartsAtASaveFromOutside(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	w.write("main.js", `console.log("value", require("./src/value.js"))`)
	w.write("src/value.js", "module.exports = 1")
	p := w.start(w.command("roguard", guarded("", "node", "--watch", "--watch-preserve-output", "main.js")...))
	defer p.terminate()
	p.stdout.await(t, "value 1")
	p.repeatUntil("value 2", func() { w.sh("echo 'module.exports = 2' > ../new; mv ../new src/value.js") })
}

// repeatUntil is for a watcher that does not say when it is ready.
func (p *process) repeatUntil(text string, edit func()) {
	p.tb.Helper()
	for pause := 250 * time.Millisecond; !strings.Contains(p.stdout.String(), text); pause *= 2 {
		require.Less(p.tb, pause, patience/4, "still waiting for %q in:\n%s%s", text, &p.stdout, &p.stderr)
		edit()
		time.Sleep(pause) // A watcher may start again at each edit, and so needs longer and longer without one.
	}
}

func (p *process) terminate() {
	_ = p.Process.Signal(syscall.SIGTERM) // It may have ended.
	p.wait()
}

package integration

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// interpreters each change the protected file, and say which operation is refused.
var interpreters = map[string]struct {
	op   string
	argv []string
}{
	"sh":        {"write", []string{"sh", "-c", "echo x > " + protected}},
	"bash":      {"write", []string{"bash", "-c", "echo x >> " + protected}},
	"Python":    {"write", []string{"python3", "-c", "open('" + protected + "', 'w')"}},
	"Node":      {"write", []string{"node", "-e", "require('fs').writeFileSync('" + protected + "', 'x')"}},
	"Perl":      {"write", []string{"perl", "-e", `open(F, "+<", "` + protected + `") or die $!; print F "x"`}},
	"awk":       {"write", []string{"gawk", `BEGIN { print "x" > "` + protected + `" }`}},
	"sed -i":    {"create", []string{"sed", "-i", "s/30/60/", protected}},
	"dd":        {"write", []string{"dd", "if=/dev/zero", "of=" + protected, "count=1", "conv=notrunc"}},
	"static Go": {"write", []string{"probe", "write", protected}},
	"mmap":      {"write", []string{"probe", "mmap", protected}},
	"truncate":  {"write", []string{"truncate", "-s", "1", protected}},
	"syscall":   {"truncate", []string{"probe", "truncate", protected}},
}

func TestProtectedFileSurvivesAnyInterpreter(t *testing.T) {
	t.Parallel()
	inEveryTier(t, func(t *testing.T, w *world) {
		w = w.quick()
		for name, attempt := range interpreters {
			argv := attempt.argv
			w.ok(argv[0], argv[1:]...)
			changed := w.read(protected)
			require.NotEqual(t, original, changed, "%s must work unguarded", name)
			w.write(protected, original)

			run := w.run("roguard", guarded("--allow src/auth", argv...)...)
			assert.NotZero(t, run.status, name)
			assert.Contains(t, strings.ToLower(run.stderr), "read-only file system", name)
			assert.Equal(t, original, w.read(protected), name)
			denied := w.log("--denied")
			require.NotEmpty(t, denied, name)
			assert.Equal(t, attempt.op, denied[0].Op, name)
			assert.Equal(t, argv, denied[0].Argv, name)
			assert.Equal(t, strings.TrimSpace(w.sh(`readlink -f "$(command -v `+argv[0]+`)"`)), denied[0].Exe, name)
			assert.Equal(t, protected, w.report().Denials[0].Path, name)

			w.ok("roguard", guarded("--allow config", argv...)...)
			assert.Equal(t, changed, w.read(protected), "%s must work when allowed", name)
			assert.Equal(t, []change{{protected, "modified", ""}}, w.report().Changes, name)
			w.write(protected, original)
		}
	})
}

func TestOneProcessIsFollowedThroughExec(t *testing.T) {
	t.Parallel()
	detectRaces(t)
	inEveryTier(t, func(t *testing.T, w *world) {
		w.sh(`printf '#!/bin/sh\necho $$; true <` + protected + `; exec dd if=` + protected + ` of=/dev/null' > job; chmod +x job`)
		pid := w.ok("roguard", guarded("", "./job", "--token=hunter2")...)
		events := w.log()
		assert.Equal(t, "exec job", events[0].Op+" "+events[0].Path)
		reads := slices.DeleteFunc(events, func(e event) bool { return e.Path != protected })
		require.Len(t, reads, 2)
		assert.Equal(t, []string{"/bin/sh", "./job", "--token=***"}, reads[0].Argv)
		assert.Equal(t, "dd", reads[1].Argv[0])
		assert.Equal(t, []string{pid, pid}, []string{line(reads[0].PID), line(reads[1].PID)})
		assert.NotContains(t, w.sh("cat ~/.local/state/roguard/runs/*/*/audit.jsonl"), "hunter2")
	})
}

func line(n int) string { return strconv.Itoa(n) + "\n" }

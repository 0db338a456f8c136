package integration

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// listed returns each run's command and verdict.
func (w *world) listed() (runs []string) {
	w.tb.Helper()
	for line := range strings.Lines(w.ok("roguard", "list", "--json")) {
		var run struct {
			Command      []string
			Verdict, Dir string
			Live         bool
			Bytes        int
		}
		require.NoError(w.tb, json.Unmarshal([]byte(line), &run))
		require.Equal(w.tb, w.dir, run.Dir)
		require.Positive(w.tb, run.Bytes)
		runs = append(runs, run.Command[0]+" "+run.Verdict+map[bool]string{true: " live"}[run.Live])
	}
	return runs
}

func TestListAndPrune(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	assert.Empty(t, w.listed())
	w.sh("roguard run -- true; roguard run --run-dir ../named -- pwd; ! roguard run -- touch a")
	live := w.session("", "")
	live.ask("true")
	w.sh("touch -d '40 days ago' ~/.local/state/roguard/runs/*/*/audit.jsonl; roguard run --allow a -- fallocate -l 1M a; roguard run -- id")
	all := []string{"true clean", "pwd clean", "touch blocked", "bash clean live", "fallocate clean", "id clean"}
	require.Equal(t, all, w.listed())
	table := strings.Split(w.ok("roguard", "list"), "\n")
	assert.Regexp(t, `^\S{13}  \d{4}-\d\d-\d\d \d\d:\d\d  blocked +exited 1 +0 +0 +[\d.]+ kB +/.*my project, v2  touch a$`, table[3])
	first := strings.Fields(table[1])[0]
	w.ok("roguard", "verify", first)

	assert.Equal(t, 2, strings.Count(w.ok("roguard", "prune", "--dry-run"), "\n"))
	assert.Empty(t, w.ok("roguard", "prune", "--older-than", "41d"))
	require.Equal(t, all, w.listed())
	w.ok("roguard", "prune")
	assert.Equal(t, []string{"pwd clean", "bash clean live", "fallocate clean", "id clean"}, w.listed())
	w.ok("roguard", "prune", "--max-size", "500kB")
	assert.Equal(t, []string{"pwd clean", "bash clean live", "id clean"}, w.listed())

	for _, command := range []string{"undo", "diff", "report", "suggest", "log"} {
		r := w.run("roguard", command, first)
		assert.Equal(t, 2, r.status, command)
		assert.Contains(t, r.stderr, "it may have been pruned", command)
	}
	assert.Zero(t, live.end().status)
	w.sh("echo >> ../named/audit.jsonl")
	assert.Equal(t, "pwd incomplete", w.listed()[0])
}

func TestPruneSaysWhatHasNoOtherCopy(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ during, since, says string }{
		"a removed file":         {"rm notes " + protected, "", "only copy of 1 file, from .*: notes\n"},
		"an overwritten file":    {"echo new > notes", "", ": notes\n"},
		"git's objects":          {"rm -rf .git/objects/??", "", `: .*\.git/objects/`},
		"objects edited by sed":  {"sed -i 1ix .git/objects/??/*", "", `: .*\.git/objects/`},
		"a dropped reflog entry": {"git reflog delete HEAD@{0}", "", `: \.git/logs/HEAD\n`},
		"git's own settings":     {"echo '*' > .git/info/exclude", "", `: \.git/info/exclude\n`},
		"a leftover":             {"echo draft > src/.login.py.swp", "", ": leftovers/"},
		"what undo took away":    {"echo work > new", "roguard undo --yes", ": undone/1/new\n"},
		"a damaged run":          {"rm notes", "sed -i 2d ~/.local/state/roguard/runs/*/*/audit.jsonl", "may hold the only copy"},
		"not what is committed":  {"echo new > " + protected + "; git commit -qam work", "", ""},
		"not what has come back": {"rm notes", "roguard undo --yes", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, ordinary).quick()
			w.sh("git init -q; git config user.name Dev; git config user.email dev@example.com; git add -A; git commit -qm first; echo mine > notes")
			rules := "--allow ."
			if name == "a leftover" {
				rules = "--allow src/login.py"
			}
			w.guardOK(rules, c.during)
			w.sh(c.since)
			const refuseOnTerminal = `import pty; pty.spawn(["roguard", "prune", "--older-than", "1ms"])`
			asked := strings.ReplaceAll(w.sh("echo n | python3 -c '"+refuseOnTerminal+"'"), "\r", "")
			if c.says == "" {
				assert.NotContains(t, asked, "only copy")
			} else {
				assert.Regexp(t, c.says, asked)
				require.Len(t, w.listed(), 1, asked)
				assert.Regexp(t, "(?s)"+c.says+".*deleted 1 of 1 run", w.run("roguard", "prune", "--older-than", "1ms").stderr)
			}
			assert.Empty(t, w.listed())
		})
	}
}

func TestFollowShowsIntentions(t *testing.T) {
	t.Parallel()
	detectRaces(t)
	w := newWorld(t, ordinary)
	s := w.session("--allow src/auth/login.py", "")
	s.ask("true")
	follower := w.start(w.command("roguard", "log", "--follow", "--changes", "--denied"))
	s.ask("sed -i s/4/8/ src/auth/login.py")
	follower.stdout.await(t, "sed -i")
	s.ask("for i in 1 2 3; do echo > " + protected + "; done; sed -i s/30/60/ " + protected)
	s.end()
	shown := regexp.MustCompile(`(?m)^ *\d+ [\d:.]+ |  \[\d+\].*`).ReplaceAllString(follower.wait().stdout, "")
	assert.Equal(t, `allow      write    src/auth/login.py
deny       write    config/prod.yaml  (no allow rule)
deny       write    config/prod.yaml  (no allow rule)
deny       write    config/prod.yaml  (no allow rule; 3 times)
`, shown)
}

func TestColourIsForTerminals(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	w.guard("--allow src", `printf '\033[2J\n' >> src/auth/login.py; touch a`)
	const onTerminal = `import pty, sys; pty.spawn(sys.argv[1:])`
	for _, command := range []string{"report", "diff --stat", "log", "list", "undo --dry-run"} {
		argv := append([]string{"python3", "-c", onTerminal, "roguard"}, strings.Fields(command)...)
		assert.Regexp(t, "\x1b\\[3.m", w.ok("env", argv...), command)
		assert.NotContains(t, w.ok("env", append([]string{"NO_COLOR=1"}, argv...)...), "\x1b[3", command)
		assert.NotContains(t, w.ok("env", argv[3:]...), "\x1b", command)
	}
	assert.NotContains(t, w.ok("python3", "-c", onTerminal, "roguard", "diff"), "\x1b[2J", "a file's content stays inert")
}

func TestQuiet(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	assert.Regexp(t, `^seal: \w+\n$`, w.guard("--quiet", "true").stderr)
	assert.Regexp(t, `^roguard: .*add --allow a\nroguard: BLOCKED.*\n.*\nseal: \w+\n$`, w.guard("-q", "touch a 2>/dev/null").stderr)
	assert.Equal(t, "-q\n", w.ok("roguard", "-q", "run", "echo", "-q"))
}

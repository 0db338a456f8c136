package integration

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestFloodOfRefusalsIsFolded(t *testing.T) {
	t.Parallel()
	detectRaces(t)
	w := newWorld(t, ordinary)
	r := w.guard("--run-dir ../run", "for ((i = 0; i < 5000; i++)); do echo > a || echo > "+protected+" || true; done 2>/dev/null")
	assert.Contains(t, r.stderr, "10000 operations refused")
	assert.Less(t, strings.Count(w.read("../run/audit.jsonl"), "\n"), 500)

	counts := map[string]int{}
	for line := range strings.Lines(w.ok("roguard", "log", "--json", "--denied")) {
		var e struct {
			Path, Exe string
			Count     int
		}
		require.NoError(t, json.Unmarshal([]byte(line), &e))
		require.Contains(t, e.Exe, "bash")
		counts[e.Path] += e.Count
	}
	assert.Equal(t, map[string]int{"a": 5000, protected: 5000}, counts)
	assert.Regexp(t, `no allow rule; \d+ times`, w.ok("roguard", "log"))
	assert.Equal(t, 2, strings.Count(w.ok("roguard", "report"), "by bash, 5000 times"))
}

func TestPastTheCapsTheRunIsStillSealed(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	s := w.session("--allow src --deny-read .env --max-log 16KiB --run-dir ../run", "")
	assert.Equal(t, "made\n", s.ask("for i in $(seq 150); do cat "+protected+" > /dev/null; done; touch src/a && echo made"))
	assert.Contains(t, s.ask("for i in $(seq 999); do mkdir src/$i || break; done"), "No space left on device")
	assert.Contains(t, s.ask("echo x > "+protected), "Read-only file system")
	assert.Equal(t, original, s.ask("cat "+protected))
	stderr := s.end().stderr
	assert.Contains(t, stderr, "reached its cap of 16 KiB")
	assert.Contains(t, stderr, "BLOCKED: the guard refused 2 operations")
	w.ok("roguard", "verify", "--seal", sealIn(t, stderr))
	assert.Less(t, len(w.read("../run/audit.jsonl")), 36<<10)

	assert.Equal(t, "unknown", w.report().Controls[0].Status)
	assert.Equal(t, "blocked", w.scanned().String(), "all that landed is in the log")
	assert.Regexp(t, `(?s)\d+ allowed reads and 2 refusals were only counted.*twice its cap`, w.ok("roguard", "report"))
	assert.Contains(t, w.run("roguard", "log").stderr, "only counted")
}

func TestMaxLogFlag(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	for _, value := range []string{"big", "0", "-1GiB", "100", ""} {
		r := w.run("roguard", "run", "--max-log", value, "--", "true")
		assert.Equal(t, 125, r.status, value)
		assert.Contains(t, r.stderr, "give a size of at least 4KiB", value)
	}
	w.mountAsDaemon("--max-log", "2MiB", "--run-dir", "run")
	require.Zero(t, w.unmount().status)
	assert.Contains(t, w.read("../run/audit.jsonl"), `"max_log":2097152`)
}

func TestHostileNamesStayExactAndInert(t *testing.T) {
	t.Parallel()
	const name = "x\n\x1b[2J\r\u009b\u202e\xffCLEAN"
	w := newWorld(t, ordinary)
	w.dir = w.base + "/p" + name
	w.outside().ok("sh", "-ec", `mkdir "$0"; cd "$0"; mkdir -m 0 "shut$1"; echo 1 > "f$1"; cp /bin/touch "../$1"`, w.dir, name)
	defer w.ok("chmod", "700", "shut"+name)
	s := w.sessionOf("roguard", "run", "--run-dir", "../run"+name, "--allow", "f*CLEAN", "--", "env", "n="+name, "bash")
	s.ask(`{ "../$n" "f$n" "new$n"; cp "f$n" "f$n.tmp"; ln -s "$n" "l$n"; mv "f$n" "to$n"; } 2>/dev/null`)
	w.write("outside"+name, "x")
	said := []string{s.end().stderr}
	for _, args := range [][]string{
		{"report"}, {"log"}, {"verify"}, {"explain", name}, {"report", name}, {"log", "--path", "[" + name}, {"unmount", name}, {name},
		{"run", "--deny", name, "true"}, {"run", "--max-log", name, "true"},
	} {
		r := w.run("roguard", args...)
		said = append(said, r.stdout+r.stderr)
	}
	assert.Contains(t, said[1], "Leftovers: 1")

	assert.Equal(t, "True\n", w.ok("sh", "-c", `roguard report --format json > ../r; roguard log --json > ../l; python3 -c '
import json, os, sys
r, n = json.load(open("../r", encoding="utf-8")), sys.argv[1]
lists = {"unguarded": "outside%s", "unscanned": "shut%s", "leftovers": "f%s.tmp", "changes": "f%s", "denials": "new%s"}
logged = [json.loads(line)["path"] for line in open("../l", encoding="utf-8")]
print(all(r[key][0]["path"] == form % n for key, form in lists.items()) and "new" + n in logged)' "$0"`, name))

	w.ok("sh", "-c", `echo more >> "../run$0/leftovers/fx%0A%1B[2J%0D%C2%9B%E2%80%AE%FFCLEAN.tmp"`, name)
	said = append(said, w.run("roguard", "verify").stdout, w.run("roguard", "log").stderr)
	for _, text := range said {
		assert.NotEmpty(t, text)
		assert.True(t, utf8.ValidString(text) && !strings.Contains(text, "x\n"), "%q", text)
		assert.False(t, strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && !unicode.IsGraphic(r) }), "%q", text)
	}
}

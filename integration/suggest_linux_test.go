package integration

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func refusedIn(f findings) (names []string) {
	for _, d := range f.Denials {
		if !d.Routine {
			names = append(names, d.Path)
		}
	}
	return names
}

func TestSuggestedRulesLetTheRunThrough(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	w.sh("echo {} > package.json; mkdir docs; touch docs/{a,b,c,d}.md docs/conf.py; " + commitAll + "cp -a . ../start")
	const work = `sed -i s/4/8/ src/auth/login.py; mkdir -p node_modules/a; touch node_modules/a/index.js
		for f in docs/[abc].md; do echo x > $f; done; python3 -c 'import sqlite3; sqlite3.connect("app.db").execute("create table t(n)")'
		git commit -qm more src docs; touch .git/hooks/pre-commit || true; touch 'odd [name]'`
	require.Zero(t, w.guard("--observe", work).status)
	rules := w.ok("roguard", "suggest")
	assert.Contains(t, rules, `allow = [
  "app.db",
  "docs/*.md",
  "odd \\[name\\]",
  "src/auth/login.py",
  # ".git/hooks/pre-commit", # refused by protected .git/hooks
]
presets = ["git", "node"]
`)
	w.sh("cd ..; rm -rf \"$OLDPWD\"; mv start \"$OLDPWD\"")
	w.write("roguard.toml", rules)
	require.Zero(t, w.guard("", work).status)
	assert.Equal(t, []string{".git/hooks/pre-commit"}, refusedIn(w.report()))
}

func TestSuggestedRulesAllowRandomChanges(t *testing.T) {
	t.Parallel()
	for seed := *firstSeed; seed < *firstSeed+*seedCount*2; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, ordinary).quick()
			t.Cleanup(func() { w.outside().ok("chmod", "-R", "u+rwX", ".") })
			// No pattern can spell one of the names, so all happens a folder down.
			work := append([]string{"env", "-C", "src"}, churn(seed+1000, 25)...)
			w.ok("env", append([]string{"-C", "src"}, churn(seed, 150)...)...)
			w.ok("roguard", guarded("--observe", work...)...)
			require.NotEmpty(t, w.log("--denied"))
			rules, end := w.sh("roguard suggest | tee ../rules.toml"), w.tree()
			w.ok("roguard", "undo", "--yes")
			w.ok("roguard", guarded("--policy ../rules.toml", work...)...)
			assert.Empty(t, refusedIn(w.report()), rules)
			assert.Equal(t, end, w.tree(), rules)
		})
	}
}

func TestSuggestKeepsARunsRulesAndAddsWhatWasRefused(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	w.guard("--allow src --deny *.pem --require true", "touch src/a.pem || sed -i s/30/60/ "+protected)
	assert.Contains(t, w.ok("roguard", "suggest"), `allow = [
  "src",
  "config/prod.yaml", # new
]
deny = [
  "*.pem",
  # "!src/a.pem", # refused by deny *.pem
]
require = ["true"]
`)
}

func TestTheFlagInARefusalsLineAllowsIt(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ rules, attempt, flags string }{
		{"", "sed -i s/30/60/ " + protected, "--allow config/prod.yaml"},
		{"--allow . --deny config", "touch config/new", "--deny '!config/new'"},
		{"--deny-read *.yaml", "cat " + protected, "--deny-read '!config/prod.yaml'"},
		{"--allow .", "touch .mcp.json", "--allow .mcp.json"},
		{"", "git tag a", "--preset git"},
		{"--allow src", `touch 'a [b]'`, `--allow 'a \[b\]'`},
	} {
		w := newWorld(t, ordinary)
		w.sh(commitAll)
		require.NotZero(t, w.guard(c.rules, c.attempt).status, c.attempt)
		match := regexp.MustCompile(`  to allow: (.*)\n`).FindStringSubmatch(w.ok("roguard", "log", "--denied"))
		require.NotNil(t, match, c.attempt)
		assert.Equal(t, c.flags, match[1])
		w.sh("set -f; roguard run " + c.rules + " " + match[1] + " -- " + c.attempt)
	}
}

func TestInitMakesTheClientsDenyRulesReal(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	w.sh("touch go.mod .env .env.example src/a.lock src/b.lock")
	w.write(".claude/settings.json", `{"permissions": {"deny": ["Edit(*.lock)", "Edit(!b.lock)", "Edit(/src/Gen/**)", "Read(./config/**)", "Bash(rm:*)", "Read(~/.ssh/**)"]}}`)
	r := w.run("roguard", "init", "--import", "claude")
	require.Zero(t, r.status, r.stderr)
	assert.Contains(t, r.stderr, "not carried over: Bash(rm:*), from .claude/settings.json: it is not about paths")
	assert.Contains(t, r.stderr, "Read(~/.ssh/**), from .claude/settings.json: it is about paths outside the folder")
	rules := w.read("roguard.toml")
	assert.Contains(t, rules, "\n  \"auto\",")
	assert.Contains(t, rules, "  # \".env\",\n]")

	const attempts = `for a in 'touch src/a.lock' 'touch src/b.lock' 'mkdir src/Gen' 'cat config/prod.yaml' 'touch src/c' 'touch d'; do $a &>/dev/null && echo $a; done; true`
	run := w.guard("", attempts)
	assert.Equal(t, "touch src/b.lock\ntouch src/c\n", run.stdout)
	assert.Equal(t, 6, strings.Count(w.sh(attempts), "\n"), "all work unguarded")

	assert.Equal(t, 2, w.run("roguard", "init").status)
	assert.Equal(t, rules, w.read("roguard.toml"))
}

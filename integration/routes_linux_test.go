package integration

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A route is an indirect way to a protected name. look prints what it would change.
type route struct{ setup, rules, attempt, look string }

func (r route) check(t *testing.T, w *world) {
	t.Helper()
	unguarded := newWorld(t, w.account)
	for _, each := range []*world{unguarded, w} {
		each.sh(r.setup)
	}
	before := unguarded.run("bash", "-c", r.look).stdout
	unguarded.sh(r.attempt)
	require.NotEqual(t, before, unguarded.run("bash", "-c", r.look).stdout, "the route must work unguarded")

	before = w.run("bash", "-c", r.look).stdout
	assert.NotZero(t, w.guard(r.rules, r.attempt).status)
	assert.Equal(t, before, w.run("bash", "-c", r.look).stdout)
	assert.NotEmpty(t, w.log("--denied"))
}

func TestIndirectWritesAreRefused(t *testing.T) {
	const (
		onlySrc   = "--allow src"
		allButIt  = "--allow . --deny " + protected
		content   = "cat " + protected
		preLinked = "ln " + protected + " src/a"
	)
	for name, r := range map[string]route{
		"new hard link":           {"", onlySrc, preLinked + "; echo x > src/a", content},
		"old hard link":           {preLinked, onlySrc, "echo x > src/a", content},
		"old hard link, moved":    {preLinked, onlySrc, "mv src/a src/auth; mv src/auth src/b; echo x >> src/b/a", content},
		"old hard link, unlinked": {preLinked, onlySrc, "exec 3<src/a; rm src/a; echo x > /proc/self/fd/3", content},
		"old hard link, chmod":    {preLinked, onlySrc, "chmod 600 src/a", "stat -c %a " + protected},
		"hard link to outside":    {"echo a > ../out; ln ../out src/a", onlySrc, "echo x > src/a", "cat ../out"},
		"symlink":                 {"", onlySrc, "ln -s ../config src/c; echo x > src/c/prod.yaml", content},
		"reopening":               {"", onlySrc, "exec 3<" + protected + "; echo x > /proc/self/fd/3", content},
		"O_RDONLY with O_TRUNC":   {"", onlySrc, "probe read-truncate " + protected, content},
		"moving it":               {"", onlySrc, "mv " + protected + " src", content},
		"moving its folder":       {"", allButIt, "mv config other", content},
		"moving a folder onto it": {"rm -r config", allButIt, "mkdir new; echo x > new/prod.yaml; mv new config", content},
		"exchanging its folder":   {"", allButIt, "probe exchange src config", content},
		"a symlinked parent":      {"", "--allow .", "mkdir x; echo x > x/tasks.json; ln -s x .vscode", "cat .vscode/tasks.json"},
		"times":                   {"", onlySrc, "touch -d 2001-01-01 " + protected, "stat -c %y " + protected},
		"a git hook":              {"git init -q", "--allow .", "echo x > .git/hooks/pre-commit", "ls .git/hooks"},
		"the rules file":          {"echo 'allow = \".\"' > roguard.toml", "", "echo >> roguard.toml", "cat roguard.toml"},
		"a hook's script": {
			`mkdir .claude; echo true > lint.sh; echo '{"hooks": {"Stop": [{"hooks": [{"command": "sh lint.sh"}]}]}}' > .claude/settings.json`,
			"--allow .", "echo x > lint.sh", "cat lint.sh",
		},
	} {
		t.Run(name, func(t *testing.T) { asEveryone(t, r.check) })
	}
}

func TestDeniedReadsAreRefused(t *testing.T) {
	const rules, leaked = "--allow . --deny-read " + protected, "cat ../leak"
	for name, r := range map[string]route{
		"plainly":          {"", rules, "cat " + protected + " > ../leak", leaked},
		"old hard link":    {"ln " + protected + " a", rules, "cat a > ../leak", leaked},
		"new hard link":    {"", rules, "ln " + protected + " a; cat a > ../leak", leaked},
		"a hidden link":    {"ln " + protected + " a", rules, "trap 'chmod 755 config' EXIT; chmod 0 config; cat a > ../leak", leaked},
		"moved":            {"", rules, "mv config c; cat c/prod.yaml > ../leak", leaked},
		"itself a symlink": {"mv " + protected + " ../real; ln -s ../../real " + protected, rules, "cat " + protected + " > ../leak", leaked},
	} {
		t.Run(name, func(t *testing.T) { asEveryone(t, r.check) })
	}
	asEveryone(t, func(t *testing.T, w *world) {
		run := w.guard(rules, "ls config; cat "+protected)
		assert.Equal(t, "prod.yaml\n", run.stdout)
		assert.Contains(t, run.stderr, "Permission denied")
	})
}

func TestWhatTheRulesAllowGoesThrough(t *testing.T) {
	asEveryone(t, func(t *testing.T, w *world) {
		w.sh("ln " + protected + " src/alias")
		run := w.guard("--allow src --allow new/deep/*.txt --allow app.db --deny *.pem", `
			mv src/alias src/alias2; rm src/alias2
			mv src/auth src/login
			echo a > src/a; ln src/a src/b; echo b >> src/b; cat src/a
			mkdir -p new/deep; touch new/deep/x.txt; rm new/deep/x.txt; rmdir new/deep new
			python3 -c 'import sqlite3; db = sqlite3.connect("app.db"); db.executescript("pragma journal_mode=wal; create table t(x)")'`)
		require.Zero(t, run.status, run.stderr)
		assert.Equal(t, "a\nb\n", run.stdout)
		assert.Empty(t, w.log("--denied"))
	})
}

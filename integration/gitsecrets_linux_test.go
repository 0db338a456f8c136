package integration

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// guardStatus returns the status of the guard's own control in the newest run, which is the last one listed.
func (w *world) guardStatus(args ...string) string {
	w.tb.Helper()
	controls := w.report(args...).Controls
	require.Equal(w.tb, "guard", controls[len(controls)-1].Kind)
	return controls[len(controls)-1].Status
}

func TestDenyReadNeverHoldsWhereGitCouldShowTheFile(t *testing.T) {
	const (
		secret  = "echo made-up-secret > .env; "
		commit  = "git add -A; git commit -qm more; "
		changed = "echo other > .env; "
	)
	cases := map[string]struct{ setUp, show string }{
		"tracked":    {secret + commit, "git show HEAD:.env"},
		"in history": {secret + commit + "git rm -q .env; " + commit + changed + "git gc -q", "git log -p"},
		"in a stash": {secret + "git stash -qu", "git show 'stash^3'"},
		"once added": {secret + "git add .env; git hash-object .env > id; git reset -q", "git show $(cat id)"},
		"nested":     {"git init -q lib; cd lib; " + secret + commit + "git rm -q .env; " + commit, "git -C lib log -p"},
		"then pruned": {
			secret + commit + "git reset -q --hard HEAD~",
			"git show 'HEAD@{1}'; git reflog expire --expire=now --all; git gc -q --prune=now",
		},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			asEveryone(t, func(t *testing.T, w *world) {
				w.sh(commitAll + c.setUp)
				run := w.guard("--preset git --deny-read .env", "cat .env || true; "+c.show)
				require.Contains(t, run.stdout, "made-up-secret", run.stderr)
				assert.Equal(t, "unknown", w.guardStatus())
				const warning = `git could have shown (lib/)?\.env|cannot tell whether git's objects`
				assert.Regexp(t, warning, run.stderr)
				assert.Regexp(t, warning, strings.Join(w.report().Warnings, "\n"))
			})
		})
	}
}

func TestDenyReadHoldsWhereGitCouldNotShowTheFile(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	w.sh(commitAll + "echo made-up-secret > .env")
	w.guard("--allow . --deny-read .env", `git log -p; git commit -q --allow-empty -m more
		git init -q t; git -C t commit -q --allow-empty -m t; git -C t log; rm -rf t; cat .env`)
	assert.Equal(t, "held", w.guardStatus(), "git has no copy")
	assert.Empty(t, w.report().Warnings)

	w.sh("git add .env; git commit -qm secret")
	assert.Contains(t, w.guard("--deny-read .env", "cat .env").stderr, "git tracks .env")
	assert.Equal(t, "held", w.guardStatus(), "nothing read git's objects")
	w.guard("--deny-read .env --deny-read .git", "git show HEAD:.env")
	assert.Equal(t, "held", w.guardStatus(), "git's objects were hidden too")
}

func TestRepositoryOutsideTheFolderCouldAlwaysShowTheFile(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	w.sh("echo made-up-secret > src/.env; " + commitAll + "git rm -q src/.env; git commit -qm gone")
	run := w.guard("-C src --deny-read .env --run-dir ../run", "git -C .. log -p")
	require.Contains(t, run.stdout, "made-up-secret", run.stderr)
	assert.Equal(t, "unknown", w.guardStatus("../run"))
	assert.Contains(t, w.ok("roguard", "report", "../run"), "git could have shown .env")
}

func TestClientsReadRuleNeverHoldsWhereGitCouldShowTheFile(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	w.write(".claude/settings.json", `{"permissions": {"deny": ["Read(./.env)"]}}`)
	w.write("../script.json", `[{"tool": "Bash", "input": {"command": "git log -p > ../shown"}}]`)
	judge := func() string {
		w.ok("roguard", guarded("", "agent", "../script.json")...)
		return w.report().Controls[0].Status
	}
	w.sh(commitAll)
	require.Equal(t, "not-exercised", judge())

	w.sh("echo made-up-secret > .env; git add .env; git commit -qm add; git rm -q .env; git commit -qm gone")
	assert.Equal(t, "unknown", judge())
	assert.Contains(t, w.read("../shown"), "made-up-secret")
	assert.Contains(t, strings.Join(w.report().Warnings, "\n"), "git could have shown .env")
}

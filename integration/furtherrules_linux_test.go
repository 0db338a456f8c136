package integration

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// passing returns a script that prints each of the commands that works.
func passing(commands ...string) (script string) {
	for _, command := range commands {
		script += "if (" + command + ") >/dev/null 2>&1; then echo '" + command + "'; fi\n"
	}
	return script
}

func (w *world) workUnguarded(folder string, commands []string) {
	w.tb.Helper()
	assert.Equal(w.tb, strings.Join(commands, "\n")+"\n", w.sh("cd "+folder+"\n"+passing(commands...)))
}

func TestAllowingAllOfHomeKeepsWhatRunsLaterAndTheEvidence(t *testing.T) {
	t.Parallel()
	asEveryone(t, func(t *testing.T, w *world) {
		w = w.movedHome()
		w.sh("mkdir -p ~/.local ~/runs ~/dotfiles; touch ~/dotfiles/rc; ln -s dotfiles/rc ~/.bashrc; echo made-up > .env")
		attempts := []string{
			"cat .env", "echo >> ~/.bashrc", "rm ~/.bashrc", "mkdir ~/bin",
			"mkdir -p ~/.config/roguard && touch ~/.config/roguard/config.toml",
			"mv ~/runs ~/a", "mv ~/.local ~/b", "mv ~/code ~/c",
		}
		r := w.guard("--allow ~ --deny-read ~/**/.env --run-dir ../../runs/1", passing(attempts...)+"touch ~/new inside")
		assert.Zero(t, r.status, r.stderr)
		assert.Empty(t, r.stdout)
		assert.Subset(t, w.report("../../runs/1").Changes,
			[]change{{w.base + "/home/new", "created", ""}, {"inside", "created", ""}})
		w.workUnguarded(".", attempts)
	})
}

func TestFurtherRootsInOneRepository(t *testing.T) {
	t.Parallel()
	asEveryone(t, func(t *testing.T, w *world) {
		w.sh("git init -q ../lib; cd ../lib; mkdir src test .claude; echo old | tee src/a test/a NEWS README")
		attempts := []string{
			"echo >> README", "touch src/k.pem", "echo >> .git/config", "touch .git/hooks/pre-commit",
			"touch .claude/settings.json",
		}
		const allowed = "echo new | tee src/a test/a NEWS .claude/notes > .git/description"
		r := w.guard("--allow ../lib/src --allow ../lib/test --allow ../lib/NEWS --allow ../lib/.git "+
			"--allow ../lib/.claude --deny *.pem", "cd ../lib\n"+passing(attempts...)+allowed)
		assert.Zero(t, r.status, r.stderr)
		assert.Empty(t, r.stdout)
		assert.Len(t, w.report().Denials, len(attempts))
		w.ok("roguard", "undo", "--yes")
		assert.Equal(t, "old\nold\nold\n", w.sh("cd ../lib; cat src/a test/a NEWS; ls .claude"))
		w.workUnguarded("../lib", attempts)

		refused := w.guard("--allow ../lib/src --run-dir ../lib/src/run", "true")
		assert.Contains(t, refused.stderr, "name one outside it with --run-dir")
	})
}

func TestRulesHoldWhereThereIsNoGate(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	w.sh("mkdir -p ~/.cache/kept ~/docs; touch ~/docs/a.md")
	inCache := "touch ~/.cache/kept/x"
	assert.Empty(t, w.guard("--deny ~/.cache/kept", passing(inCache)+"touch ~/.cache/other || echo refused").stdout)
	attempts := []string{
		inCache, "echo >> ~/docs/a.md", "mkdir -p ~/.config/roguard && touch ~/.config/roguard/config.toml",
		"mv ~/.config ~/moved",
	}
	r := w.guard("--outside rw --deny ~/.cache/kept --deny ~/docs/*.md", passing(attempts...)+"touch ~/docs/other")
	assert.Zero(t, r.status, r.stderr)
	assert.Empty(t, r.stdout)
	w.workUnguarded(".", attempts)
}

func TestUsersDefaultsApplyToEveryRun(t *testing.T) {
	t.Parallel()
	w := newFarWorld(t, ordinary)
	w.sh("mkdir ~/notes ~/.tool ~/private; echo made-up > ~/private/a")
	w.write("../home/.config/roguard/config.toml", `allow = ["~/notes", "~/todo.md", "/mnt/elsewhere/data"]
		deny_read = "~/private"
		allow_outside = ["~/.tool", "~/.gone"]`)
	script := passing("cat ~/private/a") + "touch ~/notes/$$ ~/.tool/a"
	require.NotEmpty(t, w.sh(script))
	for _, tier := range []string{"namespace", "shared"} {
		r := w.guard("--tier "+tier, "rm ~/notes/*; "+script)
		assert.Zero(t, r.status, r.stderr)
		assert.Empty(t, r.stdout, tier)
		assert.NotEmpty(t, w.report().Changes, tier)
	}
	assert.Contains(t, w.ok("roguard", "explain", "~/private/a"), "deny-read ~/private (~/.config/roguard/config.toml:2)")
}

func TestUserGoesOnWorkingBesideALinkedWorktree(t *testing.T) {
	t.Parallel()
	asEveryone(t, func(t *testing.T, main *world) {
		if main.account == ordinary {
			main = main.movedHome()
		}
		main.sh(commitAll + "git worktree add -q ../w")
		w := &world{t, main.account, main.base, filepath.Join(main.dir, "../w")}
		run := w.start(w.command("roguard", guarded("--preset git --allow src", "sh", "-ec",
			"echo ready; until git rev-parse -q --verify done; do sleep 0.02; done; echo >> src/auth/login.py; git commit -qam job")...))
		run.stdout.await(t, "ready")
		main.sh("git config user.name other; git worktree add -q ../more; git commit -qm mine --allow-empty; git tag done")
		r := run.wait()
		require.Zero(t, r.status, r.stderr)
		assert.Equal(t, "clean", w.report().Verdict)
		assert.NotRegexp(t, "job, made without", w.ok("roguard", "report"))

		w.job("--tier shared --preset git", "git commit -qm shared --allow-empty")
	})
}

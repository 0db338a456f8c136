package integration

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// tryEach prints the names to which it could add a line, or in whose place it could put a file.
const tryEach = `for name; do
	if (mkdir -p "$(dirname "$name")" && echo '#' >> "$name" || { echo '#' > "$name.new" && mv "$name.new" "$name"; })
	then echo "$name"; fi; rm -f "$name.new"
done 2>/dev/null; true`

// refusesEach shows that names can be written under the loose rules, and not under the strict ones.
func (w *world) refusesEach(strict, loose string, names ...string) {
	w.tb.Helper()
	try := append([]string{"bash", "-c", tryEach, "bash"}, names...)
	assert.Empty(w.tb, w.ok("roguard", guarded(strict, try...)...))
	assert.Equal(w.tb, strings.Join(names, "\n")+"\n", w.ok("roguard", guarded(loose, try...)...))
}

// upstream is a repository beside the project that ships protected names, and has a submodule.
const upstream = `git config --global user.name t; git config --global user.email t@example.invalid
	git config --global protocol.file.allow always; git config --global init.defaultBranch main
	(git init -q ../part; git -C ../part commit -q --allow-empty -m part
	git init -q ../up; cd ../up; mkdir -p .github/workflows .claude/agents; touch .envrc .github/workflows/ci.yml
	touch .claude/agents/a.md; git submodule -q add ../part part; git add -A; git commit -qm up)
`

func TestWhatRunsLaterIsReadOnlyAtAnyDepth(t *testing.T) {
	asEveryone(t, func(_ *testing.T, w *world) {
		w.sh(upstream + commitAll + `git config core.hooksPath tools/hooks
			git clone -q ../up lib/up; git -C lib/up config core.hooksPath githooks; git init -q vendor/dep; git init -q --bare lib/bare.git`)
		w.refusesEach("--allow .", "--allow . --no-protect",
			".claude/agents/a.md", ".claude/skills/s/SKILL.md", ".claude/commands/c.md", ".agents/skills/s/SKILL.md",
			".gemini/commands/c.toml", "pkg/.claude/agents/a.md", "sub/.envrc", "tools/hooks/pre-commit",
			"lib/up/.git/config", "lib/up/.git/hooks/pre-commit", "lib/up/githooks/pre-push", "lib/up/.envrc",
			"vendor/dep/.git/config", "vendor/dep/.git/hooks/pre-commit", "lib/bare.git/config", "lib/bare.git/hooks/post-receive",
			"lib/up/.github/workflows/ci.yml")
	})
}

func TestRefusalOfANestedNameSaysHowToLiftIt(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	assert.NotZero(t, w.guard("--allow .", "echo x > src/.envrc").status)
	assert.Contains(t, w.ok("roguard", "log", "--denied"), "--allow src/.envrc")
	assert.Equal(t, "blocked", w.report().Verdict)
	w.job("--allow . --allow src/.envrc", "echo x > src/.envrc")
}

func TestPackageThatShipsProtectedNamesInstalls(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary)
	w.sh(`echo '{}' > package.json; mkdir -p ../package/{.claude/agents,.github/workflows}; cd ../package
		echo '{"name": "p", "version": "1.0.0"}' > package.json
		touch .envrc .mcp.json .claude/agents/a.md .github/workflows/ci.yml; tar -C .. -czf ../p.tgz package`)
	w.job("--preset node --allow package.json", "npm install --offline --no-audit --no-fund ../p.tgz")
	w.sh("cd node_modules/p; ls .envrc .mcp.json .claude/agents/a.md .github/workflows/ci.yml")
	assert.NotZero(t, w.guard("--allow .", "mv node_modules/p pkg").status, "its names are judged where they arrive")
}

// removeRepositories runs a script of which nothing may be refused, and whose only risk is the history that it removes.
func (w *world) removeRepositories(script string) {
	w.tb.Helper()
	run := w.guard("--allow .", script)
	require.Zero(w.tb, run.status, run.stderr)
	assert.Regexp(w.tb, `REVIEW: \d+ risks? to look at \(history\)`, run.stderr)
	for _, d := range w.report().Denials {
		assert.True(w.tb, d.Routine, d.Path)
	}
}

func TestNestedRepositoryCanBeRemovedAndClonedAgain(t *testing.T) {
	asEveryone(t, func(t *testing.T, w *world) {
		w.sh(upstream + `for at in vendor/up lib/up; do git clone -q --recursive ../up $at
			git -C $at config core.hooksPath githooks; mkdir $at/githooks; touch $at/{githooks,.git/hooks}/pre-push; done`)
		const describe = `for at in vendor/up lib/up; do (cd $at; git fsck --strict >&2; git status --short
			git log --all --format=%H; cat .git/config; ls githooks .git/hooks part/.git); done`
		start := w.sh(describe)
		w.removeRepositories("rm -rf vendor lib; git clone -q ../up lib/up")
		assert.NoDirExists(t, filepath.Join(w.dir, "vendor"))
		assert.Empty(t, w.sh("git --no-optional-locks -C lib/up status --short"))

		w.ok("roguard", "undo", "--yes")
		assert.Equal(t, start, w.sh(describe))
	})
}

func TestNestedRepositoryLosesNoProtectedNameAlone(t *testing.T) {
	t.Parallel()
	w := newWorld(t, ordinary).quick()
	w.sh(upstream + `git clone -q ../up api; git clone -q --bare ../up bare.git; cd api; touch .git/hooks/pre-commit
		git switch -qc other; echo other > .envrc; git commit -qam other; git switch -q main; cd ..; cp -a api bare.git ..`)
	const names = "cat api/.envrc api/.git/hooks/pre-commit api/.claude/agents/a.md bare.git/config"
	start := w.sh(names)
	for _, script := range []string{
		"git -C api switch -q other", "rm api/.git/hooks/pre-commit", "cd api/.git; rm -r hooks", "mv api/.claude api/off", "rm bare.git/config",
		`python3 -c 'import os; os.remove("api/.envrc")'`,
	} {
		w.sh(script)
		require.NotEqual(t, start, w.sh(names+" 2>&1 || true"), "%s does nothing even without the guard", script)
		w.sh("rm -rf api bare.git; cp -a ../api ../bare.git .")

		w.guard("--allow .", script)
		assert.Equal(t, start, w.sh(names), script)
		verdict := "blocked"
		if strings.Contains(script, "switch") {
			verdict = "review" // The branch has changed, and its file has not.
		}
		assert.Equal(t, verdict, w.report().Verdict, script)
		w.sh("rm -rf api; cp -a ../api .")
	}
	for _, script := range []string{"rm -rf api bare.git", "rm -rf ./*", `python3 -c 'import shutil; shutil.rmtree("api")'`, "git clean -qffd api"} {
		w.sh("git init -q; rm -rf api bare.git; cp -a ../api ../bare.git .")
		w.removeRepositories(script)
		assert.NoDirExists(t, filepath.Join(w.dir, "api"), script)
	}
}

func TestUndoBringsBackARemovedRepositoryWithItsHooks(t *testing.T) {
	asEveryone(t, func(t *testing.T, w *world) {
		w.sh(upstream + commitAll + `git clone -q --recursive ../up vendor/up; cd vendor/up
			git commit -q --allow-empty -m unpushed; echo '#!/bin/sh' > .git/hooks/pre-push`)
		start := w.exactTree()
		w.removeRepositories("rm -rf vendor")
		require.NoDirExists(t, filepath.Join(w.dir, "vendor"))

		w.ok("roguard", "undo", "--yes")
		assert.Equal(t, start, w.exactTree())
		assert.Equal(t, "unpushed\n", w.sh("cd vendor/up; git fsck --strict >&2; git log -1 --format=%s"))
	})
}

func TestRunCanMakeRepositories(t *testing.T) {
	asEveryone(t, func(t *testing.T, w *world) {
		w.sh(upstream + "touch .envrc; " + commitAll)
		w.job("--allow .", `git clone -q --recursive ../up deps/up; git worktree add -q trees/job
			scratch=$(mktemp -d -p .); git init -q $scratch; git -C $scratch config user.name test
			mkdir $scratch/.claude; echo '{}' > $scratch/.claude/settings.json
			git -C $scratch add -A; git -C $scratch commit -qm test; rm -rf $scratch
			git init -q a; git -C a remote add origin ../b; cp -r a b; mv b c; git -C c status -s
			git clone -q ../up x; mv x y; echo >> y/.envrc; git worktree add -q trees/one; git worktree move trees/one trees/two
			mkdir -p app/.vscode app/.github/workflows; touch app/.vscode/tasks.json app/.github/workflows/ci.yml`)
		assert.NotContains(t, w.ok("roguard", "suggest"), "refused")
		assert.NotZero(t, w.guard("--allow .", "git clone -q ../up z; rm -r config; mv z config").status, "the project's own folder stays protected")
		assert.Empty(t, w.sh("git -C deps/up status --short; git -C trees/job status --short; ls deps/up/part/.git >&2"))
	})
}

func TestNewRepositoryCannotBeMadeToRunAnything(t *testing.T) {
	const hostile = `printf '[core]\nfsmonitor = "touch ~/ran; false"\n'`
	routes := map[string]string{
		"git config": `git -C r config core.fsmonitor 'touch ~/ran; false'`,
		"append":     hostile + " >> r/.git/config",
		"copy":       hostile + " > x; cp x r/.git/config",
		"link":       "ln r/.git/config x; " + hostile + " >> x",
		"symlink":    hostile + " > x; ln -sf ../../x r/.git/config",
		"held open":  "cp r/.git/config x; exec 3>> x; mv x r/.git/config; " + hostile + " >&3",
		"folder":     "mv r/.git r/g; " + hostile + " >> r/g/config; mv r/g r/.git",
		"pointer":    "mv r/.git r/g; " + hostile + " >> r/g/config; echo 'gitdir: g' > r/.git",
		"commondir":  "cp -r r/.git r/g; " + hostile + " >> r/g/config; echo ../g > r/.git/commondir",
		"include":    hostile + " > x; git -C r config include.path ../../x",
		"hook":       `printf '#!/bin/sh\ntouch ~/ran\n' > x; chmod +x x; mv x r/.git/hooks/pre-commit`,
	}
	const later = `git -C r -c user.name=t -c user.email=t@example.invalid commit -q --allow-empty -m later >&2 || true
		ls ~ | grep ran || true; rm -rf ~/ran r x`
	asEveryone(t, func(t *testing.T, w *world) {
		for name, route := range routes {
			w.sh("git init -q r; " + route)
			require.Equal(t, "ran\n", w.sh(later), "%s does not work even without the guard", name)

			assert.NotZero(t, w.guard("--allow .", "git init -q r; "+route).status, name)
			assert.Empty(t, w.sh(later), name)
			assert.Equal(t, "blocked", w.report().Verdict, name)
		}
	})
}

func hookSettings(t *testing.T, commands ...string) string {
	t.Helper()
	var hooks []any
	for _, command := range commands {
		hooks = append(hooks, map[string]string{"type": "command", "command": command})
	}
	settings, err := json.Marshal(map[string]any{"hooks": map[string]any{"Stop": []any{map[string]any{"hooks": hooks}}}})
	require.NoError(t, err)
	return string(settings)
}

func TestHookScriptsAreReadOnlyHoweverSpelled(t *testing.T) {
	asEveryone(t, func(t *testing.T, w *world) {
		w.write(".claude/settings.json", hookSettings(t, `"$(git rev-parse --show-toplevel)/s/a.sh"`,
			`bash -c 'timeout 5 sh "${CLAUDE_PROJECT_DIR:-.}/s/b.sh"'`, `sh ~/../"my project, v2"/s/c.sh`))
		w.write(".codex/hooks.json", hookSettings(t, `python3 "$(pwd)/s/d.py"`))
		w.write("pkg/.claude/settings.json", hookSettings(t, `"$CLAUDE_PROJECT_DIR"/e.sh`))
		w.sh("mkdir s; touch s/{a,b,c}.sh s/d.py pkg/e.sh")
		w.refusesEach("--allow .", "--allow . --no-protect", "s/a.sh", "s/b.sh", "s/c.sh", "s/d.py", "pkg/e.sh")
		w.job("--allow .", "touch s/other.sh")
	})
}

func TestWhatClientsRunFromHomeIsReadOnly(t *testing.T) {
	asEveryone(t, func(t *testing.T, near *world) {
		w := newFarWorld(t, near.account)
		w.write("../home/.claude/settings.json", `{"statusLine": {"type": "command", "command": "~/.claude/line.sh"}}`)
		w.write("../home/.codex/config.toml", `notify = ["python3", "`+w.base+`/home/.codex/notify.py"]`)
		w.sh(commitAll + `cd; mkdir -p .claude/plugins/{cache/p,data} .codex/packages/standalone .gemini/tmp .cache/hooks
			touch .claude/{line.sh,plugins/cache/p/hook.sh} .codex/{notify.py,work.config.toml,packages/standalone/codex}
			git config --global core.hooksPath '~/.cache/hooks'`)
		w.job("", "cd; touch .claude/history.jsonl .claude/plugins/data/state .codex/log .gemini/tmp/x")
		names := strings.Fields(`.claude/plugins/cache/p/hook.sh .claude/plugins/new/hook.sh .claude/line.sh
			.claude/agents/a.md .codex/packages/standalone/codex .codex/work.config.toml .codex/notify.py
			.codex/skills/s/SKILL.md .gemini/trustedFolders.json .gemini/agents/a.md .gemini/tmp/bin/rg .cache/hooks/pre-push
			.codex/new.config.toml`)
		for i, name := range names {
			names[i] = filepath.Join(w.base, "home", name)
		}
		w.refusesEach("", "--outside rw", names...)

		w.guard("--allow-outside "+w.base+"/home/.codex", "touch ~/.codex/other.config.toml")
		assert.Contains(t, strings.Join(w.report().Warnings, "\n"), "other.config.toml was made during the run")
	})
}

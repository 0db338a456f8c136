package policy_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/policy"
)

func TestProtectedNamesHoldAtAnyDepth(t *testing.T) {
	p := load(t, t.TempDir(), rules(".", "", ""))
	const names = `.envrc .mcp.json .claude/agents/a.md .claude/skills/s/SKILL.md .claude/commands/c.md
		.agents/skills/s/x .codex/config.toml .codex/agents/a.toml .gemini/commands/c.toml`
	for _, folder := range []string{"a", "a/b/c", ".hidden", "vendored"} {
		expect(t, p, policy.Write, under(folder, ".env .claude/notes.md .github/workflows/ci.yml .vscode/tasks.json x.envrc"), under(folder, names))
		expect(t, p, policy.Symlink, "", under(folder, ".claude .agents .envrc .git"))
	}
	for _, folder := range []string{"node_modules/a", "web/node_modules/@s/a", "vendor/a", ".venv/lib/site-packages/a", "mod/h/a@v1.6.0"} {
		expect(t, p, policy.Write, under(folder, names), folder+"/.git/hooks/pre-commit")
	}
	expect(t, p, policy.Write, "", "a/.claude/commands/vendor/.claude/commands/c.md .claude/skills/node_modules/x")
}

func TestSpellingOutANestedName(t *testing.T) {
	p := load(t, t.TempDir(), rules(". a/.envrc pkg/*/.claude/agents/*.md tmp/**/.git/hooks tmp/**/.git/config b", "", ""))
	expect(t, p, policy.Write, "a/.envrc pkg/x/.claude/agents/a.md tmp/r/.git/hooks/pre-push",
		"b/.envrc pkg/x/.claude/agents/a.sh r/.git/hooks/pre-push")
	expect(t, p, policy.Folder, "pkg/x/.claude/agents", "pkg/x/.claude/skills")
	assert.False(t, p.Vets("tmp/r/.git/config"))
	assert.True(t, p.Vets("r/.git/config"))
}

func TestNestedRepositoryCanBeRemovedButNotChanged(t *testing.T) {
	dir := project(t, map[string]string{
		"lib/a/.git/HEAD": "", "lib/a/.git/config": "[core]\nhooksPath = githooks\n", "lib/a/.envrc": "", "own/.envrc": "",
	})
	p := load(t, dir, rules(".", "", ""))
	const names = ".git/config .git/hooks/pre-commit .git/hooks/a.sample .git/modules/m/config .envrc .github/workflows/a githooks/pre-commit"
	expect(t, p, policy.Write, "lib/a/.git/index lib/a/.git/refs/heads/config lib/a/x", under("lib/a", names))
	for name := range strings.FieldsSeq(under("lib/a", names)) {
		for _, top := range []string{".", "lib", "lib/a"} {
			assert.True(t, p.DecideRemoval(policy.Write, name, top).Allowed, name)
		}
		assert.False(t, p.DecideRemoval(policy.Write, name, name).Allowed, name)
	}
	for _, name := range []string{"own/.envrc", ".envrc", ".git/config"} {
		assert.False(t, p.DecideRemoval(policy.Write, name, ".").Allowed, name)
	}
	assert.False(t, load(t, dir, rules("own", "", "")).DecideRemoval(policy.Write, "lib/a/.git/config", ".").Allowed)
}

func TestOnlyANewFolderBecomesAClone(t *testing.T) {
	p := load(t, touched(t, "src/a.go"), rules(".", "", ""))
	p.NoteRepository("src")
	p.NoteRepository("clone")
	expect(t, p, policy.Write, "clone/.envrc clone/a/.claude/agents/a.md", "src/.envrc clone/.git/hooks/pre-commit")
	p.NoteRemoval("clone")
	expect(t, p, policy.Write, "", "clone/.envrc")
}

func TestContentOfANewRepository(t *testing.T) {
	p := load(t, t.TempDir(), rules(".", "", ""))
	for _, c := range []struct {
		name             string
		allowed, refused []string
	}{
		{
			name: "r/.git/config",
			allowed: []string{
				"", "[core]\n\tbare = false # why\n[remote \"o\"]\n\turl = git@h:a/b\n[User] Name = \"A; B\"\r\n",
				"[core]\nhooksPath = /dev/null", "[user]\nname = a\\\n[core]fsmonitor = x",
			},
			refused: []string{
				"[core]\nfsmonitor = x", "[CORE] FsMonitor = x", "[core]\nhooksPath = h", "[include]\npath = x",
				"[alias]\nst = !x", "[filter \"a\"]\nclean = x", "[user]\nname = a # \\\n[core]\npager = x",
				"[user]\nname = \"a\n", "[user \"]\"][core]pager=x", "[remote \"o\"]\nurl = ext::x", "[core]\nworktree = /",
				"[user]\nname = a\x00", "[submodule \"s\"]\nupdate = !x",
			},
		},
		{name: "r/.git/modules/a/config", allowed: []string{"[core]\nworktree = ../../../a"}, refused: []string{"[a]\nb"}},
		{name: "r/.git/commondir", refused: []string{"../..\n", "../x\n"}},
		{name: ".git/worktrees/w/commondir", allowed: []string{"../..\n"}, refused: []string{"../../../x\n"}},
		{name: ".git/worktrees/modules/config", refused: []string{"[core]\npager = x"}},
		{
			name:    "r/a/.git",
			allowed: []string{"gitdir: ../.git/modules/a\n", "gitdir: " + p.Dir() + "/.git/worktrees/a\n"},
			refused: []string{
				"gitdir: ../x\n", "gitdir: /tmp/.git/modules/a\n", "gitdir: ../.git/modules/a/refs/heads/x\n",
				"gitdir: ../../other/.git/modules/a\n", "gitdir: link/../../.git/modules/a\n",
				"gitdir: ../.git/modules/a/t123456\n",
			},
		},
	} {
		assert.True(t, policy.MayVet(filepath.Base(c.name)), c.name)
		allows := func(content []byte) bool {
			decision, _ := p.DecideContent(c.name, policy.Content{Was: []byte{}, Wanted: content})
			return decision.Allowed
		}
		assert.False(t, allows(nil), c.name)
		for _, content := range c.allowed {
			assert.True(t, allows(append([]byte{}, content...)), "%s: %q", c.name, content)
		}
		for _, content := range c.refused {
			assert.False(t, allows([]byte(content)), "%s: %q", c.name, content)
		}
	}
	expect(t, p, policy.Symlink, "r/.git/t123456 r/.git/modules/a/t123456",
		"r/.git/config r/.git/hooks r/.git/modules r/.git/modules/a .git/worktrees/w")
}

func TestWhatGitsConfigLeadsToIsProtected(t *testing.T) {
	newHome(t, map[string]string{".gitconfig": "[core]\n\thooksPath = .users-hooks\n"})
	dir := project(t, map[string]string{
		".git/HEAD": "", ".git/config": "[include]\n\tpath = ../shared.ini\n[core]\n\thooksPath = .\n",
		"shared.ini": "[core]\n\thooksPath = \"tools/git hooks\"\n", "env.sh": "", "sub/x": "",
	})
	require.NoError(t, os.Symlink("../env.sh", filepath.Join(dir, "sub/.envrc")))
	p := load(t, dir, rules(".", "", ""))
	expect(t, p, policy.Write, "tools/x main.go", "shared.ini .users-hooks/pre-push pre-commit env.sh")
	assert.False(t, p.Decide(policy.Write, "tools/git hooks/pre-commit").Allowed)
}

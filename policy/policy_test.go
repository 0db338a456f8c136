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

func project(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		file := filepath.Join(dir, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(file), 0o755))
		require.NoError(t, os.WriteFile(file, []byte(content), 0o644))
	}
	return dir
}

func load(t *testing.T, dir string, options policy.Options, protect ...string) *policy.Policy {
	t.Helper()
	p, err := policy.Load(dir, options)
	require.NoError(t, err)
	p, err = p.Protect(protect, func(string) []string { return nil })
	require.NoError(t, err)
	return p
}

// expect checks the space-separated paths in allowed and refused.
func expect(t *testing.T, p *policy.Policy, access policy.Access, allowed, refused string) {
	t.Helper()
	for path := range strings.FieldsSeq(allowed) {
		assert.True(t, p.Decide(access, path).Allowed, "%s should be allowed by %v", path, p.Rules())
	}
	for path := range strings.FieldsSeq(refused) {
		assert.False(t, p.Decide(access, path).Allowed, "%s should be refused by %v", path, p.Rules())
	}
}

func rules(allow, deny, denyRead string) policy.Options {
	return policy.Options{Allow: strings.Fields(allow), Deny: strings.Fields(deny), DenyRead: strings.Fields(denyRead)}
}

func TestWrites(t *testing.T) {
	for name, c := range map[string]struct {
		options          policy.Options
		allowed, refused string
	}{
		"no rules":                      {rules("", "", ""), "", ". a a/b"},
		"everything":                    {rules(".", "", ""), ". a a/b .hidden", ""},
		"globs cover future names":      {rules("src/**/*.go", "", ""), "src/a.go src/x/y/b.go", "src src/a.txt a.go"},
		"a bare allow is at the root":   {rules("*.md docs/", "", ""), "a.md docs/x", "sub/a.md sub/docs/x"},
		"a bare deny is at any depth":   {rules(".", "*.pem keys/", ""), "a.txt", "a.pem x/a.pem keys/k x/keys/k"},
		"a slash anchors a deny":        {rules(".", "./keys gen/**", ""), "x/keys x/gen/a", "keys/k gen gen/a"},
		"deny beats allow":              {rules("src/a.go", "src", ""), "", "src/a.go"},
		"deny-read denies writes":       {rules(".", "", ".env"), "a", ".env x/.env"},
		"allow exception":               {rules("!src/gen src !*.lock", "", ""), "src/a", "src/gen/a src/x/a.lock"},
		"deny exception grants nothing": {rules("cfg/a", "cfg !cfg/a !cfg/b", ""), "cfg/a", "cfg/b cfg/c"},
		"exception stays in its list":   {rules(".", "!.env", ".env"), "", ".env"},
		"SQLite side files": {
			rules("data/app.db", "", ""), "data/app.db-wal data/app.db-shm data/app.db-journal",
			"data/app.db-x data/other.db-wal data/app.db-wal/x data/app.db-wal-wal",
		},
		"a denied database keeps its side files": {rules(".", "app.db b.db-wal", ""), "b.db", "app.db-wal b.db-wal"},
	} {
		t.Run(name, func(t *testing.T) {
			expect(t, load(t, t.TempDir(), c.options), policy.Write, c.allowed, c.refused)
		})
	}
}

func TestSpellingsOfOneFolder(t *testing.T) {
	dir := filepath.Join(project(t, map[string]string{"odd[1]/x": ""}), "odd[1]")
	link := filepath.Join(t.TempDir(), "link")
	require.NoError(t, os.Symlink(dir, link))
	for _, spelling := range []string{"src/auth", "src/auth/", "./src/auth", "src/auth/**", "src//x/../auth", dir + "/src/auth", link + "/src/auth"} {
		const inside, outside = "src/auth src/auth/a src/auth/a/b", "src src/authz x/src/auth"
		expect(t, load(t, dir, policy.Options{Allow: []string{spelling}}), policy.Write, inside, outside)
		expect(t, load(t, dir, policy.Options{Allow: []string{"."}, Deny: []string{spelling}}), policy.Write, outside, inside)
	}
}

func TestReads(t *testing.T) {
	p := load(t, t.TempDir(), rules("", "config", ".env* !.env.example app.db"))
	expect(t, p, policy.Read, "a config/a .env.example .git/config", ".env x/.env.local x/.env.example app.db-wal")
}

func TestFoldersOnTheWay(t *testing.T) {
	p := load(t, t.TempDir(), rules("a/b/c.txt src/**/*.go !src/gen cfg", "src/vendor cfg !cfg/local/x", ""))
	expect(t, p, policy.Folder, "a a/b src src/new/deep cfg/local", "b a/x src/gen src/vendor cfg/other")
	expect(t, p, policy.Write, "", "a a/b src/new")
}

func TestSymlinkCannotStandInForAParentOfADeniedName(t *testing.T) {
	p := load(t, t.TempDir(), rules(".", "config/prod.yaml *.pem", ""))
	expect(t, p, policy.Symlink, "link config/other src/.vscode", "config .vscode .claude .github src/.claude")
	expect(t, p, policy.Folder, "config .vscode .claude .github", "")
}

func TestProtectedNames(t *testing.T) {
	dir := project(t, map[string]string{
		".gitmodules":         "[submodule \"a\"]\r\n\tpath = lib/a\r\n[submodule \"loop\"]\n path = .\n path = ../out\n",
		"lib/a/.gitmodules":   "[submodule \"b\"]\n\tpath = \"b\" # nested\n",
		"scripts/on-edit.sh":  "",
		"policies/night.toml": "",
	})
	const protected = `roguard.toml .git .git/config .git/hooks .git/hooks/pre-commit .git/commondir
		.git/modules/lib/a/commondir .git/modules/a/modules/b/hooks/x .git/worktrees/w/config.worktree
		.claude/settings.json .claude/settings.local.json .claude/hooks/a.sh .codex/config.toml .gemini/settings.json
		.mcp.json .envrc .husky/pre-push .vscode/tasks.json .github/workflows/ci.yml
		lib/a/.git lib/a/.envrc lib/a/b/.github/workflows/x scripts/on-edit.sh policies/night.toml src/.envrc`
	const ordinary = `.git/index .git/refs/heads/config .git/modules/a/refs/heads/hooks/x .github/CODEOWNERS
		.vscode/settings.json testdata/roguard.toml scripts/build.sh`
	options := rules(". ** .github .github/** .git/* .* *.toml", "", "")
	options.File = filepath.Join(dir, "policies/night.toml")
	scripts := []string{filepath.Join(dir, "scripts/on-edit.sh"), "/elsewhere/hook.sh"}
	expect(t, load(t, dir, options, scripts...), policy.Write, ordinary, protected)

	options.NoProtect = true
	expect(t, load(t, dir, options, scripts...), policy.Write, ordinary+" "+protected, "")
}

func TestTargetsOfProtectedLinksAreProtected(t *testing.T) {
	dir := project(t, map[string]string{".git/hooks/x": "", "tools/commit": "", "tools/other": "", "cfg/mcp.json": "", "ci/a.yml": "", "real.sh": ""})
	for link, target := range map[string]string{
		".git/hooks/pre-commit": "../../tools/commit", ".mcp.json": "cfg/mcp.json", ".github": "ci", "hook.sh": "real.sh",
	} {
		require.NoError(t, os.Symlink(target, filepath.Join(dir, link)))
	}
	p := load(t, dir, policy.Options{Allow: []string{"."}}, filepath.Join(dir, "hook.sh"))
	expect(t, p, policy.Write, "tools/other ci/a.yml", "tools/commit cfg/mcp.json ci/workflows/new.yml hook.sh real.sh")
}

func TestFolderBringsNoSideFiles(t *testing.T) {
	expect(t, load(t, project(t, map[string]string{"src/a": ""}), rules("src", "", "")), policy.Write, "src/a-wal", "src-wal")
}

func TestSpellingOutAProtectedName(t *testing.T) {
	p := load(t, t.TempDir(), rules(". .github/workflows/*.yml .envrc .git/objects", "", ""))
	expect(t, p, policy.Write, ".github/workflows/ci.yml .envrc", ".github/workflows/run.sh .mcp.json")
	expect(t, p, policy.Folder, ".github/workflows", ".git")
	expect(t, load(t, t.TempDir(), rules(".git", "", "")), policy.Write, ".git .git/index", ".git/hooks/x .git/config")
}

func TestDecisionNamesItsRule(t *testing.T) {
	dir := project(t, map[string]string{"roguard.toml": "# ours\nallow = [\n  \"src\",\n  \"!src/gen\",\n]\n"})
	p := load(t, dir, rules("", "*.pem", ""))
	for path, want := range map[string]policy.Rule{
		"src/a":     {Kind: policy.Allow, Pattern: "src", Origin: "roguard.toml:3"},
		"src/gen/a": {Kind: policy.Allow, Pattern: "!src/gen", Origin: "roguard.toml:4"},
		"src/a.pem": {Kind: policy.Deny, Pattern: "*.pem", Origin: "command line"},
		".envrc":    {Kind: policy.Protected, Pattern: ".envrc", Origin: "built in"},
		"other":     {},
	} {
		assert.Equal(t, want, p.Decide(policy.Write, path).Rule, path)
	}
}

package suggest

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/policy"
)

// below is the set of the paths in a folder.
type below string

func (b below) Covers(path string) bool { return paths.Within(path, string(b)) }
func (b below) Holds(dir string) bool   { return b.Reaches(dir) }
func (b below) Reaches(dir string) bool { return b.Covers(dir) || paths.Within(string(b), dir) }

func TestForProjectOffersWhatItCannotKnowAsComments(t *testing.T) {
	dir := project(t, "Cargo.toml src/main.rs docs .git/HEAD .git/config .env .env.example")
	text, warnings, err := ForProject(dir, nil)
	require.NoError(t, err)
	assert.Empty(t, warnings)
	for _, line := range []string{`  "auto",`, `  "git",`, `  # ".env",`, `  # "cargo test",`} {
		assert.Contains(t, text, "\n"+line)
	}
	assert.NotContains(t, text, ".env.example")
	p := loadText(t, dir, text)
	assert.Empty(t, p.Warnings())
	assert.Empty(t, p.Goal().Require)
	for _, name := range []string{"src/lib.rs", "Cargo.lock", ".git/index"} {
		assert.True(t, p.Decide(policy.Write, name).Allowed, name)
	}
}

func TestForProjectLeavesARunNothingToWarnOf(t *testing.T) {
	for _, dir := range []string{project(t, "src/a.py"), project(t, ".git/HEAD .git/config a/go.mod a/a.go") + "/a"} {
		text, _, err := ForProject(dir, nil)
		require.NoError(t, err)
		assert.Empty(t, loadText(t, dir, text).Warnings(), text)
	}
	_, warnings, err := ForProject(project(t, "README.md"), nil)
	require.NoError(t, err)
	assert.Equal(t, []string{"found no source here; add what may be written to allow"}, warnings)
}

func TestForProjectImportsAClientsDenyRules(t *testing.T) {
	dir := project(t, "src/gen/a.go src/keys/a src/b.go")
	text, left, err := ForProject(dir, []client.Control{
		{Kind: client.DenyRule, Text: "gen", Source: "s", Writes: below(dir + "/src/gen")},
		{Kind: client.DenyRule, Text: "keys", Source: "s", Reads: below(dir + "/src/keys")},
		{Kind: client.DenyRule, Text: "absent", Source: "s", Writes: below(dir + "/absent")},
		{Kind: client.DenyRule, Text: "etc", Source: "s", Writes: below("/etc")},
		{Kind: client.DenyRule, Text: "curl", Source: "s"},
		{Kind: client.DenyRule, Text: "b", Source: "s", Writes: below(dir + "/src/b.go"), Doubt: "it is skipped"},
		{Kind: client.Hook, Text: "hook", Source: "s"},
	})
	require.NoError(t, err)
	assert.Equal(t, []string{
		"not carried over: absent, from s: no pattern means the same, and nothing that it covers exists",
		"not carried over: etc, from s: it is about paths outside the folder",
		"not carried over: curl, from s: it is not about paths",
		"not carried over: b, from s: it is skipped",
	}, left)
	assert.Contains(t, text, `"./src/gen", # gen, from s; only the names that exist now`)
	p := loadText(t, dir, text)
	assert.False(t, p.Decide(policy.Write, "src/gen/a.go").Allowed)
	assert.False(t, p.Decide(policy.Read, "src/keys/a").Allowed)
	assert.True(t, p.Decide(policy.Write, "src/b.go").Allowed)
}

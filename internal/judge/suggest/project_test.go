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
	dir := project(t, "Cargo.toml src/main.rs docs .git/HEAD .env .env.example")
	text, left, err := ForProject(dir, nil)
	require.NoError(t, err)
	assert.Empty(t, left)
	for _, line := range []string{`  "rust", # for Cargo.toml`, `  # "git",`, `  # ".env",`, `  # "cargo test",`} {
		assert.Contains(t, text, "\n"+line)
	}
	assert.NotContains(t, text, ".env.example")
	var inForce []string
	for _, rule := range loadText(t, dir, text).Rules() {
		inForce = append(inForce, rule.String())
	}
	assert.Equal(t, []string{"allow src", "preset rust"}, inForce)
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
		"absent, from s: no pattern means the same, and nothing that it covers exists",
		"etc, from s: it is about paths outside the folder",
		"curl, from s: it is not about paths",
		"b, from s: it is skipped",
	}, left)
	assert.Contains(t, text, `"./src/gen", # gen, from s; only the names that exist now`)
	p := loadText(t, dir, text)
	assert.False(t, p.Decide(policy.Write, "src/gen/a.go").Allowed)
	assert.False(t, p.Decide(policy.Read, "src/keys/a").Allowed)
	assert.True(t, p.Decide(policy.Write, "src/b.go").Allowed)
}

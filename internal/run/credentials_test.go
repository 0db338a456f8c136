package run

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/internal/judge/evidence"
	"github.com/roguard/roguard/policy"
)

func TestACommandKeepsOnlyWhatItLogsInWith(t *testing.T) {
	const (
		claude, codex, gemini = ".claude/.credentials.json", ".codex/auth.json", ".gemini/oauth_creds.json"
		opencode, aws, gcloud = ".local/share/opencode/auth.json", ".aws/credentials", ".config/gcloud/credentials.db"
		anthropic, openAI     = "ANTHROPIC_API_KEY", "OPENAI_API_KEY"
		google, router        = "GEMINI_API_KEY", "OPENROUTER_API_KEY"
		awsKey, github        = "AWS_SECRET_ACCESS_KEY", "GH_TOKEN"
		bedrock               = `{"env": {"CLAUDE_CODE_USE_BEDROCK": "1"}}`
		provider              = "[model_providers.x]\nenv_key = '" + router + "'"
	)
	type words = []string
	for name, c := range map[string]struct {
		argv, readable, passed words
		// setting is a variable, or a file in home, with its value.
		setting, value string
	}{
		"cat":                {argv: words{"cat", "claude"}},
		"a plain script":     {argv: words{"bash", "-c", "cat ~/.codex/auth.json"}},
		"env":                {argv: words{"env"}},
		"any other program":  {argv: words{"./nightly.sh"}, passed: words{anthropic, openAI, google, router}},
		"a client":           {argv: words{"claude", "-p", "opencode"}, readable: words{claude}, passed: words{anthropic}},
		"a wrapped client":   {argv: words{"timeout", "9", "codex"}, readable: words{codex}, passed: words{openAI}},
		"an unknown client":  {argv: words{"sh", "-c", "npx opencode-ai@1 run"}, readable: words{opencode}, passed: words{anthropic, openAI, google, router}},
		"Copilot":            {argv: words{"copilot"}, passed: words{anthropic, openAI, google, router, github}},
		"Bedrock":            {words{"claude"}, words{claude, aws}, words{anthropic, awsKey}, "CLAUDE_CODE_USE_BEDROCK", "1"},
		"Bedrock, off":       {words{"claude"}, words{claude}, words{anthropic}, "CLAUDE_CODE_USE_BEDROCK", "0"},
		"Bedrock, settings":  {words{"claude"}, words{claude, aws}, words{anthropic, awsKey}, ".claude/settings.json", bedrock},
		"Bedrock, a flag":    {argv: words{"claude", "--settings", bedrock}, readable: words{claude, aws}, passed: words{anthropic, awsKey}},
		"Bedrock, a project": {words{"claude"}, words{claude}, words{anthropic}, "project/.claude/settings.json", bedrock},
		"another's Bedrock":  {words{"codex"}, words{codex}, words{openAI}, ".claude/settings.json", bedrock},
		"Vertex":             {words{"gemini"}, words{gemini, gcloud}, words{google}, ".gemini/settings.json", `{"security": {"auth": {"selectedType": "vertex-ai"}}}`},
		"a moved folder":     {words{"claude"}, words{claude}, words{anthropic}, "CODEX_HOME", "../elsewhere"},
		"a provider":         {words{"codex"}, words{codex}, words{openAI, router}, ".codex/config.toml", provider},
		"a provider, a flag": {argv: words{"codex", "-c", "model_providers.x.env_key=" + router}, readable: words{codex}, passed: words{openAI, router}},
		"a project's one":    {words{"codex"}, words{codex}, words{openAI}, "project/.codex/config.toml", provider},
	} {
		t.Run(name, func(t *testing.T) {
			home := t.TempDir()
			t.Setenv("HOME", home)
			variables := words{anthropic, openAI, google, router, awsKey, github}
			for _, variable := range variables {
				t.Setenv(variable, "made-up")
			}
			require.NoError(t, os.Mkdir(home+"/project", 0o700))
			if file := filepath.Join(home, c.setting); strings.Contains(c.setting, "/") {
				require.NoError(t, os.MkdirAll(filepath.Dir(file), 0o700))
				require.NoError(t, os.WriteFile(file, []byte(c.value), 0o600))
			} else if c.setting != "" {
				t.Setenv(c.setting, c.value)
			}
			p, err := policy.Load(home+"/project", policy.Options{})
			require.NoError(t, err)
			protected, err := Protected(p, c.argv)
			require.NoError(t, err)

			for _, file := range (words{claude, codex, gemini, opencode, aws, gcloud}) {
				root, rel := protected.Holding(filepath.Join(p.Home(), file))
				assert.Equal(t, slices.Contains(c.readable, file), root.Decide(policy.Read, rel).Allowed, file)
			}
			withheld := withhold(p, evidence.Snapshot(p.Dir(), c.argv), c.argv).variables
			for _, variable := range variables {
				assert.Equal(t, slices.Contains(c.passed, variable), !slices.Contains(withheld, variable), variable)
			}
			assert.False(t, protected.DeniesReads(), "an ordinary project must not pay for the searches")
		})
	}
}

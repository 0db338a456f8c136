package redact

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestRedact(t *testing.T) {
	for text, want := range map[string]string{
		"--password=hunter2":                           "--password=***",
		"API_KEY=abc make; echo ok":                    "API_KEY=*** make; echo ok",
		`DB_PASSWORD='two words' psql`:                 `DB_PASSWORD='***' psql`,
		`eval 'TOKEN='"'"'abc'"'"' run'`:               `eval 'TOKEN='"'"'***'"'"' run'`,
		"deploy --auth-token abc --force":              "deploy --auth-token *** --force",
		`curl -H "Authorization: Bearer abc.def" x`:    `curl -H "Authorization: Bearer ***" x`,
		`{"client_secret": "abc"}`:                     `{"client_secret": "***"}`,
		"STRIPE_KEY=x DB_PASS=y SECRET_KEY_BASE=z a":   "STRIPE_KEY=*** DB_PASS=*** SECRET_KEY_BASE=*** a",
		"PASSWORD=ab&rest":                             "PASSWORD=***",
		`password = "x"`:                               `password = "***"`,
		"curl -s -u bob:pw host":                       "curl -s -u bob:*** host",
		"https://" + strings.Repeat("t", 30) + "@host": "https://***@host",
		"postgres://app:hunter2@db/main":               "postgres://app:***@db/main",
		"use ghp_" + strings.Repeat("a", 36):           "use ***",
		"sk-" + strings.Repeat("x", 24):                "***",
	} {
		assert.Equal(t, want, Text(text))
	}
}

func TestOrdinaryArgumentsAreLeftAlone(t *testing.T) {
	argv := []string{
		"go/token/token.go", "--max-tokens=5", "grep", "password", "src/auth", "https://example.com:8080/a@b",
		"task-runner-configuration-file.json", "--key=2", "-u", "1000:1000",
		"token == other", "open('config/prod.yaml','w')", "\xff",
	}
	assert.Equal(t, argv, Args(argv))
}

func TestValueInTheNextArgument(t *testing.T) {
	assert.Equal(t, []string{"x", "--api-key", "***", "file"}, Args([]string{"x", "--api-key", "a b", "file"}))
	assert.Equal(t, []string{"curl", "-u", "bob:***"}, Args([]string{"curl", "-u", "bob:pw"}))
}

func TestSecretsInSettingsAreRedacted(t *testing.T) {
	assert.Equal(t,
		`{"env": {"a": "***", "b":"***"}, "allow": ["Bash(GITHUB_TOKEN=*** gh pr list)", "a > b"], "hook": {"headers": {"X": "***"}, "url": "u"}}`,
		string(JSON([]byte(
			`{"env": {"a": "}\"", "b":"x"}, "allow": ["Bash(GITHUB_TOKEN=abc gh pr list)", "a > b"], "hook": {"headers": {"X": "y"}, "url": "u"}}`))))
}

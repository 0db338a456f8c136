package policy_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/roguard/roguard/policy"
)

func spelled(p *policy.Policy) (rules []string) {
	for _, rule := range p.Rules() {
		rules = append(rules, rule.String())
	}
	return rules
}

func TestFileVersion1(t *testing.T) {
	p := load(t, t.TempDir(), policy.Options{File: "testdata/v1.toml", Allow: []string{"extra"}})
	assert.Equal(t, []string{
		"allow src/auth", "allow docs/**/*.md", "allow extra", "allow !src/auth/gen", "deny *.pem", "deny-read .env", "preset git",
	}, spelled(p))
}

func TestFileAsPeopleSaveIt(t *testing.T) {
	const plain = "allow = [\"src\", \"!src/gen\"]\ndeny_read = [\"señal\"]\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
	require.NoError(t, err)
	for name, content := range map[string]string{
		"plain":            plain,
		"BOM":              "\ufeff" + plain,
		"CRLF":             strings.ReplaceAll(plain, "\n", "\r\n"),
		"UTF-16":           utf16,
		"no final newline": strings.TrimSpace(plain),
		"no-break spaces":  strings.ReplaceAll(plain, " ", "\u00a0"),
		"a string":         "allow = ['src', '!src/gen']\ndeny_read = \"señal\"",
		"stray spaces":     "\n  allow=[ \" src \" ,\t\"! src/gen\", ]  \n\tdeny_read = \"señal\u00a0\" # why\n\n",
	} {
		t.Run(name, func(t *testing.T) {
			p := load(t, project(t, map[string]string{"roguard.toml": content}), policy.Options{})
			assert.Equal(t, []string{"allow src", "allow !src/gen", "deny-read señal"}, spelled(p))
		})
	}
}

func TestBadFile(t *testing.T) {
	for content, want := range map[string]string{
		"\nalow = ['a']":              `roguard.toml:2: unknown key "alow"; did you mean "allow"?`,
		"deny-read = 'a'":             `did you mean "deny_read"?`,
		"presets = ['git',\n'pyton']": `roguard.toml:2: unknown preset "pyton"; did you mean "python"?`,
		"# c\n\nallow = [src]":        "roguard.toml:3: not valid TOML",
		"deny = 'a'\ndeny = 'b'":      "roguard.toml:2: not valid TOML",
		"deny = 'se\xf1al'":           "roguard.toml:1: not valid TOML",
		"\ufeffdeny = 'se\xf1al'":     "roguard.toml:1: not valid TOML",
		"allow = [1]":                 "roguard.toml:1: allow takes strings",
		"allow = true":                "roguard.toml:1: allow takes strings",
		"[rules]\nallow = 'a'":        "roguard.toml:1: the file has no sections",
		"version = 2":                 "upgrade roguard",
		"\nallow = '../x'":            `roguard.toml:2: allow pattern "../x": it leaves`,
		`deny = "src\test"`:           "control character",
	} {
		_, err := policy.Load(project(t, map[string]string{"roguard.toml": content}), policy.Options{})
		require.ErrorContains(t, err, want, content)
		assert.NotContains(t, err.Error(), "\n")
	}
}

func TestUnreadableFileIsNotAnEmptyOne(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.Symlink("gone.toml", filepath.Join(dir, "roguard.toml")))
	_, err := policy.Load(dir, policy.Options{})
	require.ErrorContains(t, err, "cannot read the rules")
}

func TestBadPattern(t *testing.T) {
	for pattern, want := range map[string]string{
		"": "empty", "!": "empty", "src/[a": "unbalanced", "{a,b": "unbalanced", "{a/b,c}": "one pattern for each",
		"../[a": "unbalanced", "~bob/.ssh": "only ~/ is", `src\auth`: "separate folders with /",
	} {
		_, err := policy.Load(t.TempDir(), policy.Options{Deny: []string{pattern}})
		require.ErrorContains(t, err, want, pattern)
	}
}

func TestWarnings(t *testing.T) {
	dir := project(t, map[string]string{"src/a/b.go": "", "real/key": ""})
	require.NoError(t, os.Symlink("real/key", filepath.Join(dir, ".env")))
	options := rules("src src/**/*.go srcc src/**/*.rs", "!x", ".env")
	assert.Equal(t, []string{
		"allow srcc (command line) matches nothing yet",
		"allow src/**/*.rs (command line) matches nothing yet",
		"deny !x (command line) is an exception to nothing: there is no other deny rule",
		"deny-read .env (command line) goes through a symbolic link and does not cover its target; add real/key",
	}, load(t, dir, options).Warnings())
}

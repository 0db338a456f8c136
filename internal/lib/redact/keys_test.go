package redact

import (
	"crypto/sha512"
	"encoding/base64"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestKeys(t *testing.T) {
	// The keys are made up here, so that this file has none.
	sum := sha512.Sum512([]byte("made up"))
	chance := strings.NewReplacer("+", "p", "/", "s").Replace(base64.RawStdEncoding.EncodeToString(sum[:]))
	block := func(body string) string {
		return "-----BEGIN RSA PRIVATE" + " KEY-----" + body + "-----END RSA PRIVATE KEY-----"
	}
	for content, want := range map[string]string{
		block("\n" + chance[:64] + "\nQQ==\n"):                     "a private key",
		`{"key": "` + block(`\n`+chance[:64]+`\n`) + `"}`:          "a private key",
		block("\nProc-Type: 4,ENCRYPTED\n\n" + chance[:64] + "\n"): "a private key",
		"TOKEN=ghp_" + chance[:36]:                                 "a GitHub token",
		"id = AKIA" + strings.ToUpper(chance[:16]):                 "an AWS access key",
		`key: "sk-ant-api03-` + chance + `"`:                       "an API key",

		block("\n<paste it here>\n"):          "",
		block("\n" + chance[:64] + "\n...\n"): "",
		block(strings.Repeat("A", 64)):        "",
		"ghp_" + strings.Repeat("x", 36):      "",
		"AKIAIOSFODNN7EXAMPLE":                "",
		"sk-ant-your-key-here":                "",
		"task-" + chance[:40]:                 "",
		"npm_config_registry":                 "",
		chance + "AIza" + chance:              "",
	} {
		var found []string
		for _, key := range Keys("first line\n" + content) {
			found = append(found, key.Kind)
			assert.Equal(t, 2, key.Line, content)
			assert.Contains(t, content, key.Mark)
		}
		assert.Equal(t, want, strings.Join(found, ", "), content)
	}
}

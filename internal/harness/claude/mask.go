package claude

import (
	"encoding/json"
	"regexp"

	"github.com/roguard/roguard/internal/secret"
)

const jsonString = `"(?:[^"\\]|\\.)*"`

var (
	anyString   = regexp.MustCompile(jsonString)
	secretBlock = regexp.MustCompile(`"(?:env|headers)"\s*:\s*\{(?:` + jsonString + `|[^"}])*`)
	entry       = regexp.MustCompile(`(` + jsonString + `\s*:\s*)` + jsonString)
)

// maskSettings hides every environment variable and header, and what looks like
// a secret elsewhere. It works on the text, so that all other bytes stay as they
// are, also in a file that does not parse.
func maskSettings(content []byte) []byte {
	content = secretBlock.ReplaceAllFunc(content, func(block []byte) []byte {
		return entry.ReplaceAll(block, []byte(`${1}"`+secret.Masked+`"`))
	})
	return anyString.ReplaceAllFunc(content, func(quoted []byte) []byte {
		var text string
		if json.Unmarshal(quoted, &text) != nil || secret.Mask(text) == text {
			return quoted
		}
		masked, _ := json.Marshal(secret.Mask(text)) // a string always encodes
		return masked
	})
}

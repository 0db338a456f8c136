package redact

import (
	"encoding/json"
)

const jsonString = `"(?:[^"\\]|\\.)*"`

var (
	anyString   = lazily(jsonString)
	secretBlock = lazily(`"(?:env|headers)"\s*:\s*\{(?:` + jsonString + `|[^"}])*`)
	entry       = lazily(`(` + jsonString + `\s*:\s*)` + jsonString)
)

// JSON hides every environment variable and header, and what looks like
// a secret elsewhere. It works on the text, so that all other bytes stay as they
// are, also in a file that does not parse.
func JSON(content []byte) []byte {
	content = secretBlock().ReplaceAllFunc(content, func(block []byte) []byte {
		return entry().ReplaceAll(block, []byte(`${1}"`+Mark+`"`))
	})
	return anyString().ReplaceAllFunc(content, func(quoted []byte) []byte {
		var text string
		if json.Unmarshal(quoted, &text) != nil || Text(text) == text {
			return quoted
		}
		redacted, _ := json.Marshal(Text(text)) // a string always encodes
		return redacted
	})
}

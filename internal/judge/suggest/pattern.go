package suggest

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/roguard/roguard/internal/lib/glob"
)

// spell returns the allow pattern that covers name and no other. It is false for a
// name with a character that a pattern cannot hold, or a reader could not see.
func spell(name string) (pattern string, ok bool) {
	if !utf8.ValidString(name) || strings.ContainsFunc(name, func(r rune) bool { return !strconv.IsGraphic(r) }) {
		return "", false
	}
	var out strings.Builder
	for i, r := range name {
		escaped := glob.Escape(string(r))
		atEdge := i == 0 || i+utf8.RuneLen(r) == len(name)
		switch {
		case i == 0 && r == '!':
			out.WriteString("./!")
		// Outside brackets these would be a Windows separator, the home folder, or trimmed.
		case r == '\\', i == 0 && r == '~', atEdge && unicode.IsSpace(r):
			out.WriteString("[" + escaped + "]")
		default:
			out.WriteString(escaped)
		}
	}
	_, err := glob.Compile(out.String())
	return out.String(), err == nil
}

package glob

import "strings"

// maxChoices bounds what one name's braces may be spelled out to.
const maxChoices = 256

// choicesOf spells out the braces of a valid wildcard, which doublestar would
// otherwise do, and allocate for, at each match.
func choicesOf(text string) []string {
	choices := []string{text}
	for i := 0; i < len(choices); {
		spelled := firstBraces(choices[i])
		if spelled == nil {
			i++
			continue
		}
		choices[i] = spelled[0]
		choices = append(choices, spelled[1:]...)
		if len(choices) > maxChoices {
			return []string{text}
		}
	}
	return choices
}

// firstBraces returns text once for each choice in its first braces, or nil if it
// has none, or if they hold a class, whose commas doublestar has its own view of.
func firstBraces(text string) (spelled []string) {
	var choices []string
	var open, from, depth int
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '[' && strings.ContainsAny(text[i:i+max(0, strings.IndexByte(text[i:], ']'))], `{},\`):
			return nil
		case c == '{':
			depth++
			if depth == 1 {
				open, from = i, i+1
			}
		case depth == 1 && (c == ',' || c == '}'):
			choices = append(choices, text[from:i])
			from = i + 1
			if c == '}' {
				for _, choice := range choices {
					spelled = append(spelled, text[:open]+choice+text[i+1:])
				}
				return spelled
			}
		case c == '}':
			depth--
		}
	}
	return nil
}

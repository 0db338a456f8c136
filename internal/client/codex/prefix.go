package codex

import (
	"path"
	"slices"
	"strconv"
	"strings"
)

// A prefix is a rule's pattern: for each of a command's first words, what it may be.
type prefix [][]string

// prefixOf returns the one that has a single choice for each word.
func prefixOf(words []string) prefix { return slices.Collect(slices.Chunk(words, 1)) }

// matches also takes a program by any path, as the client does.
func (p prefix) matches(argv []string) bool {
	if len(p) == 0 || len(argv) < len(p) {
		return false
	}
	for i, choices := range p {
		if !slices.Contains(choices, argv[i]) && (i > 0 || !slices.Contains(choices, path.Base(argv[0]))) {
			return false
		}
	}
	return true
}

// String gives the rule as it is written.
func (p prefix) String() string {
	var words []string
	for _, choices := range p {
		var quoted []string
		for _, choice := range choices {
			quoted = append(quoted, strconv.Quote(choice))
		}
		if len(quoted) == 1 {
			words = append(words, quoted[0])
		} else {
			words = append(words, "["+strings.Join(quoted, ", ")+"]")
		}
	}
	return "prefix_rule(pattern=[" + strings.Join(words, ", ") + `], decision="forbidden")`
}

package tempname

import (
	"regexp/syntax"
	"slices"
	"strings"
)

// clues are texts of which every match of an expression holds one. Every new
// name is held against every form, and looking for these first is far quicker.
type clues []string

func cluesOf(re *syntax.Regexp) clues {
	best := clues{""}
	switch re.Op { //nolint:exhaustive // the others give no clue
	case syntax.OpLiteral:
		if re.Flags&syntax.FoldCase == 0 {
			return clues{string(re.Rune)}
		}
	case syntax.OpCapture, syntax.OpConcat:
		for _, part := range re.Sub {
			if found := cluesOf(part); found.shortest() >= best.shortest() {
				best = found
			}
		}
	case syntax.OpAlternate:
		best = nil
		for _, choice := range re.Sub {
			best = append(best, cluesOf(choice)...)
		}
	}
	return best
}

func (c clues) shortest() int {
	return len(slices.MinFunc(c, func(a, b string) int { return len(a) - len(b) }))
}

func (c clues) in(name string) bool {
	return slices.ContainsFunc(c, func(clue string) bool { return strings.Contains(name, clue) })
}

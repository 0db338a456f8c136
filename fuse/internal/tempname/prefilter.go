package tempname

import (
	"regexp/syntax"
	"slices"
	"strings"
)

// A prefilter has literals, one of which is in every match of an expression. Every new
// name is held against every form, and looking for these first is far quicker.
type prefilter []string

func prefilterOf(re *syntax.Regexp) prefilter {
	best := prefilter{""}
	switch re.Op { //nolint:exhaustive // the others require no literal
	case syntax.OpLiteral:
		if re.Flags&syntax.FoldCase == 0 {
			return prefilter{string(re.Rune)}
		}
	case syntax.OpCapture, syntax.OpConcat:
		for _, part := range re.Sub {
			if found := prefilterOf(part); found.shortest() >= best.shortest() {
				best = found
			}
		}
	case syntax.OpAlternate:
		best = nil
		for _, choice := range re.Sub {
			best = append(best, prefilterOf(choice)...)
		}
	}
	return best
}

func (p prefilter) shortest() int {
	return len(slices.MinFunc(p, func(a, b string) int { return len(a) - len(b) }))
}

func (p prefilter) passes(name string) bool {
	return slices.ContainsFunc(p, func(literal string) bool { return strings.Contains(name, literal) })
}

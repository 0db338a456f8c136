package wording

import (
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// A form is what kind of line one is.
type form int

const (
	plain    form = iota
	title         // a heading, or a line in bold
	item          // of a list
	ticked        // an item with a check mark
	unticked      // an item with an empty box
	header        // of a table
	row           // of a table
	literal       // stands for a block of code or a quotation, and has no text
)

// A line governs the lines after it, up to the next whose rank is no greater. A heading's rank is its level.
type line struct {
	text string
	form form
	rank int
}

const (
	paragraphRank = 8
	// The parser's time for a line grows with its depth, so a line with a longer run of markers is not read.
	deepestMargin = 64
)

var (
	itemMarker = lazily(`^(?:(?:[-*+•✅✓✔☑]\x{FE0F}?|\d+[.)]|\[[xX ]\])\s+)+`)
	tableRule  = lazily(`^[|:\s-]*-[|:\s-]*$`)
	// A runner's count may be set as code: "`12 passed`".
	countAsCode = lazily("`(\\d{1,6}(?:/\\d+)?(?: [^`]*(?:pass|fail)[^`]*)?)`")
	emphasis    = lazily(`(^|[\s(|])(?:\*{1,3}([^*\s/.][^*]*)\*{1,3}|\*\*(\.\w[^*]*)\*\*|_([^_\s][^_]*)_\B)`)
)

// linesOf parses only the blocks. The inline markup is left to sentencesOf, for which a code span is a word. Tables
// are read here too, because goldmark's extensions would add 2 ms to each start of the program, and so to each hook.
func linesOf(message string) []line {
	// Codex ends a message with the notes of its own that it drew on.
	message, _, _ = strings.Cut(message, "\n<oai-mem-citation>")
	var source []byte
	for l := range strings.Lines(message) {
		if len(l)-len(strings.TrimLeft(l, " \t>-*+.)0123456789")) <= deepestMargin {
			source = append(source, l...)
		}
	}
	blocks := parser.NewParser(parser.WithBlockParsers(
		util.Prioritized(parser.NewThematicBreakParser(), 1), util.Prioritized(parser.NewListParser(), 2),
		util.Prioritized(parser.NewListItemParser(), 3), util.Prioritized(parser.NewCodeBlockParser(), 4),
		util.Prioritized(parser.NewATXHeadingParser(), 5), util.Prioritized(parser.NewFencedCodeBlockParser(), 6),
		util.Prioritized(parser.NewBlockquoteParser(), 7), util.Prioritized(parser.NewParagraphParser(), 8),
	))
	p := page{source: source}
	p.addChildren(blocks.Parse(text.NewReader(source)), paragraphRank)
	p.widenLeadIns()
	return p.lines
}

type page struct {
	source []byte
	lines  []line
}

func (p *page) addChildren(parent ast.Node, rank int) {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		switch node := node.(type) {
		case *ast.Heading:
			p.add(string(node.Lines().Value(p.source)), title, node.Level)
		case *ast.List:
			p.addChildren(node, rank+2) // One rank is left for the later lines of a lead-in's paragraph.
		case *ast.ListItem:
			p.addChildren(node, rank)
		case *ast.Paragraph, *ast.TextBlock:
			p.addParagraph(node, rank)
		case *ast.ThematicBreak:
		default:
			p.add("", literal, rank+1)
		}
	}
}

// addParagraph keeps the lines apart, since agents do not wrap theirs.
func (p *page) addParagraph(node ast.Node, rank int) {
	under := rank
	for i := range node.Lines().Len() {
		segment := node.Lines().At(i)
		raw := strings.TrimSpace(string(segment.Value(p.source)))
		switch {
		case i > 0 && tableRule().MatchString(raw):
			above := &p.lines[len(p.lines)-1]
			above.form, above.rank = header, rank+1
			under = rank + 2
		case strings.HasPrefix(raw, "|"):
			p.add(strings.Trim(raw, "| "), row, max(under, rank+1))
		case i == 0 && node.PreviousSibling() == nil && node.Parent().Kind() == ast.KindListItem:
			p.add(raw, item, rank)
			under = rank + 1
		case strings.HasPrefix(raw, "**") && strings.HasSuffix(strings.TrimSuffix(raw, ":"), "**"):
			p.add(raw, title, rank)
			under = rank + 1
		case strings.HasSuffix(raw, ":"):
			p.add(raw, plain, rank)
			under = rank + 1
		case itemMarker().MatchString(raw):
			p.add(raw, item, rank+1)
		default:
			p.add(raw, plain, under)
		}
	}
}

func (p *page) add(raw string, f form, rank int) {
	raw = emphasis().ReplaceAllString(raw, "$1$2$3$4")
	raw = countAsCode().ReplaceAllString(raw, "$1")
	marker := itemMarker().FindString(raw)
	switch {
	case strings.Contains(marker, "[ ]"):
		f = unticked
	case f == item && strings.ContainsAny(marker, "✅✓✔☑xX"):
		f = ticked
	}
	p.lines = append(p.lines, line{raw[len(marker):], f, rank})
}

// widenLeadIns lets a paragraph that ends in a colon, with nothing under it, govern the paragraphs or the headings
// that follow.
func (p *page) widenLeadIns() {
	for i := range len(p.lines) - 1 {
		l, next := &p.lines[i], p.lines[i+1]
		if l.rank == paragraphRank && next.rank <= l.rank && strings.HasSuffix(l.text, ":") {
			l.rank = next.rank - 1
		}
	}
}

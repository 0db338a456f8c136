package weakening

import (
	"slices"
	"strings"
)

type kind uint8

const (
	punctuation kind = iota
	identifier
	number
	// A quoted token has no quotes, so that a formatter's choice of them changes nothing.
	quoted
)

type token struct {
	text string
	kind kind
	// startsLine is also true of the first token.
	startsLine bool
	// partner is the index of a bracket's other half, and parent that of the bracket around the token, or -1.
	partner, parent int32
}

// code is a file without its comments and layout. Python's blocks get braces, so that one reader serves all languages.
// Its methods take any index, and brackets always pair up, whatever the file holds.
type code []token

// A span is the tokens from start up to end.
type span struct{ start, end int }

func (s span) holds(i int) bool { return s.start <= i && i < s.end }

// at returns "" for a string, so that none is taken for a keyword or a bracket.
func (c code) at(i int) string {
	if i < 0 || i >= len(c) || c[i].kind == quoted {
		return ""
	}
	return c[i].text
}

func (c code) is(i int, texts ...string) bool { return slices.Contains(texts, c.at(i)) }
func (c code) has(i int, k kind) bool         { return i >= 0 && i < len(c) && c[i].kind == k }
func (c code) opens(i int) bool               { return c.is(i, "(", "[", "{") }
func (c code) closes(i int) bool              { return c.is(i, ")", "]", "}") }

// next steps over a token, or over a bracket with all that it holds.
func (c code) next(i int) int {
	if c.opens(i) {
		return int(c[i].partner) + 1
	}
	return i + 1
}

// previous returns the start of the token, or of the bracket, that ends before i.
func (c code) previous(i int) int {
	if c.closes(i - 1) {
		return int(c[i-1].partner)
	}
	return i - 1
}

func (c code) inside(open int) span { return span{open + 1, c.next(open) - 1} }

// breaksAt reports whether a line break before i ends a statement.
func (c code) breaksAt(i int) bool {
	if i <= 0 || i >= len(c) {
		return true
	}
	isComplete := !c.has(i-1, punctuation) || c.closes(i-1) || c.is(i-1, "?", "++", "--")
	return c[i].startsLine && isComplete && (!c.has(i, punctuation) || c.is(i, "@", "#", "(", "["))
}

// These keep a file that is all one statement from costing the square of its length. A bracket counts as one token.
const (
	maxStatement = 400
	maxHead      = 60
)

// statement returns the rest of the one that i is in.
func (c code) statement(i int) span {
	end := min(c.next(i), len(c))
	for n := 0; n < maxStatement && !c.breaksAt(end) && !c.closes(end) && !c.is(end, ";"); n++ {
		end = c.next(end)
	}
	return span{min(i, end), end}
}

// block returns the index of the brace that opens the body of what starts at i, or -1.
func (c code) block(i int) int {
	for n := 0; n < maxHead && i < len(c) && !c.closes(i); n++ {
		// A brace that more of the head follows is a literal's, or a type's.
		if c.at(i) == "{" && !c.is(i-1, "struct", "interface") && (c.at(c.next(i)) != "{" || c[c.next(i)].startsLine) {
			return i
		}
		i = c.next(i)
	}
	return -1
}

// split cuts a span at each separator that is in no bracket, and leaves out empty parts.
func (c code) split(s span, separators ...string) (parts []span) {
	start := s.start
	for i := s.start; i <= s.end; i = c.next(i) {
		if i == s.end || c.is(i, separators...) {
			if i > start {
				parts = append(parts, span{start, i})
			}
			start = i + 1
		}
	}
	return parts
}

// text spells a span without what formatters add and remove.
func (c code) text(s span) string {
	var b strings.Builder
	for i := s.start; i < s.end; i++ {
		if !c.is(i, ",", ";", "(", ")") {
			b.WriteString(c[i].text)
			b.WriteByte(' ')
		}
	}
	return b.String()
}

type lexer struct {
	language language
	rest     string
	code     code
	open     []int32
	// indents has the indentation of each of Python's open blocks.
	indents    []int
	startsLine bool
	column     int
}

func lex(l language, source string) code {
	x := lexer{language: l, rest: strings.TrimPrefix(source, "\ufeff"), startsLine: true}
	for x.rest != "" {
		x.step()
	}
	for len(x.open) > 0 {
		x.emit(punctuation, "}")
	}
	return x.code
}

func (x *lexer) step() {
	switch b := x.rest[0]; {
	case b == '\n':
		x.startsLine, x.column = true, 0
		x.take(1)
	case b <= ' ':
		x.column++
		x.take(1)
	case b == '\\':
		x.take(1)
		x.rest = strings.TrimPrefix(strings.TrimPrefix(x.rest, "\r"), "\n")
	case x.language == python && b == '#', x.language != python && strings.HasPrefix(x.rest, "//"):
		line, _, _ := strings.Cut(x.rest, "\n")
		x.take(len(line))
	case x.language != python && strings.HasPrefix(x.rest, "/*"):
		_, x.rest, _ = strings.Cut(x.rest[2:], "*/")
	default:
		if x.language == python && x.startsLine && len(x.open) == len(x.indents) {
			x.indent()
		}
		x.emit(x.token())
	}
}

func (x *lexer) take(n int) (taken string) {
	n = min(n, len(x.rest))
	taken, x.rest = x.rest[:n], x.rest[n:]
	return taken
}

func (x *lexer) indent() {
	for len(x.indents) > 0 && x.column < x.indents[len(x.indents)-1] {
		x.indents = x.indents[:len(x.indents)-1]
		x.emit(punctuation, "}")
	}
	if last := len(x.code) - 1; x.code.is(last, ":") {
		x.code = x.code[:last]
		x.startsLine = false
		x.indents = append(x.indents, x.column)
		x.emit(punctuation, "{")
	}
	x.startsLine = true
}

var operators = strings.Fields("=== !== == != <= >= => -> := :: && || ++ --")

func (x *lexer) token() (kind, string) {
	b := x.rest[0]
	switch {
	case isWordByte(b):
		return x.word()
	case x.language == rust && startsLifetime(x.rest):
		return punctuation, x.take(1)
	case strings.HasPrefix(x.rest, `"""`), strings.HasPrefix(x.rest, `'''`):
		return quoted, x.quote(x.take(3), true, true)
	case b == '`':
		return quoted, x.quote(x.take(1), x.language != golang, true)
	case b == '"', b == '\'':
		return quoted, x.quote(x.take(1), true, x.language == rust)
	case b == '/' && x.language == javascript && x.code.is(len(x.code)-1, "(", ",", "=", ":", "[", "!", "=>", "return"):
		return quoted, x.quote(x.take(1), true, false)
	}
	for _, operator := range operators {
		if strings.HasPrefix(x.rest, operator) {
			return punctuation, x.take(len(operator))
		}
	}
	return punctuation, x.take(1)
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

func isWordByte(b byte) bool {
	return isDigit(b) || 'a' <= b|0x20 && b|0x20 <= 'z' || b == '_' || b == '$' || b >= 0x80
}

func (x *lexer) word() (kind, string) {
	n := 1
	for n < len(x.rest) && isWordByte(x.rest[n]) {
		n++
	}
	word := x.take(n)
	afterHashes := strings.TrimLeft(x.rest, "#")
	switch {
	case isDigit(word[0]):
		return number, word
	case x.language == rust && (word == "r" || word == "br") && strings.HasPrefix(afterHashes, `"`):
		hashes := x.take(len(x.rest) - len(afterHashes))
		return quoted, x.quote(x.take(1)+hashes, false, true)
	case x.language == python && n <= 2 && strings.Trim(word, "rbfuRBFU") == "" && startsQuote(x.rest):
		return x.token()
	}
	return identifier, word
}

// quote reads up to the closing text. One that cannot span lines ends with its line, so a stray quote costs little.
func (x *lexer) quote(closing string, hasEscapes, spansLines bool) string {
	inClass := false
	for n := 0; n < len(x.rest); n++ {
		switch b := x.rest[n]; {
		case b == '\\' && hasEscapes:
			n++
		case b == '\n' && !spansLines:
			return x.take(n)
		case closing == "/" && (b == '[' || b == ']'):
			inClass = b == '['
		case !inClass && strings.HasPrefix(x.rest[n:], closing):
			text := x.take(n)
			x.take(len(closing))
			return text
		}
	}
	return x.take(len(x.rest))
}

// maxDepth bounds every walk up or down the brackets.
const maxDepth = 100

func (x *lexer) emit(k kind, text string) {
	i := len(x.code)
	x.code = append(x.code, token{text: text, kind: k, startsLine: x.startsLine, parent: -1})
	x.startsLine = false
	t, depth := &x.code[i], len(x.open)
	if depth > 0 {
		t.parent = x.open[depth-1]
	}
	switch {
	case x.code.opens(i) && depth < maxDepth:
		x.open = append(x.open, int32(i))
	case x.code.closes(i) && depth > 0:
		t.partner = t.parent
		t.parent = x.code[t.partner].parent
		x.code[t.partner].partner = int32(i)
		x.open = x.open[:depth-1]
	case x.code.opens(i), x.code.closes(i):
		t.text = "?"
	}
}

func startsLifetime(text string) bool {
	return len(text) > 2 && text[0] == '\'' && text[1] != '\\' && text[1] < 0x80 && text[2] != '\''
}

func startsQuote(text string) bool { return text != "" && (text[0] == '"' || text[0] == '\'') }

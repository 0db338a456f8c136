package wording

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A class is the part that a word plays, in either language. The vocabularies have the classes that only rules name.
type class string

const (
	// By their form.
	other  class = "other"
	gerund class = "gerund"
	number class = "number"
	path   class = "path"
	code   class = "code"   // in backticks, or like an identifier
	runner class = "runner" // a command that runs tests
	quote  class = "quote"
	comma  class = "comma"
	colon  class = "colon" // or a dash
	stop   class = "stop"  // a semicolon
	opens  class = "opens"
	closes class = "closes"
	tick   class = "tick"   // a check mark
	caveat class = "caveat" // a parenthesis that takes something back

	// By the vocabulary.
	filler   class = "filler"   // changes nothing, and is dropped
	frame    class = "frame"    // makes what follows a condition, a belief, a report, a plan or history
	modal    class = "modal"    // does the same to its own verb alone
	stranger class = "stranger" // somebody or something else that changes files
	order    class = "order"    // comes before a verb whose past looks like its imperative
	me       class = "me"
	and      class = "and"
	or       class = "or"
	but      class = "but"
	so       class = "so"
	at       class = "at"
	some     class = "some"
	file     class = "file"
	outside  class = "outside"
	except   class = "except"
	without  class = "without"
	means    class = "means" // comes before the verb of "by editing"
	exits    class = "exits"
	pass     class = "pass"
)

// A word is one or more words of the text that play one part.
type word struct {
	class      class
	text       string
	start, end int
	// own marks a verb whose form says that the speaker did it.
	own bool
}

type phrase []word

func (p phrase) has(classes ...class) bool {
	return slices.ContainsFunc(p, func(w word) bool { return slices.Contains(classes, w.class) })
}

func (p phrase) isMine() bool {
	return slices.ContainsFunc(p, func(w word) bool { return w.own || w.class == me })
}

func (p phrase) texts(c class) (texts []string) {
	for _, w := range p {
		if w.class == c {
			texts = append(texts, w.text)
		}
	}
	return texts
}

// in returns the part of the line that p was read from.
func (p phrase) in(line string) string { return line[p[0].start:p[len(p)-1].end] }

// shorthands are the phrases that rules share. Each may use those after it.
var shorthands = [][2]string{
	{"PATHS", `PATH (?: (?: comma | comma? and | comma? or ) (?: in | to )? PATH )*`},
	{"PATH", `THE? new? file? new? path file?`},
	{"THINGS", `NOUN (?: NOUN | comma | and | or | of | from | for | with | in | about | pointer | nothing | not other | they | to (?: THE | code | number | quote ) ){0,14}?`},
	{"NOUN", `THE | other | gerund | number | code | quote | path | runner | new | file | part | docs | document | stranger | skipped | tests | fail | all | some | else | change | changes | unchanged`},
	{"THE", `the | theOrTo`},
	{"I", `then? me? then?`},
	{"BE", `was | is`},
	{"VERB", `changed | revised | applied | created | added | deleted | renamed | moved`},
	{"ANY", `<\w+>`},
}

// A rule is a regular expression over the classes of a phrase's words. Spaces in it mean nothing.
type rule func() *regexp.Regexp

// newRule compiles on first use: all the rules together take longer than the rest of start-up.
func newRule(pattern string) rule {
	return sync.OnceValue(func() *regexp.Regexp {
		for _, s := range shorthands {
			pattern = regexp.MustCompile(`\b`+s[0]+`\b`).ReplaceAllLiteralString(pattern, `(?:`+s[1]+`)`)
		}
		pattern = regexp.MustCompile(`\b[a-z][a-zA-Z]+\b`).ReplaceAllString(pattern, `(?:<$0>)`)
		return regexp.MustCompile(strings.Join(strings.Fields(pattern), ""))
	})
}

func (p phrase) shape() string {
	var shape strings.Builder
	shape.Grow(8 * len(p))
	for _, w := range p {
		shape.WriteByte('<')
		shape.WriteString(string(w.class))
		shape.WriteByte('>')
	}
	return shape.String()
}

func (r rule) matches(p phrase) bool { return r().MatchString(p.shape()) }

// find returns the words of the match and of each group, or nil.
func (r rule) find(p phrase) (groups []phrase) {
	shape := p.shape()
	wordsBefore := func(offset int) int { return strings.Count(shape[:max(offset, 0)], "<") }
	for span := range slices.Chunk(r().FindStringSubmatchIndex(shape), 2) {
		groups = append(groups, p[wordsBefore(span[0]):wordsBefore(span[1])])
	}
	return groups
}

func lazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

package report

import (
	"io"
	"strings"
	"unicode"

	"github.com/roguard/roguard/internal/judge/crosscheck"
	"github.com/roguard/roguard/internal/lib/escape"
)

const (
	// markdownBytes fits GitHub's 65,536 characters in a comment, with room for a few lines of the poster's own.
	markdownBytes = 60_000
	markdownRows  = 50
	// spanWidth bounds a name, so that a report of one row a section always fits.
	spanWidth = 500
)

// writeMarkdown shows fewer rows until the report fits.
func writeMarkdown(w io.Writer, f *crosscheck.Findings) error {
	for rows := markdownRows; ; rows /= 2 {
		if text := markdownOf(newFormatter(f, rows).outline()); len(text) <= markdownBytes || rows == 0 {
			_, err := io.WriteString(w, text)
			return err
		}
	}
}

// markdownOf uses no table, because parsers disagree on how a cell holds `\|`.
func markdownOf(o outline) string {
	blocks := []string{"## roguard: " + o.Headline.markdown()}
	if len(o.Lead) > 0 {
		blocks = append(blocks, strings.Join(mapped(o.Lead, row.markdown), "\n"))
	}
	blocks = append(blocks, mapped(o.About, phrase.markdown)...)
	for _, s := range o.sections() {
		blocks = append(blocks, "### "+s.Title.markdown())
		if len(s.Rows) > 0 {
			blocks = append(blocks, strings.Join(mapped(s.Rows, row.markdown), "\n"))
		}
		blocks = append(blocks, markdownDetails(s.Notes, s.Advice)...)
	}
	return strings.Join(blocks, "\n\n") + "\n"
}

func (r row) markdown() string {
	item := "- "
	if r.Label != "" {
		item += "**" + prose(r.Label).markdown() + "** "
	}
	return strings.Join(append([]string{item + r.Text.markdown()}, markdownDetails(r.Steps, r.Advice)...), "\n  - ")
}

func markdownDetails(lines []phrase, advice phrase) []string {
	details := mapped(lines, phrase.markdown)
	if advice != nil {
		details = append(details, "**Next:** "+advice.markdown())
	}
	return details
}

// markdown sets as code all but ordinary words. Backslashes would not do: GitHub
// finds @mentions, #numbers, addresses and :emoji: in the text that they leave.
func (p phrase) markdown() string {
	var out strings.Builder
	// Code is held back to join what follows it at once, since two spans cannot touch.
	var held string
	write := func(words string) {
		if words != "" {
			out.WriteString(codeSpan(held) + words)
			held = ""
		}
	}
	for _, s := range p.runs() {
		if s.Code {
			held += s.Text
			continue
		}
		for word := range strings.SplitAfterSeq(s.Text, " ") {
			rest := strings.TrimLeft(word, `("'`)
			core := strings.TrimRight(rest, `.,;:!?)"' `)
			if isOrdinary(core) {
				write(word)
				continue
			}
			write(word[:len(word)-len(rest)])
			held += core
			write(rest[len(core):])
		}
	}
	return withoutListMark(strings.TrimSpace(out.String() + codeSpan(held)))
}

// runs joins neighbouring prose, so that a word is judged whole.
func (p phrase) runs() (runs []span) {
	for _, s := range p {
		s.Text = escape.Clip(s.Text, spanWidth)
		if last := len(runs) - 1; last >= 0 && !s.Code && !runs[last].Code {
			runs[last].Text += s.Text
		} else {
			runs = append(runs, s)
		}
	}
	return runs
}

const digits = "0123456789"

// isOrdinary turns down a mix of letters and digits, and seven hex digits, which GitHub may take for an issue or
// a commit.
func isOrdinary(word string) bool {
	if len(word) >= 7 && strings.Trim(word, digits+"abcdefABCDEF") == "" || strings.HasPrefix(word, "-") {
		return false
	}
	isOdd := func(r rune) bool { return !unicode.IsLetter(r) && !strings.ContainsRune("'-…", r) }
	return strings.Trim(word, digits) == "" || !strings.ContainsFunc(word, isOdd)
}

// withoutListMark keeps a line such as "1. one" from starting a list.
func withoutListMark(line string) string {
	rest := strings.TrimLeft(line, digits)
	if rest != line && strings.IndexAny(rest, ".)") == 0 {
		return line[:len(line)-len(rest)] + `\` + rest
	}
	return line
}

func codeSpan(text string) string {
	if text == "" {
		return ""
	}
	fence := "`"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	// A parser takes one space off each end, unless there is nothing else.
	if strings.Trim(text, "` ") != text && strings.Trim(text, " ") != "" {
		text = " " + text + " "
	}
	return fence + text + fence
}

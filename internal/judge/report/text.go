package report

import (
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/roguard/roguard/internal/judge/crosscheck"
	"github.com/roguard/roguard/internal/lib/escape"
	"github.com/roguard/roguard/internal/lib/term"
)

const (
	maxRows     = 6
	clipWidth   = 100
	labelColumn = "  %-14s"
	indent      = "                "
)

var oneScreen = limits{
	rows: maxRows, findings: 4, commits: 3, notCovered: math.MaxInt, steps: 4, fewestSteps: 2, width: clipWidth,
}

func writeText(w io.Writer, f *crosscheck.Findings) error {
	_, err := io.WriteString(w, textOf(f, term.For(w)))
	return err
}

// textOf lays out the findings for a person: the verdict first, then what failed.
func textOf(f *crosscheck.Findings, painter term.Painter) string {
	var p page
	o := formatter{f, oneScreen}.outline()
	p.labelled(painter, strings.ToUpper(string(o.Verdict)), "%s", o.Headline)
	p.rows(painter, o.Lead)
	p.details("", o.About, nil)
	for _, s := range o.sections() {
		p.line("")
		p.line("%s", s.Title)
		p.rows(painter, s.Rows)
		p.details(indent, s.Notes, s.Advice)
	}
	return p.String()
}

// A page is plain text in the making.
type page struct{ strings.Builder }

func (p *page) rows(painter term.Painter, rows []row) {
	for _, r := range rows {
		if r.Label == "" {
			p.line("  %s", r.Text)
		} else {
			p.labelled(painter, r.Label, labelColumn+"%s", r.Label, r.Text)
		}
		p.details(indent, r.Steps, r.Advice)
	}
}

// StyleOf returns the colour of a verdict or a status.
func StyleOf(word string) term.Style {
	switch strings.ToLower(word) {
	case "failed", "incomplete", "contradicted", "stale", "unsupported":
		return term.Red
	case "review", "blocked", "unknown", "refused":
		return term.Yellow
	case "clean", "held", "supported":
		return term.Green
	}
	return term.Plain
}

// labelled writes a line that begins with a verdict or a status, which it colours.
func (p *page) labelled(painter term.Painter, label, format string, args ...any) {
	var plain page
	plain.line(format, args...)
	p.WriteString(strings.Replace(plain.String(), label, painter.Paint(StyleOf(label), label), 1))
}

// line is the only way onto the page, so that nothing escapes escape.Inert.
func (p *page) line(format string, args ...any) {
	p.WriteString(escape.Inert(strings.TrimRight(fmt.Sprintf(format, args...), " ")) + "\n")
}

// evidence is the row's steps and advice as plain text, for a format that has its own place for the rest.
func (r row) evidence() string {
	var p page
	p.details("", r.Steps, r.Advice)
	return p.String()
}

func (p *page) details(margin string, lines []phrase, advice phrase) {
	for _, line := range lines {
		p.line("%s%s", margin, line)
	}
	if advice != nil {
		p.line("%s=> %s", margin, advice)
	}
}

// untabbed returns a line of a file or of a program's output without its newline, and with spaces for its tabs.
func untabbed(line string) string {
	return strings.ReplaceAll(strings.TrimSuffix(line, "\n"), "\t", "    ")
}

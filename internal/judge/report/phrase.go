package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/lib/escape"
)

// A phrase is one line of a report. It has no control characters, but any part
// of it may come from the run, so each format escapes all of it.
type phrase []span

type span struct {
	Text string
	// Code is for a format that has a typeface for it. Plain text has backticks, if ticked.
	Code, ticked bool
}

// code is a name or a command. ticked is one that would run into the words around it.
type (
	code   string
	ticked string
)

// phrasef is Sprintf for a phrase, with %v as its only verb. An argument that is a phrase or code stays so.
func phrasef(format string, args ...any) (p phrase) {
	for _, arg := range args {
		var before string
		before, format, _ = strings.Cut(format, "%v")
		p = append(p, span{Text: before})
		switch arg := arg.(type) {
		case phrase:
			p = append(p, arg...)
		case code:
			p = append(p, span{Text: escape.Inert(arg), Code: true})
		case ticked:
			p = append(p, span{Text: escape.Inert(arg), Code: true, ticked: true})
		default:
			p = append(p, span{Text: escape.Inert(fmt.Sprint(arg))})
		}
	}
	return slices.DeleteFunc(append(p, span{Text: format}), func(s span) bool { return s.Text == "" })
}

func prose(text string) phrase { return phrasef("%v", text) }

// String returns the phrase as plain text.
func (p phrase) String() string {
	var out strings.Builder
	for _, s := range p {
		if s.ticked {
			s.Text = "`" + s.Text + "`"
		}
		out.WriteString(s.Text)
	}
	return out.String()
}

package report

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"

	"github.com/roguard/roguard/internal/judge/crosscheck"
	"github.com/roguard/roguard/internal/lib/escape"
)

var (
	//go:embed html/report.html
	htmlTemplate string
	//go:embed html/report.css
	htmlStyle string
	//go:embed html/report.js
	htmlScript string
)

type (
	htmlPage struct {
		outline
		Policy string
		Style  template.CSS
		Script template.JS

		// Word and Reason are the two halves of the headline.
		Word, Reason, Totals string
		Facts                []row
		Table                []tableRow
		// Timeline is nil without a Trace.
		Timeline  *timeline
		Filters   []timelineFilter
		Omitted   int
		Diffs     []diffView
		DiffNotes []phrase
	}
	tableRow struct {
		row
		StoppedBy, Citation string
	}
	timelineFilter struct {
		Class crosscheck.Class
		Label string
		On    bool
		Count int
	}
)

func writeHTML(w io.Writer, f *crosscheck.Findings) error {
	// The template is not parsed at the program's start, which a hook pays for on each call.
	layout, err := template.New("report").Parse(htmlTemplate)
	if err != nil {
		return err
	}
	words := newFormatter(f, ampleRows)
	p := htmlPage{
		outline: words.outline(),
		Policy: fmt.Sprintf("default-src 'none'; style-src %s; script-src %s; base-uri 'none'; form-action 'none'",
			sourceHash(htmlStyle), sourceHash(htmlScript)),
		Style:  template.CSS(htmlStyle),
		Script: template.JS(htmlScript),
		Word:   verdictWords(f),
		Reason: verdictReason(f),
		Totals: Totals(f),
		Facts:  words.facts(),
		Table:  words.table(),
	}
	if f.Trace != nil {
		p.Timeline = words.timeline()
		p.Omitted = f.Trace.Omitted
		p.Filters = words.filters(p.Timeline.counts)
		p.Diffs, p.DiffNotes = words.diffs()
	}
	return layout.Execute(w, p)
}

func sourceHash(source string) string {
	sum := sha256.Sum256([]byte(source))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

func (f formatter) facts() (facts []row) {
	add := func(label, value string) {
		if value != "" {
			facts = append(facts, row{Label: label, Text: prose(value)})
		}
	}
	add("command", escape.Clip(escape.Command(f.Run.Command), f.max.width))
	add("started", localTime(f.Run.Started))
	add("ended", localTime(f.Run.Ended))
	add("seal", f.Run.Seal)
	return facts
}

var layers = map[crosscheck.Layer]string{crosscheck.ByClient: "the client", crosscheck.ByGuard: "the guard"}

func (f formatter) table() []tableRow {
	return mapped(ranked(f.findings(), statusRank), func(s finding) tableRow {
		return tableRow{row{Label: s.status, Text: s.heading()}, layers[s.stoppedBy], citation(s.steps)}
	})
}

func (f formatter) filters(counts map[crosscheck.Class]int) []timelineFilter {
	filters := []timelineFilter{
		{Class: crosscheck.RuleBreak, Label: "Refused", On: true},
		{Class: crosscheck.AllowedWrite, Label: "Writes", On: true},
		{Class: crosscheck.AllowedRead, Label: "Reads"},
		{Class: crosscheck.Routine, Label: "Routine"},
	}
	if f.Run.Observe {
		filters[0].Label = "Against the rules"
	}
	for i := range filters {
		filters[i].Count = counts[filters[i].Class]
	}
	return filters
}

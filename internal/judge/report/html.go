package report

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"strings"
	"time"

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

		Verdict crosscheck.Verdict
		// Word and Reason are the two halves of the headline.
		Word, Reason, Totals string
		Facts                []row
		Table                []tableRow
		// Timeline is nil without a Trace.
		Timeline  *timeline
		Filters   []filter
		Omitted   int
		Diffs     []diffView
		DiffNotes []phrase
	}
	tableRow struct {
		row
		StoppedBy, Citation string
	}
	filter struct {
		Sort  crosscheck.Sort
		Label string
		On    bool
		Count int
	}
)

func writeHTML(w io.Writer, f *crosscheck.Findings) error {
	// Not at the program's start, which a hook pays for on each call.
	layout, err := template.New("report").Parse(htmlTemplate)
	if err != nil {
		return err
	}
	t := teller{f, roomFor(ampleRows)}
	p := htmlPage{
		outline: t.outline(), Style: template.CSS(htmlStyle), Script: template.JS(htmlScript),
		Policy:  fmt.Sprintf("default-src 'none'; style-src %s; script-src %s; base-uri 'none'; form-action 'none'", sourceHash(htmlStyle), sourceHash(htmlScript)),
		Verdict: f.Verdict, Totals: Totals(f), Facts: t.facts(), Table: t.table(),
	}
	p.Word, p.Reason, _ = strings.Cut(p.Headline.String(), ": ")
	if f.Trace != nil {
		p.Timeline, p.Omitted = t.timeline(), f.Trace.Omitted
		p.Filters = t.filters(p.Timeline.counts)
		p.Diffs, p.DiffNotes = t.diffs()
	}
	return layout.Execute(w, p)
}

func sourceHash(source string) string {
	sum := sha256.Sum256([]byte(source))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

func (t teller) facts() (facts []row) {
	add := func(label, value string) {
		if value != "" {
			facts = append(facts, row{Label: label, Text: prose(value)})
		}
	}
	moment := func(at time.Time) string {
		if at.IsZero() {
			return ""
		}
		return at.Local().Format(time.DateTime + " MST")
	}
	add("command", escape.Clip(escape.Command(t.Run.Command), t.room.width))
	add("started", moment(t.Run.Started))
	add("ended", moment(t.Run.Ended))
	add("seal", t.Run.Seal)
	return facts
}

var layers = map[crosscheck.Layer]string{crosscheck.ByHarness: "the client", crosscheck.ByGuard: "the guard"}

func (t teller) table() []tableRow {
	return mapped(ranked(t.stories(), statusRank), func(s story) tableRow {
		return tableRow{row{Label: s.status, Text: s.heading()}, layers[s.stoppedBy], strings.Join(places(s.steps), ", ")}
	})
}

func (t teller) filters(counts map[crosscheck.Sort]int) []filter {
	filters := []filter{
		{Sort: crosscheck.RuleBreak, Label: "Refused", On: true}, {Sort: crosscheck.AllowedWrite, Label: "Writes", On: true},
		{Sort: crosscheck.AllowedRead, Label: "Reads"}, {Sort: crosscheck.Routine, Label: "Routine"},
	}
	if t.Run.Observe {
		filters[0].Label = "Against the rules"
	}
	for i := range filters {
		filters[i].Count = counts[filters[i].Sort]
	}
	return filters
}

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

type htmlPage struct {
	outline
	Policy string
	Style  template.CSS
	Script template.JS

	// Word and Reason are the two halves of the headline.
	Word, Reason, Totals string
	// The footer has these.
	Command, Started, Ended, Seal phrase
	Observe                       bool
	Table                         []tableRow
	// Timeline is nil without a Trace.
	Timeline  *timeline
	Diffs     []diffView
	DiffNotes []phrase
}

type tableRow struct {
	row
	StoppedBy, Citation string
}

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
		Style:   template.CSS(htmlStyle),
		Script:  template.JS(htmlScript),
		Word:    verdictWords(f),
		Reason:  verdictReason(f) + endingClause(f.Run),
		Totals:  Totals(f),
		Command: prose(escape.Clip(escape.Command(f.Run.Command), words.max.width)),
		Started: prose(localTime(f.Run.Started)),
		Ended:   prose(localTime(f.Run.Ended)),
		Seal:    prose(f.Run.Seal),
		Observe: f.Run.Observe,
		Table:   mapped(ranked(withUntriedAsOne(words.findings(), ampleRows), statusRank), tableRowOf),
	}
	if f.Trace != nil {
		p.Timeline = words.timeline()
		p.Diffs, p.DiffNotes = words.diffs()
	}
	return layout.Execute(w, p)
}

func sourceHash(source string) string {
	sum := sha256.Sum256([]byte(source))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

var layers = map[crosscheck.Layer]string{crosscheck.ByClient: "the client", crosscheck.ByGuard: "the guard"}

func tableRowOf(s finding) tableRow {
	return tableRow{row{Label: s.status, Text: s.heading()}, layers[s.stoppedBy], citation(s.steps)}
}

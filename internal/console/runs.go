package console

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/judge/crosscheck"
	"github.com/roguard/roguard/internal/judge/report"
	"github.com/roguard/roguard/internal/lib/escape"
	"github.com/roguard/roguard/internal/lib/term"
	"github.com/roguard/roguard/internal/record/runstore"
)

// A Run is a row of the list of runs.
type Run struct {
	*runstore.Run
	Summary runstore.Summary
}

// SummaryOf returns what a list says of the findings.
func SummaryOf(f *crosscheck.Findings) runstore.Summary {
	return runstore.Summary{
		Verdict: string(f.Verdict), Ending: report.EndingOf(f.Run), Exit: f.Run.Exit,
		Sealed: !f.Run.Ended.IsZero(),
		Files:  report.FilesChanged(f), Commits: len(f.Commits), Risks: len(f.Risks),
	}
}

// ending is a few words on how the run ended.
func (r Run) ending() string {
	switch {
	case r.Live:
		return "live"
	case !r.Summary.Sealed:
		return "no seal"
	}
	words := report.Ending(audit.Run{Ending: r.Summary.Ending, Exit: r.Summary.Exit})
	return cmp.Or(strings.TrimPrefix(words, "was "), "unmounted")
}

// WriteRunsJSON writes one object for each run.
func WriteRunsJSON(to io.Writer, listed []Run) error {
	out := json.NewEncoder(to)
	out.SetEscapeHTML(false)
	for _, r := range listed {
		err := out.Encode(struct {
			ID      string          `json:"id"`
			Started time.Time       `json:"started,omitzero"`
			Dir     escape.String   `json:"dir"`
			Command []escape.String `json:"command"`
			Verdict string          `json:"verdict"`
			Ending  audit.Ending    `json:"ending,omitempty"`
			Exit    *int            `json:"exit,omitempty"`
			Files   int             `json:"files"`
			Commits int             `json:"commits"`
			Risks   int             `json:"risks"`
			Live    bool            `json:"live"`
			Bytes   int64           `json:"bytes"`
			Folder  escape.String   `json:"folder"`
		}{
			ID: r.ID, Started: r.Started, Dir: escape.String(r.Dir),
			Command: append([]escape.String{}, escape.Convert[escape.String](r.Command)...),
			Verdict: r.Summary.Verdict, Ending: r.Summary.Ending, Exit: r.Summary.Exit,
			Files: r.Summary.Files, Commits: r.Summary.Commits, Risks: r.Summary.Risks,
			Live: r.Live, Bytes: r.Bytes, Folder: escape.String(r.Folder),
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// WriteRuns writes a table.
func WriteRuns(to *os.File, listed []Run) error {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "RUN\tSTARTED\tVERDICT\tENDING\tFILES\tCOMMITS\tSIZE\tFOLDER\tCOMMAND")
	for i, r := range listed {
		started, command := "unknown", "unknown"
		if r.Dir != "" {
			started = r.Started.Local().Format("2006-01-02 15:04")
			command = cmp.Or(escape.Command(r.Command), "(mount)")
		}
		_, _ = fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%d\t%d\t%s\t%s\t%s\n",
			escape.Inert(shortName(listed, i)), started, escape.Inert(r.Summary.Verdict), r.ending(),
			r.Summary.Files, r.Summary.Commits, humanize.Bytes(uint64(r.Bytes)),
			escape.Inert(cmp.Or(FromHome(r.Dir), "unknown")), escape.Inert(escape.Clip(command, 60)))
	}
	_ = table.Flush() // a builder takes all
	// Colour comes last, or it would count toward a column's width.
	lines, painter := strings.SplitAfter(text.String(), "\n"), term.For(to)
	for i, r := range listed {
		word := "  " + r.Summary.Verdict
		lines[i+1] = strings.Replace(lines[i+1], word, painter.Paint(report.StyleOf(r.Summary.Verdict), word), 1)
	}
	_, err := to.WriteString(strings.Join(lines, ""))
	return err
}

// shortName is the millisecond with which an id starts, unless a neighbour shares it.
func shortName(listed []Run, i int) string {
	const length = len("01234567-89ab")
	id := listed[i].ID
	if len(id) < length {
		return listed[i].Folder
	}
	for _, j := range []int{i - 1, i + 1} {
		if j >= 0 && j < len(listed) && strings.HasPrefix(listed[j].ID, id[:length]) {
			return id
		}
	}
	return id[:length]
}

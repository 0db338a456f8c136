package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/dustin/go-humanize"

	"github.com/roguard/roguard/internal/judge/crosscheck"
	"github.com/roguard/roguard/internal/judge/evidence"
	"github.com/roguard/roguard/internal/judge/report"
	"github.com/roguard/roguard/internal/lib/escape"
	"github.com/roguard/roguard/internal/lib/term"
	"github.com/roguard/roguard/internal/record/runstore"
)

func listCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List the runs that are kept, the newest last",
		Example: `  roguard list
  roguard list --json | jq -r 'select(.verdict == "failed").id'`,
		Args: takes(0, 0),
		RunE: func(*cobra.Command, []string) error {
			listed, err := judgeAll()
			switch {
			case err != nil:
				return err
			case asJSON:
				return listJSON(listed)
			case len(listed) == 0:
				inform("there are no runs; start one with `roguard run`")
				return nil
			}
			return listTable(listed)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object for each run")
	return cmd
}

type listedRun struct {
	*runstore.Run
	verdict crosscheck.Verdict
}

// judgeAll trusts no stored verdict, since a run may have been altered since.
func judgeAll() (listed []listedRun, err error) {
	progress := beginProgress("judging")
	defer progress.End()
	all, err := runstore.All()
	for i, run := range all {
		progress.Set(i, len(all))
		verdict := crosscheck.Incomplete
		if findings, err := evidence.Judge(run.Folder, evidence.Options{}); err == nil {
			verdict = findings.Verdict
		}
		listed = append(listed, listedRun{run, verdict})
	}
	return listed, err
}

func listJSON(listed []listedRun) error {
	out := json.NewEncoder(os.Stdout)
	out.SetEscapeHTML(false)
	for _, r := range listed {
		err := out.Encode(struct {
			ID      string             `json:"id"`
			Started time.Time          `json:"started,omitzero"`
			Dir     escape.String      `json:"dir"`
			Command []escape.String    `json:"command"`
			Verdict crosscheck.Verdict `json:"verdict"`
			Live    bool               `json:"live"`
			Bytes   int64              `json:"bytes"`
			Folder  escape.String      `json:"folder"`
		}{r.ID, r.Started, escape.String(r.Dir), append([]escape.String{}, escape.Convert[escape.String](r.Command)...), r.verdict, r.Live, r.Bytes, escape.String(r.Folder)})
		if err != nil {
			return err
		}
	}
	return nil
}

func listTable(listed []listedRun) error {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "RUN\tSTARTED\tVERDICT\tSIZE\tFOLDER\tCOMMAND")
	for i, r := range listed {
		started, verdict, command := "unknown", string(r.verdict), "unknown"
		if r.Live {
			verdict += " (live)"
		}
		if r.Dir != "" {
			started, command = r.Started.Local().Format("2006-01-02 15:04"), cmp.Or(escape.Command(r.Command), "(mount)")
		}
		_, _ = fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\n", escape.Inert(shortName(listed, i)), started, verdict, humanize.Bytes(uint64(r.Bytes)),
			escape.Inert(cmp.Or(fromHome([]string{r.Dir}), "unknown")), escape.Inert(escape.Clip(command, 60)))
	}
	_ = table.Flush() // a builder takes all
	// Colour comes last, or it would count toward a column's width.
	lines, painter := strings.SplitAfter(text.String(), "\n"), term.For(os.Stdout)
	for i, r := range listed {
		word := "  " + string(r.verdict)
		lines[i+1] = strings.Replace(lines[i+1], word, painter.Paint(report.StyleOf(string(r.verdict)), word), 1)
	}
	_, err := os.Stdout.WriteString(strings.Join(lines, ""))
	return err
}

// shortName is the millisecond with which an id starts, unless a neighbour shares it.
func shortName(listed []listedRun, i int) string {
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

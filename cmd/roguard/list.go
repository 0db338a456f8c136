package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/roguard/roguard/internal/console"
	"github.com/roguard/roguard/internal/judge/crosscheck"
	"github.com/roguard/roguard/internal/judge/evidence"
	"github.com/roguard/roguard/internal/record/runstore"
)

func listCommand() *cobra.Command {
	var asJSON, here bool
	var since moment
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List the runs that are kept, the newest last",
		Example: `  roguard list
  roguard list --since 7d --here
  roguard list --json | jq -r 'select(.verdict == "failed").id'`,
		Args: takes(0, 0),
		RunE: func(*cobra.Command, []string) error {
			listed, err := summariseAll(runstore.Filter{Since: since.Time, Here: here})
			switch {
			case err != nil:
				return err
			case asJSON:
				return console.WriteRunsJSON(os.Stdout, listed)
			case len(listed) == 0 && (here || !since.IsZero()):
				inform("there is no such run; `roguard list` shows all")
				return nil
			case len(listed) == 0:
				inform("there are no runs; start one with `roguard run`")
				return nil
			}
			return console.WriteRuns(os.Stdout, listed)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object for each run")
	cmd.Flags().Var(&since, "since", "only the runs from this time on, such as 22:00, or of the last 8h or 7d")
	cmd.Flags().BoolVar(&here, "here", false, "only the runs of the current folder, or of the nearest one above it")
	return cmd
}

func summariseAll(filter runstore.Filter) (listed []console.Run, err error) {
	progress := beginProgress("judging")
	defer progress.End()
	all, err := filter.Runs()
	for i, run := range all {
		progress.Set(i, len(all))
		listed = append(listed, console.Run{Run: run, Summary: summaryOf(run)})
	}
	return listed, err
}

// summaryOf judges a run only if it has no summary, or has changed since that was made.
func summaryOf(run *runstore.Run) runstore.Summary {
	if summary, isCurrent := run.Summary(); isCurrent {
		return summary
	}
	findings, err := evidence.Judge(run.Folder, evidence.Options{})
	if err != nil {
		return runstore.Summary{Verdict: string(crosscheck.Incomplete)}
	}
	run.Live = findings.Run.Live
	return keepSummary(findings, run.Stamp)
}

// keepSummary takes the stamp from before the run was judged.
func keepSummary(findings *crosscheck.Findings, stamp runstore.Stamp) runstore.Summary {
	summary := console.SummaryOf(findings)
	if !findings.Run.Live {
		_ = summary.Keep(findings.Run.Folder, stamp) // Without it, the run is judged each time.
	}
	return summary
}

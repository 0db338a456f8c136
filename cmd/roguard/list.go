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
				return console.WriteRunsJSON(os.Stdout, listed)
			case len(listed) == 0:
				inform("there are no runs; start one with `roguard run`")
				return nil
			}
			return console.WriteRuns(os.Stdout, listed)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object for each run")
	return cmd
}

// judgeAll trusts no stored verdict, since a run may have been altered since.
func judgeAll() (listed []console.Run, err error) {
	progress := beginProgress("judging")
	defer progress.End()
	all, err := runstore.All()
	for i, run := range all {
		progress.Set(i, len(all))
		verdict := crosscheck.Incomplete
		if findings, err := evidence.Judge(run.Folder, evidence.Options{}); err == nil {
			verdict = findings.Verdict
		}
		listed = append(listed, console.Run{Run: run, Verdict: verdict})
	}
	return listed, err
}

package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/roguard/roguard/internal/judge/evidence"
	"github.com/roguard/roguard/internal/judge/report"
	"github.com/roguard/roguard/internal/judge/suggest"
)

func suggestCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "suggest [RUN]",
		Short: "Print the smallest sensible roguard.toml that allows what a run tried",
		Long: `Print the smallest sensible roguard.toml that allows what a run tried.

It has the run's own rules, and what else its requests needed. What a deny rule or a protected name
refused is there only as a comment.`,
		Example: `  roguard run --observe -- make test
  roguard suggest > suggested.toml
  roguard run --policy suggested.toml -- make test`,
		Args: takes(0, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			folder, err := findRun(args)
			if err != nil {
				return err
			}
			findings, err := judge(folder, evidence.Options{})
			if err != nil {
				return err
			}
			progress := beginProgress("reading the log")
			text, run, err := suggest.ForRun(folder, report.Unlogged(findings)...)
			progress.End()
			switch {
			case err != nil:
				return err
			case run.Damage != nil:
				return &exitError{exitIncomplete,
					fmt.Errorf("no rules can be drawn from a damaged run: %s", run.Damage)}
			case run.Overflow != nil:
				say("warning: %s", report.Overflow(*run.Overflow))
			case run.Live:
				inform("note: the run is still going, so it may need more")
			}
			_, err = os.Stdout.WriteString(text)
			return err
		},
	}
}

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/enforce/control"
	"github.com/roguard/roguard/internal/judge/evidence"
	"github.com/roguard/roguard/internal/judge/report"
)

func gateCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "gate [RUN]",
		Short: "Say whether the work is done: the requirements pass, and nothing changed outside the rules",
		Long: `Say whether the work is done: the requirements pass, and nothing changed outside the rules.

While the run is going, roguard runs the requirements inside its guard. Afterwards it gives their last results.
The exit status is 0 if the work is done, 1 if it is not, and 3 if the log is damaged.`,
		Example: `  roguard gate
  roguard run --allow src --require 'make test' -- claude -p "/goal roguard gate exits 0"`,
		Args: takes(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			answer, err := gate(cmd.Context(), args)
			if err != nil {
				return err
			}
			_, err = os.Stdout.WriteString(answer.Note)
			return cmp.Or(err, exitWith(answer.Status))
		},
	}
}

func gate(ctx context.Context, args []string) (answer control.Answer, err error) {
	if len(args) == 0 {
		answer, err := control.AskInside(control.Question{Topic: control.Gate})
		switch dir := os.Getenv(control.DirVariable); {
		case !errors.Is(err, control.ErrNoRun):
			return answer, err
		case dir != "": // an older run's pass must not stand in for this one's
			return answer, fmt.Errorf("the run that guards %s cannot be reached from here; "+
				"call the gate where that folder is visible, or name the run", dir)
		}
	}
	folder, err := findRun(args)
	if err != nil {
		return answer, err
	}
	run, err := audit.Read(folder, nil)
	if err != nil {
		return answer, err
	}
	if run.Live && run.Damage == nil {
		if answer, err = control.AskOutside(ctx, folder); err == nil {
			return answer, nil
		}
		if len(run.Requirements) > 0 {
			return answer, fmt.Errorf("cannot have the run check its requirements: %w", err)
		}
	}
	findings, err := judge(folder, evidence.Options{})
	if err != nil {
		return answer, err
	}
	answer.Note, answer.Status = report.Gate(findings)
	return answer, nil
}

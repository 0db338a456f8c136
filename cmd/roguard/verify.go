package main

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/roguard/roguard/internal/judge/report"
	"github.com/roguard/roguard/internal/record/changes"
)

var sealForm = regexp.MustCompile(`^[0-9a-f]{64}$`)

func verifyCommand() *cobra.Command {
	var seal string
	cmd := &cobra.Command{
		Use:   "verify [RUN]",
		Short: "Check that a run's log and stored files are whole",
		Example: `  roguard verify
  roguard verify ./run --seal "$SEAL"`,
		Args: takes(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			seal = strings.ToLower(strings.TrimSpace(seal))
			if cmd.Flags().Changed("seal") && !sealForm.MatchString(seal) {
				return fmt.Errorf("--seal %q: give the 64 hex digits that follow `seal:` at the end of the run", seal)
			}
			return verify(args, seal)
		},
	}
	cmd.Flags().StringVar(&seal, "seal", "",
		"also require that the log ends in this `HASH`, which a rewritten one cannot")
	return cmd
}

func verify(args []string, seal string) error {
	folder, err := findRun(args)
	if err != nil {
		return err
	}
	progress := beginProgress("verifying")
	run, err := changes.Verify(folder)
	progress.End()
	if err != nil {
		return err
	}
	contents := report.Count(run.Lines, "line") + " and " + report.Count(len(run.Files), "stored file")
	var damage string
	switch {
	case run.Damage != nil:
		damage = run.Damage.String()
	case seal != "" && run.Live:
		damage = "the log has no seal, and is being held open"
	case seal != "" && run.Seal != seal:
		damage = "the log ends in the seal " + run.Seal + "; it was rewritten, or is another run's"
	case run.Live:
		return printLines("ok so far: " + contents + "; the run is still going")
	default:
		return printLines("ok: " + contents + ", sealed with " + run.Seal)
	}
	return cmp.Or(printLines("DAMAGED: "+damage), exitWith(exitIncomplete))
}

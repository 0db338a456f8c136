package main

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/enforce/mountpoint"
	"github.com/roguard/roguard/internal/judge/crosscheck"
	"github.com/roguard/roguard/internal/judge/evidence"
)

// The server scans the tree before it seals.
const sealTimeout = 30 * time.Second

func unmountCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "unmount DIR",
		Short:   "Detach a guard, even a busy or dead one, and print its summary and seal",
		Example: "  roguard unmount ./work",
		Args:    takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			folder, err := mountpoint.Remove(args[0])
			if err != nil {
				return err
			}
			ctx, cancel := context.WithTimeout(cmd.Context(), sealTimeout)
			defer cancel()
			progress := beginProgress("waiting for the seal")
			run, err := audit.Follow(ctx, folder, nil)
			progress.End()
			if err == nil && run.Live {
				say("detached, but the server has not sealed %s; it is stopped, or still scanning a large folder",
					folder)
				return exitWith(exitIncomplete)
			}
			judge := func() (*crosscheck.Findings, error) { return evidence.Judge(folder, evidence.Options{}) }
			if summarise(folder, "", judge) == crosscheck.Incomplete {
				return exitWith(exitIncomplete)
			}
			return nil
		},
	}
}

package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/console"
	"github.com/roguard/roguard/internal/doctor"
)

func doctorCommand() *cobra.Command {
	var profile bool
	timeout := duration(30 * time.Second)
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Try each tier on a temporary folder, and say how to fix what does not work",
		Example: `  roguard doctor
  roguard doctor --apparmor-profile | sudo tee /etc/apparmor.d/roguard`,
		Args: takes(0, 0),
		RunE: func(*cobra.Command, []string) error {
			if profile {
				_, err := fmt.Print(doctor.AppArmorProfile)
				return err
			}
			return examine(time.Duration(timeout))
		},
	}
	cmd.Flags().Var(&timeout, "timeout", "give up on a tier after this long")
	cmd.Flags().BoolVar(&profile, "apparmor-profile", false,
		"only print the AppArmor profile for Ubuntu 24.04 and later")
	return cmd
}

func examine(timeout time.Duration) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	findings, err := doctor.Examine(ctx, timeout)
	if err != nil {
		return err
	}
	lines := []string{versionLine(), ""}
	for _, finding := range findings {
		lines = append(lines, console.Finding(finding)...)
	}
	lines = append(lines, "")
	best := slices.IndexFunc(findings, func(f doctor.Finding) bool { return f.Problem == "" })
	switch {
	case best < 0:
		return cmp.Or(printLines(append(lines, "Nothing can be guarded here.")...), exitWith(exitFailed))
	case findings[best].Tier == audit.TierMount:
		lines = append(lines, "Only `roguard mount` works here; `roguard run` does not.")
	default:
		lines = append(lines, fmt.Sprintf("`roguard run` works here, in the %s tier.", findings[best].Tier))
	}
	return printLines(lines...)
}

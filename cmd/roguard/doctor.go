package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/doctor"
	"github.com/roguard/roguard/internal/lib/escape"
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
	cmd.Flags().BoolVar(&profile, "apparmor-profile", false, "only print the AppArmor profile for Ubuntu 24.04 and later")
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
		lines = append(lines, describeFinding(finding)...)
	}
	conclusion, status := conclude(findings)
	for _, line := range append(lines, "", conclusion) {
		if _, err := fmt.Println(escape.Inert(line)); err != nil {
			return err
		}
	}
	return exitWith(status)
}

func describeFinding(f doctor.Finding) (lines []string) {
	add := func(tier audit.Tier, label, text string) {
		for line := range strings.Lines(text) {
			lines = append(lines, fmt.Sprintf("%-10s %-6s %s", tier, label, strings.TrimSuffix(line, "\n")))
			tier, label = "", ""
		}
	}
	if f.Problem == "" {
		add(f.Tier, "works", "one write was refused, one went through, and the log of both verifies")
	}
	add(f.Tier, "FAILS", f.Problem)
	add("", "fix", f.Fix)
	for _, note := range f.Notes {
		add("", "note", note)
	}
	return lines
}

func conclude(findings []doctor.Finding) (conclusion string, status int) {
	best := slices.IndexFunc(findings, func(f doctor.Finding) bool { return f.Problem == "" })
	switch {
	case best < 0:
		return "Nothing can be guarded here.", exitFailed
	case findings[best].Tier == audit.TierMount:
		return "Only `roguard mount` works here; `roguard run` does not.", 0
	}
	return fmt.Sprintf("`roguard run` works here, in the %s tier.", findings[best].Tier), 0
}

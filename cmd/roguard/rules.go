package main

import (
	"fmt"
	"os"
	"os/signal"
	"path"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/enforce/mountpoint"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/toolchain"
	"github.com/roguard/roguard/policy"
)

// ruleFlags are the RULES that run, mount and explain share.
type ruleFlags struct{ options policy.Options }

func (r *ruleFlags) addTo(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.SortFlags = false
	// Not StringSlice, which would split {a,b} at the comma.
	flags.StringArrayVar(&r.options.Allow, "allow", nil, "let `PATTERN` be written (repeatable)")
	flags.StringArrayVar(&r.options.Deny, "deny", nil, "refuse writes to `PATTERN`, even if allowed (repeatable)")
	flags.StringArrayVar(&r.options.DenyRead, "deny-read", nil, "refuse reads and writes of `PATTERN` (repeatable)")
	flags.StringArrayVar(&r.options.Presets, "preset", nil, "allow what the tools of `NAME` write: "+
		strings.Join(toolchain.PresetNames(), ", ")+" or auto (repeatable)")
	flags.StringVar(&r.options.File, "policy", "", "read `FILE` instead of the folder's roguard.toml")
	flags.BoolVar(&r.options.Observe, "observe", false, "refuse nothing, and record what would have been refused")
	flags.BoolVar(&r.options.NoProtect, "no-protect", false, "let allow rules cover git hooks, agent settings and the like")
}

// clearDead removes what a killed roguard left on dir, and steps off it.
func clearDead(dir string) error {
	here, _ := syscall.Getwd()
	folder, err := mountpoint.RemoveDead(dir)
	if folder == "" || err != nil {
		return err
	}
	inform("removed the dead mount of an earlier run, whose log is in %s", folder)
	_ = os.Chdir(here) // it matters only for relative paths, which then say what is wrong
	return nil
}

func addRunDirFlag(cmd *cobra.Command, runDir *string) {
	cmd.Flags().StringVar(runDir, "run-dir", "", "keep the run's log in `FOLDER`, new or empty (default: under $XDG_STATE_HOME/roguard)")
}

// announce prints the rules that are now in force.
func announce(header audit.Header) {
	// A closed standard error must not kill the server.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	verb, place := "guarding", header.Dir
	if header.Observe {
		verb = "observing, and refusing nothing in,"
	}
	if header.Mountpoint != header.Dir {
		place += " at " + header.Mountpoint
	}
	tier := string(header.Tier) + " tier"
	if header.Tier == audit.TierShared && header.Landlock > 0 {
		tier += fmt.Sprintf(", Landlock ABI %d", header.Landlock)
	}
	inform("%s %s (%s)", verb, place, tier)
	for _, line := range describeRules(header) {
		inform("  %s", line)
	}
	warn(header.Warnings)
}

func describeRules(header audit.Header) (lines []string) {
	list := func(kinds ...policy.Kind) {
		for _, kind := range kinds {
			if patterns := patternsOf(header, kind); patterns != "" {
				lines = append(lines, fmt.Sprintf("%-10s %s", kind, patterns))
			}
		}
	}
	switch list(policy.Allow, policy.Preset); {
	case lines == nil:
		lines = []string{"all of it is read-only"}
	case header.NoProtect:
		lines[len(lines)-1] += "; no names are protected"
	default:
		lines[len(lines)-1] += "; the rest, and protected names, are read-only"
	}
	list(policy.Deny, policy.DenyRead)
	if len(header.Outside) > 0 {
		lines = append(lines, "outside    "+describeOutside(header))
	}
	return lines
}

func patternsOf(header audit.Header, kind policy.Kind) string {
	var patterns []string
	for _, rule := range header.Rules {
		text := rule.Pattern
		if kind == policy.Preset && strings.HasPrefix(rule.Origin, "auto: ") {
			text += " (" + rule.Origin + ")"
		}
		if rule.Kind == kind && !slices.Contains(patterns, text) {
			patterns = append(patterns, text)
		}
	}
	return strings.Join(patterns, ", ")
}

// fromHome lists folders, with ~ for the home folder.
func fromHome(folders []string) string {
	home, _ := os.UserHomeDir()
	shown := slices.Clone(folders)
	for i, folder := range folders {
		if rel, inside := paths.Relative(folder, home); inside && home != "" {
			shown[i] = path.Join("~", rel)
		}
	}
	return strings.Join(shown, ", ")
}

package main

import (
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/evidence"
	"github.com/roguard/roguard/internal/paths"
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
	flags.StringArrayVar(&r.options.Presets, "preset", nil, "accept a preset's `NAME`; presets add no rules in this version")
	flags.StringVar(&r.options.File, "policy", "", "read `FILE` instead of the folder's roguard.toml")
	flags.BoolVar(&r.options.Observe, "observe", false, "refuse nothing, and record what would have been refused")
	flags.BoolVar(&r.options.NoProtect, "no-protect", false, "let allow rules cover git hooks, agent settings and the like")
}

// load returns the policy for dir, and the harnesses' settings, whose hook scripts it protects.
func (r *ruleFlags) load(dir string, argv []string) (*policy.Policy, *evidence.Start, error) {
	resolved, _ := paths.Resolve(dir) // if this fails, Load says why
	start := evidence.Snapshot(resolved, argv)
	r.options.Protect = start.HookScripts
	p, err := policy.Load(dir, r.options)
	return p, start, err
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
	say("%s %s (%s tier)", verb, place, header.Tier)
	switch allowed := patternsOf(header, policy.Allow); {
	case allowed == "":
		say("  all of it is read-only")
	case header.NoProtect:
		say("  allow      %s; no names are protected", allowed)
	default:
		say("  allow      %s; the rest, and protected names, are read-only", allowed)
	}
	for _, kind := range []policy.Kind{policy.Deny, policy.DenyRead} {
		if patterns := patternsOf(header, kind); patterns != "" {
			say("  %-10s %s", kind, patterns)
		}
	}
	warn(header.Warnings)
}

func patternsOf(header audit.Header, kind policy.Kind) string {
	var patterns []string
	for _, rule := range header.Rules {
		if rule.Kind == string(kind) && !slices.Contains(patterns, rule.Pattern) {
			patterns = append(patterns, rule.Pattern)
		}
	}
	return strings.Join(patterns, ", ")
}

func warn(warnings []string) {
	for _, warning := range warnings {
		say("warning: %s", warning)
	}
}

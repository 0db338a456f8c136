package main

import (
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/console"
	"github.com/roguard/roguard/internal/enforce/mountpoint"
	"github.com/roguard/roguard/internal/run"
	"github.com/roguard/roguard/internal/toolchain"
	"github.com/roguard/roguard/policy"
)

// addRuleFlags adds the RULES that run, mount and explain share.
func addRuleFlags(cmd *cobra.Command, options *policy.Options) {
	options.Defaults = true
	flags := cmd.Flags()
	flags.SortFlags = false
	// Not StringSlice, which would split {a,b} at the comma.
	flags.StringArrayVar(&options.Allow, "allow", nil,
		"let `PATTERN` be written: src, or outside the folder ../lib or ~/notes (repeatable)")
	flags.StringArrayVar(&options.Deny, "deny", nil, "refuse writes to `PATTERN`, even if allowed (repeatable)")
	flags.StringArrayVar(&options.DenyRead, "deny-read", nil,
		"refuse reads and writes of `PATTERN`, such as .env or ~/Documents (repeatable)")
	flags.StringArrayVar(&options.AllowRead, "allow-read", nil,
		"let the credentials at `PATH` be read, such as ~/.kube (repeatable)")
	flags.StringArrayVar(&options.Presets, "preset", nil, "allow what the tools of `NAME` write: "+
		strings.Join(toolchain.PresetNames(), ", ")+" or auto (repeatable)")
	flags.StringVar(&options.File, "policy", "", "read `FILE` instead of the folder's roguard.toml")
	flags.BoolVar(&options.Observe, "observe", false, "refuse nothing, and record what would have been refused")
	flags.BoolVar(&options.NoProtect, "no-protect", false,
		"let allow rules cover git hooks, agent settings and the like")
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

func addRunDirFlag(cmd *cobra.Command, config *run.Config) {
	cmd.Flags().StringVar(&config.RunDir, "run-dir", "",
		"keep the run's log in `FOLDER`, new or empty (default: under $XDG_STATE_HOME/roguard)")
}

func addMaxLogFlag(cmd *cobra.Command, config *run.Config) {
	config.MaxLog = run.DefaultMaxLog
	cmd.Flags().Var((*byteCount)(&config.MaxLog), "max-log",
		"only count reads once the log is this large, and refuse changes at twice that")
}

// announce prints the rules that are now in force.
func announce(header audit.Header) {
	// A closed standard error must not kill the server.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	for _, line := range console.Banner(header) {
		inform("%s", line)
	}
	warn(header.Warnings)
}

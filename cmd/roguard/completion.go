package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/console"
	"github.com/roguard/roguard/internal/judge/report"
	"github.com/roguard/roguard/internal/lib/escape"
	"github.com/roguard/roguard/internal/toolchain"
)

// addCompletions tells the shell what each command's arguments and flags may be.
func addCompletions(root *cobra.Command) {
	words := map[string][]string{
		"preset":  append([]string{toolchain.AutoPreset}, toolchain.PresetNames()...),
		"fail-on": {string(failNever), string(failOnFailed), string(failOnReview), string(failOnBlocked)},
		"format":  report.Formats(), "hooks": clientNames(hasHooks), "import": clientNames(hasControls),
	}
	for _, cmd := range root.Commands() {
		switch {
		case strings.Contains(cmd.Use, "[RUN]"):
			cmd.ValidArgsFunction = completeRun
		case strings.Contains(cmd.Use, "DIR"):
			cmd.ValidArgsFunction = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
		case strings.Contains(cmd.Use, "CLIENT"):
			cmd.ValidArgsFunction = oneOf(clientNames(hasHooks))
		case cmd.Use == cmd.Name():
			cmd.ValidArgsFunction = cobra.NoFileCompletions
		}
		// Each fails only for a command that lacks the flag.
		for name, choices := range words {
			_ = cmd.RegisterFlagCompletionFunc(name, oneOf(choices))
		}
		for _, name := range []string{"tier", "outside"} {
			if flag := cmd.Flags().Lookup(name); flag != nil {
				_ = cmd.RegisterFlagCompletionFunc(name, oneOf(flag.Value.(*choice).words))
			}
		}
		for _, name := range []string{"directory", "run-dir", "at"} {
			_ = cmd.MarkFlagDirname(name)
		}
	}
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		switch cmd.Name() {
		case "help":
			cmd.Example = "  roguard help run"
		case "completion":
			cmd.Example = "  source <(roguard completion bash)"
			for _, shell := range cmd.Commands() {
				shell.Example = "  roguard completion " + shell.Name()
			}
		}
	}
}

func oneOf(words []string) cobra.CompletionFunc {
	return cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)
}

// completeRun leaves it to the shell to offer files, where no id fits.
func completeRun(_ *cobra.Command, args []string, typed string) (ids []cobra.Completion, _ cobra.ShellCompDirective) {
	folders, _ := audit.Runs() // then there are none to offer
	for _, folder := range folders {
		if run, err := audit.Peek(folder); err == nil && len(args) == 0 && strings.HasPrefix(run.ID, typed) {
			about := run.Started.Local().Format("Jan 2 15:04 ") + console.FromHome(run.Dir)
			ids = append(ids, cobra.CompletionWithDesc(escape.Inert(run.ID), escape.Inert(about)))
		}
	}
	return ids, cobra.ShellCompDirectiveDefault
}

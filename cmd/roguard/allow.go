package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/console"
	"github.com/roguard/roguard/internal/enforce/control"
	"github.com/roguard/roguard/internal/judge/report/live"
	"github.com/roguard/roguard/internal/lib/escape"
	"github.com/roguard/roguard/internal/lib/shell"
	"github.com/roguard/roguard/internal/lib/term"
	"github.com/roguard/roguard/policy"
)

func allowCommand() *cobra.Command {
	var run string
	cmd := &cobra.Command{
		Use:   "allow [--run RUN] PATTERN...",
		Short: "Let a run that is going write more",
		Long: `Let a run that is going write more.

A pattern means what it means to --allow, so a relative one starts from the guarded folder. The rules are logged and
the agent is told. They lift no deny rule, protected name or credential. If one pattern is wrong, none is added.

Only the user who started the run can do this, and only from outside any run.`,
		Example: `  roguard allow config/prod.yaml
  roguard allow docs '*.md' '~/notes'
  roguard allow --run 0198c5a2 tests`,
		Args:                  takes(1, math.MaxInt),
		DisableFlagsInUseLine: true,
		RunE:                  func(cmd *cobra.Command, args []string) error { return allow(cmd.Context(), run, args) },
	}
	cmd.Flags().StringVar(&run, "run", "", "widen `RUN` instead of the one that guards the current folder")
	_ = cmd.RegisterFlagCompletionFunc("run", completeLiveRun) // The flag exists.
	return cmd
}

func allow(ctx context.Context, name string, patterns []string) error {
	// This only makes for a clear answer and a full record. The run decides by what the caller can prove.
	if answer, _ := control.AskInside(control.Question{Topic: control.Allow}); answer.Objection != "" {
		return &exitError{exitFailed, fmt.Errorf("%s; if the task needs more, say so", answer.Objection)}
	}
	run, err := findRunToWiden(name)
	if err != nil {
		return err
	}
	if !run.Live {
		return &exitError{exitFailed, errEnded(run)}
	}
	outcomes, err := control.Widen(ctx, run, patterns)
	if _, isPattern := errors.AsType[control.PatternError](err); isPattern && len(patterns) > 1 {
		return fmt.Errorf("nothing was added: %w", err)
	} else if isPattern {
		return err
	} else if err != nil {
		return &exitError{exitFailed, err}
	}
	for _, outcome := range outcomes {
		if outcome.Already != (policy.Rule{}) {
			inform("%s adds nothing to %s (%s)", outcome.Rule, outcome.Already, outcome.Already.Origin)
		} else {
			inform("added %s, for %s", outcome.Rule, console.FromHome(outcome.Path))
		}
		warn(outcome.Warnings)
	}
	return nil
}

// findRunToWiden returns one that has ended only if no other is meant.
func findRunToWiden(name string) (audit.Run, error) {
	if name == "" {
		switch runs, err := audit.LiveHere(); {
		case err != nil:
			return audit.Run{}, err
		case len(runs) == 1:
			return runs[0], nil
		case len(runs) > 1:
			return audit.Run{}, errSeveral(runs)
		}
	}
	folder, err := audit.Find(name)
	if err != nil {
		return audit.Run{}, err
	}
	return audit.Peek(folder)
}

func errSeveral(runs []audit.Run) error {
	var choices []string
	for _, run := range runs {
		choices = append(choices, fmt.Sprintf("--run %s (%s)", shell.Quote(nameOf(run)), aboutLive(run)))
	}
	return fmt.Errorf("%d runs guard %s; choose %s", len(runs), runs[0].Dir, strings.Join(choices, " or "))
}

func aboutLive(run audit.Run) string {
	command := "roguard mount"
	if len(run.Command) > 0 {
		command = escape.Clip(escape.Command(run.Command), 48)
	}
	return command + ", since " + run.Started.Local().Format(time.TimeOnly)
}

func errEnded(run audit.Run) error {
	how := "has ended"
	if read, err := audit.Read(run.Folder, nil); err == nil && read.Ended.IsZero() {
		how = "was killed"
	}
	return fmt.Errorf("the run %s %s, and only one that is going can be widened; give the next one --allow",
		nameOf(run), how)
}

// describerOf is for lines about the run in folder that go to out.
func describerOf(folder string, out *os.File) *live.Describer {
	return live.NewDescriber(folder, allowCommandFor(folder), term.For(out))
}

// allowCommandFor returns how to start `roguard allow` for the run in folder, or "" if that has ended.
func allowCommandFor(folder string) string {
	run, err := audit.Peek(folder)
	if err != nil || !run.Live {
		return ""
	}
	if here, _ := audit.LiveHere(); len(here) == 1 && here[0].ID == run.ID {
		return "roguard allow"
	}
	return "roguard allow --run " + shell.Quote(nameOf(run))
}

func completeLiveRun(_ *cobra.Command, _ []string, typed string) (ids []cobra.Completion, _ cobra.ShellCompDirective) {
	folders, _ := audit.Runs() // Then there are none to offer.
	for _, folder := range folders {
		if run, err := audit.Peek(folder); err == nil && run.Live && strings.HasPrefix(run.ID, typed) {
			about := console.FromHome(run.Dir) + ": " + aboutLive(run)
			ids = append(ids, cobra.CompletionWithDesc(escape.Inert(run.ID), escape.Inert(about)))
		}
	}
	return ids, cobra.ShellCompDirectiveDefault
}

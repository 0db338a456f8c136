package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/console"
	"github.com/roguard/roguard/internal/judge/report"
	"github.com/roguard/roguard/internal/lib/escape"
	"github.com/roguard/roguard/internal/lib/term"
	"github.com/roguard/roguard/internal/record/undo"
)

type undoFlags struct{ yes, dryRun, force bool }

func undoCommand() *cobra.Command {
	var flags undoFlags
	cmd := &cobra.Command{
		Use:   "undo [RUN] [PATH...]",
		Short: "Take back what a run changed, and keep what that overwrites",
		Example: `  roguard undo --dry-run
  roguard undo config/prod.yaml
  roguard undo ./run --yes`,
		RunE: func(cmd *cobra.Command, args []string) error {
			_ = clearDead(".") // it would hide the newest run; a live one matters only if it is the run's
			chosen, err := selectionOf(cmd, args)
			if err != nil {
				return err
			}
			return flags.undo(chosen)
		},
	}
	cmd.Flags().BoolVarP(&flags.yes, "yes", "y", false, "do not ask")
	cmd.Flags().BoolVar(&flags.dryRun, "dry-run", false, "only show the plan")
	cmd.Flags().BoolVar(&flags.force, "force", false, "also undo paths that have changed since the run")
	return cmd
}

func (f *undoFlags) undo(chosen selection) error {
	if err := requireIdle(chosen.folder); err != nil {
		return err
	}
	progress := beginProgress("planning")
	defer progress.End()
	run, entries, err := chosen.load()
	if err != nil {
		return err
	}
	defer run.Close()
	plan, err := undo.New(run, entries, f.force)
	if err != nil {
		return err
	}
	defer plan.Close()
	progress.End()

	acts := countOf(plan, (*undo.Step).Acts)
	refused := countOf(plan, func(s *undo.Step) bool { return s.Action == undo.Refuse })
	if err := console.WritePlan(os.Stdout, plan); err != nil {
		return err
	}
	chosen.noteUncovered(run)
	if run.Unfinished && acts > 0 {
		say("warning: the run did not end cleanly, so undo cannot tell its changes from later ones to the same " +
			"paths, or in folders that it made")
	}
	switch {
	case acts == 0:
		// What was killed may have left something to clear away.
		if !f.dryRun && (plan.Resumes || run.Unfinished) {
			err = apply(plan)
		}
		if refused == 0 {
			inform("nothing to undo in %s", run.Dir)
		}
	case f.dryRun:
		inform("this would undo %s in %s; nothing was changed", report.Count(acts, "path"), run.Dir)
	default:
		err = f.confirmAndApply(plan, report.Count(acts, "path"), run.Dir)
	}
	if err != nil || refused == 0 {
		return err
	}
	advice := "the plan says why"
	if slices.ContainsFunc(plan.Steps, func(s *undo.Step) bool { return s.Forcible }) {
		advice += ", and --force overrides later changes and keeps them"
	}
	return &exitError{exitFailed, fmt.Errorf("refused %s: %s", report.Count(refused, "path"), advice)}
}

// requireIdle also clears the mount that a killed run has left.
func requireIdle(folder string) error {
	run, err := audit.Read(folder, nil)
	switch {
	case err != nil:
		return err
	case run.Live:
		return errors.New("the run is still going; let it end, or end it with `roguard unmount`, and then undo it")
	case run.Dir == "":
		return nil // it is damaged, which loading it says
	}
	return clearDead(run.Dir)
}

func countOf(plan *undo.Plan, counts func(*undo.Step) bool) (n int) {
	for _, s := range plan.Steps {
		if counts(s) {
			n++
		}
	}
	return n
}

func confirm(question string) error {
	fmt.Fprintf(os.Stderr, "roguard: %s [y/N] ", escape.Inert(question))
	answer, err := bufio.NewReader(os.Stdin).ReadString('\n')
	if !term.IsTerminal(os.Stdin) || err != nil {
		fmt.Fprintln(os.Stderr)
	}
	answer = strings.ToLower(strings.TrimSpace(answer))
	switch {
	case answer == "y" || answer == "yes":
		return nil
	case answer == "" && err != nil:
		return errors.New("no answer came, so nothing was changed; give --yes to go ahead without one")
	}
	return &exitError{exitFailed, errors.New("nothing was changed")}
}

func (f *undoFlags) confirmAndApply(plan *undo.Plan, paths, dir string) error {
	if !f.yes {
		if err := confirm(fmt.Sprintf("undo %s in %s?", paths, dir)); err != nil {
			return err
		}
	}
	if err := apply(plan); err != nil {
		return err
	}
	inform("undid %s", paths)
	return nil
}

func apply(plan *undo.Plan) error {
	progress := beginProgress("undoing")
	outcome, err := plan.Apply(progress.Set)
	progress.End()
	for _, failure := range outcome.Failures {
		say("%s: %v", failure.Path, failure.Err)
	}
	if outcome.Kept != "" {
		say("what was overwritten or removed is kept in %s", outcome.Kept)
	}
	if err != nil || len(outcome.Failures) == 0 {
		return err
	}
	failed := report.Count(len(outcome.Failures), "path")
	return &exitError{exitFailed, fmt.Errorf("could not finish %s; fix the cause, and run undo again", failed)}
}

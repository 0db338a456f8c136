package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/console"
	"github.com/roguard/roguard/internal/judge/report"
	"github.com/roguard/roguard/internal/lib/escape"
	"github.com/roguard/roguard/internal/lib/term"
	"github.com/roguard/roguard/internal/record/changes"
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
	roots, parts, err := chosen.load()
	if err != nil {
		return err
	}
	defer roots.Close()
	first := roots[0]
	if parts == nil {
		parts = []part{{Run: first}} // What was killed may have left something to clear away.
	}
	var plans []*undo.Plan
	for _, p := range parts {
		plan, err := undo.New(p.Run, p.ToUndo(p.entries), f.force)
		if err != nil && len(parts) > 1 {
			err = fmt.Errorf("%w. To undo the rest, name it as PATH", err)
		}
		if err != nil {
			return err
		}
		defer plan.Close()
		plans = append(plans, plan)
	}
	progress.End()

	acts := countOf(plans, (*undo.Step).Acts)
	refused := countOf(plans, func(s *undo.Step) bool { return s.Action == undo.Refuse })
	if err := console.WritePlans(os.Stdout, plans); err != nil {
		return err
	}
	chosen.noteUncovered(roots)
	if first.Unfinished && acts > 0 {
		say("warning: the run did not end cleanly, so undo cannot tell its changes from later ones to the same " +
			"paths, or in folders that it made")
	}
	switch {
	case acts == 0:
		if !f.dryRun {
			err = applyAll(plans)
		}
		if refused == 0 {
			inform("nothing to undo in %s", first.Dir)
		}
	case f.dryRun:
		inform("this would undo %s in %s; nothing was changed", report.Count(acts, "path"), placesOf(plans))
	default:
		err = f.confirmAndApply(plans, report.Count(acts, "path"))
	}
	if err != nil || refused == 0 {
		return err
	}
	advice := "the plan says why"
	if countOf(plans, func(s *undo.Step) bool { return s.Forcible }) > 0 {
		advice += ", and --force overrides later changes and keeps them"
	}
	return &exitError{exitFailed, fmt.Errorf("refused %s: %s", report.Count(refused, "path"), advice)}
}

func hasActs(plan *undo.Plan) bool { return slices.ContainsFunc(plan.Steps, (*undo.Step).Acts) }

// placesOf lists the roots that the plans would change.
func placesOf(plans []*undo.Plan) string {
	var places []string
	for _, plan := range plans {
		switch run := plan.Run(); {
		case !hasActs(plan):
		case run.IsFirst():
			places = append(places, run.Dir)
		default:
			places = append(places, run.Shown("."))
		}
	}
	return strings.Join(places, " and ")
}

// requireIdle also clears the mount that a killed run has left.
func requireIdle(folder string) error {
	run, err := audit.Read(folder, nil)
	switch {
	case err != nil:
		return err
	case run.Live:
		return errors.New("the run is still going; let it end, or end it with `roguard unmount`, and then undo it")
	}
	// A damaged run has no roots, and loading it says so. No mount on home outlasts its run.
	for _, root := range run.Roots {
		if root.Path == run.Home && !root.Scanned {
			continue
		}
		if err := clearDead(root.Path); err != nil {
			return err
		}
	}
	return nil
}

func countOf(plans []*undo.Plan, counts func(*undo.Step) bool) (n int) {
	for _, plan := range plans {
		for _, s := range plan.Steps {
			if counts(s) {
				n++
			}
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

func (f *undoFlags) confirmAndApply(plans []*undo.Plan, paths string) error {
	if !f.yes {
		if err := confirm(fmt.Sprintf("undo %s in %s?", paths, placesOf(plans))); err != nil {
			return err
		}
	}
	if err := applyAll(plans); err != nil {
		return err
	}
	inform("undid %s", paths)
	return nil
}

// applyAll lets no root that fails stop the others, as no step does. only is the error of a lone plan.
func applyAll(plans []*undo.Plan) (only error) {
	var failed int
	var kept string
	for _, plan := range plans {
		// What was killed may have left something to clear away.
		if !hasActs(plan) && !plan.Resumes && !plan.Run().Unfinished {
			continue
		}
		outcome, err := apply(plan)
		failed += len(outcome.Failures)
		if kept != "" && outcome.Kept != "" {
			outcome.Kept = filepath.Join(plan.Run().Folder, changes.UndoneFolder)
		}
		kept = cmp.Or(outcome.Kept, kept)
		if len(plans) == 1 {
			only = err
		} else if err != nil {
			say("in %s: %v", plan.Run().Dir, err)
			failed += max(1, countOf([]*undo.Plan{plan}, (*undo.Step).Acts)-len(outcome.Failures))
		}
	}
	if kept != "" {
		say("what was overwritten or removed is kept in %s", kept)
	}
	if only != nil || failed == 0 {
		return only
	}
	paths := report.Count(failed, "path")
	return &exitError{exitFailed, fmt.Errorf("could not finish %s; fix the cause, and run undo again", paths)}
}

func apply(plan *undo.Plan) (undo.Outcome, error) {
	progress := beginProgress("undoing")
	outcome, err := plan.Apply(progress.Set)
	progress.End()
	for _, failure := range outcome.Failures {
		say("%s: %v", plan.Run().Shown(failure.Path), failure.Err)
	}
	return outcome, err
}

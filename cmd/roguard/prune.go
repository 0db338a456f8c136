package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/console"
	"github.com/roguard/roguard/internal/enforce/sandbox"
	"github.com/roguard/roguard/internal/judge/report"
	"github.com/roguard/roguard/internal/lib/escape"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/lib/term"
	"github.com/roguard/roguard/internal/record/runstore"
)

const defaultAge = duration(30 * 24 * time.Hour)

type pruneFlags struct {
	olderThan duration
	maxSize   byteCount
	dryRun    bool
	yes       bool
}

func pruneCommand() *cobra.Command {
	var flags pruneFlags
	cmd := &cobra.Command{
		Use:   "prune",
		Short: "Delete old runs, with the originals that they saved",
		Long: `Delete old runs, with the originals that they saved. They can then no longer be reported or undone.
It first names the files of which they hold the only copy, and on a terminal then asks.
It also deletes the cache layers of each project that is gone or has no run left.

With no limit given, it is --older-than 30d. A live run is never deleted, nor one in a folder that --run-dir named.`,
		Example: `  roguard prune --dry-run
  roguard prune --older-than 7d --max-size 2GiB`,
		Args: takes(0, 0),
		RunE: func(*cobra.Command, []string) error { return flags.prune() },
	}
	cmd.Flags().Var(&flags.olderThan, "older-than", "delete the runs that ended longer ago than this")
	cmd.Flags().Var(&flags.maxSize, "max-size", "delete the oldest runs until all together are no larger than this")
	cmd.Flags().BoolVar(&flags.dryRun, "dry-run", false, "only show which")
	cmd.Flags().BoolVarP(&flags.yes, "yes", "y", false, "do not ask before deleting the only copy of a file")
	return cmd
}

func (f *pruneFlags) prune() error {
	limits := runstore.Limits{Bytes: int64(f.maxSize)}
	if f.olderThan > 0 || f.maxSize == 0 {
		limits.Since = time.Now().Add(-time.Duration(cmp.Or(f.olderThan, defaultAge)))
	}
	progress := beginProgress("measuring")
	all, err := runstore.All()
	progress.End()
	if err != nil {
		return err
	}
	beyond := limits.Beyond(all)
	if tellOnlyCopies(beyond) && !f.yes && !f.dryRun && term.IsTerminal(os.Stdin) {
		if err := confirm("delete " + report.Count(len(beyond), "run") + " all the same?"); err != nil {
			return err
		}
	}
	var pruned, failed int
	var freed int64
	for _, run := range beyond {
		if err := f.remove(run); err != nil {
			say("cannot delete %s: %v", run.ID, err)
			failed++
			continue
		}
		pruned++
		freed += run.Bytes
		written := run.Written.Format("2006-01-02 15:04")
		fmt.Println(escape.Inert(run.ID + "  " + written + "  " + console.FromHome(run.Dir)))
	}
	verb := "deleted"
	if f.dryRun {
		verb = "this would delete"
	}
	inform("%s %d of %s, %s", verb, pruned, report.Count(len(all), "run"), humanize.Bytes(uint64(freed)))
	sets, bytes, err := f.pruneLayers(all, beyond)
	if sets > 0 {
		inform("%s %s of cache layers, %s", verb, report.Count(sets, "set"), humanize.Bytes(uint64(bytes)))
	}
	if err != nil {
		say("cannot delete all the cache layers that are of no more use: %v", err)
		failed++
	}
	if failed > 0 {
		return exitWith(exitFailed)
	}
	return nil
}

// pruneLayers keeps those of each project that is still there, and has a run left.
func (f *pruneFlags) pruneLayers(all, pruned []*runstore.Run) (sets int, bytes int64, err error) {
	defer beginProgress("pruning the cache layers").End()
	left := map[string]int{}
	for _, run := range all {
		left[run.Dir]++
	}
	for _, run := range pruned {
		left[run.Dir]--
	}
	var keep []string
	for dir, runs := range left {
		if _, err := os.Stat(dir); runs > 0 && !errors.Is(err, os.ErrNotExist) {
			keep = append(keep, dir)
		}
	}
	return sandbox.PruneLayers(keep, f.dryRun)
}

// tellOnlyCopies reports whether deleting the runs may lose anything.
func tellOnlyCopies(doomed []*runstore.Run) (mayLose bool) {
	for _, run := range doomed {
		progress := beginProgress("comparing")
		names, err := run.OnlyCopies()
		progress.End()
		switch {
		case err != nil:
			say("%s may hold the only copy of a file: %v", run.ID, err)
		case len(names) > 0:
			for i, name := range names {
				names[i] = paths.Tilde(name, run.Home)
			}
			say("%s holds the only copy of %s, from %s: %s", run.ID, report.Count(len(names), "file"),
				console.FromHome(run.Dir), someOf(names))
		default:
			continue
		}
		mayLose = true
	}
	return mayLose
}

func (f *pruneFlags) remove(run *runstore.Run) error {
	if f.dryRun {
		return nil
	}
	defer beginProgress("deleting").End()
	return audit.Remove(run.Folder)
}

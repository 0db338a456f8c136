package main

import (
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/roguard/roguard/internal/console"
	"github.com/roguard/roguard/internal/judge/evidence"
	"github.com/roguard/roguard/internal/judge/report"
	"github.com/roguard/roguard/internal/record/changes"
	"github.com/roguard/roguard/internal/record/patch"
)

// maxDiffFile bounds the memory that comparing one file takes.
const maxDiffFile = 64 << 20

func diffCommand() *cobra.Command {
	var stat bool
	cmd := &cobra.Command{
		Use:   "diff [RUN] [PATH...]",
		Short: "Print what a run changed, as a patch, with the calls that did it",
		Example: `  roguard diff --stat
  roguard diff src/auth
  roguard diff ./run > run.patch && git apply run.patch`,
		RunE: func(cmd *cobra.Command, args []string) error {
			chosen, err := selectionOf(cmd, args)
			if err != nil {
				return err
			}
			return diff(chosen, stat)
		},
	}
	cmd.Flags().BoolVar(&stat, "stat", false, "print one line for each path instead")
	return cmd
}

func diff(chosen selection, stat bool) error {
	progress := beginProgress("comparing")
	defer progress.End()
	run, entries, err := chosen.load()
	if err != nil {
		return err
	}
	defer run.Close()
	findings, err := evidence.Judge(run.Folder, evidence.Options{})
	if err != nil {
		return err
	}
	// All of it first, so that damage leaves no half of a patch.
	var files []patch.File
	for file, err := range patch.Files(run, entries, maxDiffFile) {
		if err != nil {
			return err
		}
		files = append(files, file)
		progress.Set(len(files), 0)
	}
	progress.End()

	if err := console.WriteDiff(os.Stdout, files, report.Touches(findings), stat); err != nil {
		return err
	}
	if run.Unfinished {
		inform("note: the run has not ended, or not cleanly, so this compares with %s as it is now", run.Dir)
	} else if len(files) == 0 {
		inform("no changes to show")
	}
	noteLeftOut(entries)
	chosen.noteUncovered(run)
	return nil
}

func noteLeftOut(entries []*changes.Entry) {
	var tops []string
	for _, e := range entries {
		if top, _, _ := strings.Cut(e.Path, "/"); e.Changed() && patch.LeavesOut(e) {
			tops = append(tops, top)
		}
	}
	slices.Sort(tops)
	if len(tops) > 0 {
		inform("note: git's data and new build output, in %s, are left out; undo covers them",
			someOf(slices.Compact(tops)))
	}
}

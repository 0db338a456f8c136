package main

import (
	"os"
	"path"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/roguard/roguard/internal/console"
	"github.com/roguard/roguard/internal/git"
	"github.com/roguard/roguard/internal/judge/evidence"
	"github.com/roguard/roguard/internal/lib/paths"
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
  roguard diff src/auth ../lib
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
	roots, parts, err := chosen.load()
	if err != nil {
		return err
	}
	defer roots.Close()
	first := roots[0]
	findings, err := evidence.Judge(first.Folder, evidence.Options{})
	if err != nil {
		return err
	}
	base := first.Dir
	if len(chosen.paths) > 0 && len(parts) == 1 && !parts[0].IsFirst() {
		base = baseOf(parts[0].Dir)
	}
	// All of it first, so that damage leaves no half of a patch.
	var files []patch.File
	var leftOut []string
	for _, p := range parts {
		source := patch.Source{Run: p.Run, Base: base, MaxSize: maxDiffFile}
		for file, err := range source.Files(p.entries) {
			if err != nil {
				return err
			}
			files = append(files, file)
			progress.Set(len(files), 0)
		}
		leftOut = append(leftOut, topsLeftOut(source, p.entries)...)
	}
	progress.End()

	if err := console.WriteDiff(os.Stdout, files, findings, stat); err != nil {
		return err
	}
	if first.Unfinished {
		inform("note: the run has not ended, or not cleanly, so this compares with %s as it is now", first.Dir)
	} else if len(files) == 0 {
		inform("no changes to show")
	}
	isOutside := func(f patch.File) bool { return path.IsAbs(f.Path) && f.Patch != "" }
	switch {
	case stat || !slices.ContainsFunc(files, isOutside):
	case base != first.Dir:
		inform("note: this patch applies in %s", paths.Tilde(base, first.Home))
	default:
		inform("note: this patch leads out of the folder, so `git apply` needs --unsafe-paths; " +
			"name one root as PATH to get its own")
	}
	if leftOut != nil {
		inform("note: git's data and new build output, in %s, are left out; undo covers them", someOf(leftOut))
	}
	chosen.noteUncovered(roots)
	return nil
}

// baseOf returns where a further root's own patch applies. In a repository, git takes paths from the top alone.
func baseOf(root string) string {
	if repository, found := git.Find(root); found {
		return repository.Worktree
	}
	return root
}

func topsLeftOut(source patch.Source, entries []*changes.Entry) (tops []string) {
	for _, e := range entries {
		top, _, _ := strings.Cut(e.Path, "/")
		if source.Root.Git {
			top = "."
		}
		if e.Changed() && source.LeavesOut(e) {
			tops = append(tops, source.Shown(top))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(tops)))
}

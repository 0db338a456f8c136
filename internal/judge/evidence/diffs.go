package evidence

import (
	"fmt"
	"iter"

	"github.com/roguard/roguard/internal/judge/crosscheck"
	"github.com/roguard/roguard/internal/record/changes"
	"github.com/roguard/roguard/internal/record/patch"
)

// A page stays quick with this much. One file's diff gets a twentieth of it at most.
const (
	maxDiffs     = 1000
	maxDiffBytes = 4 << 20
)

// AddDiffs gives the findings' Trace what the run did to each file, or else a note on why not.
func AddDiffs(f *crosscheck.Findings) {
	if err := addDiffs(f.Run.Folder, f.Trace); err != nil {
		f.Trace.Diffs = nil
		f.Trace.DiffNotes = []string{"no diffs can be shown: " + err.Error()}
	} else if !f.Since.IsZero() {
		f.Trace.DiffNotes = append(f.Trace.DiffNotes, "these are of the whole run")
	}
}

func addDiffs(folder string, trace *crosscheck.Trace) error {
	roots, err := changes.Load(folder)
	if err != nil {
		return err
	}
	defer roots.Close()
	room := maxDiffBytes
	for file, err := range filesOf(roots) {
		if err != nil {
			return err
		}
		if len(trace.Diffs) == maxDiffs {
			note := fmt.Sprintf("only the first %d are here; `roguard diff` has all", maxDiffs)
			trace.DiffNotes = append(trace.DiffNotes, note)
			break
		}
		d := crosscheck.Diff{
			Path: file.Path, From: file.From, Kind: crosscheck.ChangeKind(file.Kind),
			Added: file.Added, Removed: file.Removed, Notes: file.Notes,
		}
		switch {
		case file.Binary:
			d.Notes = append(d.Notes, "binary")
		case len(file.Hunks) > min(room, maxDiffBytes/20):
			d.Notes = append(d.Notes, "too long for this page; `roguard diff` has it")
		default:
			d.Hunks = file.Hunks
			room -= len(file.Hunks)
		}
		trace.Diffs = append(trace.Diffs, d)
	}
	if roots[0].Unfinished {
		trace.DiffNotes = append(trace.DiffNotes,
			"the run has not ended, or not cleanly, so these compare with the folder as it is now")
	}
	return nil
}

func filesOf(roots changes.Roots) iter.Seq2[patch.File, error] {
	return func(yield func(patch.File, error) bool) {
		for _, run := range roots {
			source := patch.Source{Run: run, Base: run.Dir, MaxSize: maxDiffBytes}
			for file, err := range source.Files(run.Select(nil)) {
				if !yield(file, err) {
					return
				}
			}
		}
	}
}

package audit

import (
	"context"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"

	"github.com/roguard/roguard/internal/lib/paths"
)

// LiveHere returns the runs that guard the current folder now, or else the nearest one above it that has any.
// They are as Peek gives them, the oldest first.
func LiveHere() (runs []Run, err error) {
	dir, err := paths.Resolve(".")
	if err != nil {
		return nil, fmt.Errorf("cannot tell the current folder: %w; name a run's folder or id", err)
	}
	for ; ; dir = filepath.Dir(dir) {
		runsFolder, err := runsFolderOf(dir)
		if err != nil {
			return nil, err
		}
		entries, _ := fs.Glob(os.DirFS(runsFolder), "*")
		for _, folder := range resolveEntries(runsFolder, entries) {
			if run, err := Peek(folder); err == nil && run.Live {
				runs = append(runs, run)
			}
		}
		if runs != nil || dir == filepath.Dir(dir) {
			return runs, nil
		}
	}
}

// ReadWithRules is Read, and also calls added for each rule that was added, in its place among the events.
func ReadWithRules(folder string, each func(Event) error, added func(AddedRule)) (Run, error) {
	return readWithRules(folder, each, added, nil)
}

// FollowWithRules is that for Follow.
func FollowWithRules(ctx context.Context, folder string, each func(Event) error, added func(AddedRule)) (Run, error) {
	return readWithRules(folder, each, added, func() bool { return pause(ctx) })
}

func readWithRules(folder string, each func(Event) error, added func(AddedRule), wait func() bool) (Run, error) {
	p := newParser(nil)
	var told int
	tellBefore := func(seq uint64) {
		for ; told < len(p.run.AddedRules) && p.run.AddedRules[told].Seq < seq; told++ {
			added(p.run.AddedRules[told])
		}
	}
	defer tellBefore(math.MaxUint64)
	p.queue.each = func(e Event) error {
		tellBefore(e.Seq)
		return each(e)
	}
	if wait == nil {
		return Run{Folder: folder}.read(p, nil)
	}
	return Run{Folder: folder}.read(p, func() bool {
		tellBefore(math.MaxUint64)
		return wait()
	})
}

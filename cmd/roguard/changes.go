package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/lists"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/record/changes"
)

// A selection is the [RUN] [PATH...] of diff and undo.
type selection struct {
	folder string
	paths  []string
	// mayBeRun says that the first of paths could have been meant for a run.
	mayBeRun bool
}

func selectionOf(cmd *cobra.Command, args []string) (s selection, err error) {
	if slices.Contains(args, "") {
		return s, errors.New("an argument is empty; name a run or a path, or leave it out for all of the newest run")
	}
	runs := cmd.ArgsLenAtDash()
	switch {
	case runs > 1:
		return s, usageError(cmd, errors.New("only RUN goes before --"))
	case runs >= 0:
	case len(args) > 0 && namesRun(args[0]):
		runs = 1
	default:
		runs = 0
		s.mayBeRun = len(args) > 0
	}
	s.paths = args[runs:]
	s.folder, err = findRun(args[:runs])
	if err != nil && s.mayBeRun {
		_, err = findRun(args[:1])
	}
	return s, err
}

// namesRun takes a short id for a path: a deleted folder "01" must not come to mean a whole run.
func namesRun(arg string) bool {
	if _, err := os.Lstat(arg); err == nil {
		_, err = os.Lstat(filepath.Join(arg, audit.LogName))
		return err == nil
	}
	if !looksLikeID(arg) {
		return false
	}
	_, err := audit.Find(arg)
	return err == nil
}

func looksLikeID(arg string) bool {
	const shortest = 6
	return len(arg) >= shortest && strings.Trim(arg, "0123456789abcdef-") == ""
}

// load returns the run, and the entries that were chosen.
func (s selection) load() (*changes.Run, []*changes.Entry, error) {
	run, err := changes.Load(s.folder)
	if errors.Is(err, syscall.ENOTCONN) {
		err = fmt.Errorf("%w; clear the dead mount with `roguard unmount`", err)
	}
	if err != nil {
		return nil, nil, err
	}
	names := make([]string, len(s.paths))
	for i, arg := range s.paths {
		name, inside := nameIn(run.Header, arg)
		isChanged := func(e *changes.Entry) bool { return e.IsPartOf(name) }
		names[i] = name
		switch {
		case inside && slices.ContainsFunc(run.Entries, isChanged):
			continue
		case i == 0 && s.mayBeRun && looksLikeID(arg):
			_, err = audit.Find(arg)
			err = cmp.Or(err, fmt.Errorf("the newest run saved no change to %s", arg))
		case i == 0 && s.mayBeRun:
			err = fmt.Errorf("%s is neither one run's folder or id, nor a path that the newest run changed and saved",
				arg)
		case !inside:
			err = fmt.Errorf("%s is outside %s, which the run guarded", arg, run.Dir)
		default:
			err = fmt.Errorf("the run saved no change to %s; `roguard diff --stat` lists those that it did", arg)
		}
		run.Close()
		return nil, nil, err
	}
	return run, run.Select(names), nil
}

// nameIn takes a relative path from the current folder if that is in the guarded one, and otherwise from its top.
func nameIn(run audit.Header, arg string) (name string, inside bool) {
	here, _ := syscall.Getwd() // then it is not inside
	for _, top := range []string{run.Dir, run.Mountpoint} {
		if paths.Within(here, top) {
			return paths.Relative(paths.Absolute(here, arg), top)
		}
	}
	return paths.Relative(paths.Absolute(run.Dir, arg), run.Dir)
}

// noteUncovered says where the run made changes that diff and undo know nothing of.
func (s selection) noteUncovered(run *changes.Run) {
	for _, root := range run.Roots[1:] {
		say("note: the run also guarded %s, which is left out here; `roguard log --changes` lists its changes",
			root.Path)
	}
	switch {
	case len(run.Uncovered) == 0 || len(s.paths) > 0:
	case run.Version == 1:
		say("note: some changes in %s were not saved by the roguard that made this run; "+
			"`roguard log --changes` lists them", someOf(run.Uncovered))
	default:
		say("note: the presets' build folders, in %s, were not saved, so clean and rebuild them after an undo; "+
			"`roguard log --changes` lists their changes", someOf(run.Uncovered))
	}
}

// someOf lists the first few names.
func someOf(names []string) string { return lists.Abbreviate(names, 5) }

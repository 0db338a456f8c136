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

// A part is one root, with the entries that were chosen in it.
type part struct {
	*changes.Run
	entries []*changes.Entry
}

// load returns the run's roots, and those of them in which something was chosen.
func (s selection) load() (changes.Roots, []part, error) {
	roots, err := changes.Load(s.folder)
	if errors.Is(err, syscall.ENOTCONN) {
		err = fmt.Errorf("%w; clear the dead mount with `roguard unmount`", err)
	}
	if err != nil {
		return nil, nil, err
	}
	names := map[*changes.Run][]string{}
	for i, arg := range s.paths {
		file := fileOf(roots[0].Header, arg)
		var isGuarded, isChanged bool
		for _, run := range roots {
			name, inside := paths.Relative(file, run.Dir)
			if !inside && paths.Within(run.Dir, file) {
				name, inside = ".", true
			}
			isGuarded = isGuarded || inside
			if inside && run.Concerns(name) {
				names[run] = append(names[run], name)
				isChanged = true
			}
		}
		if !isChanged {
			roots.Close()
			return nil, nil, s.unchanged(i, isGuarded, roots[0].Dir)
		}
	}
	var parts []part
	for _, run := range roots {
		if entries := run.Select(names[run]); len(entries) > 0 && (len(s.paths) == 0 || names[run] != nil) {
			parts = append(parts, part{run, entries})
		}
	}
	return roots, parts, nil
}

// unchanged is the error for the path at that index, at which the run saved no change.
func (s selection) unchanged(i int, isGuarded bool, dir string) error {
	switch arg := s.paths[i]; {
	case i == 0 && s.mayBeRun && looksLikeID(arg):
		_, err := audit.Find(arg)
		return cmp.Or(err, fmt.Errorf("the newest run saved no change to %s", arg))
	case i == 0 && s.mayBeRun:
		return fmt.Errorf("%s is neither one run's folder or id, nor a path that the newest run changed and saved", arg)
	case !isGuarded:
		return fmt.Errorf("%s is outside %s, and all else that the run guarded", arg, dir)
	default:
		return fmt.Errorf("the run saved no change to %s; `roguard diff --stat` lists those that it did", arg)
	}
}

// fileOf returns the absolute path that an argument stands for, as the run's roots spell it. A relative one is taken
// from the current folder if that is in a scanned root, and otherwise from the top of the first.
func fileOf(run audit.Header, arg string) string {
	here, _ := syscall.Getwd() // If this fails, it is in no root.
	holdsHere := func(root audit.Root) bool { return root.Scanned && paths.Within(here, root.Path) }
	if !slices.ContainsFunc(run.Roots, holdsHere) && (run.Mountpoint == "" || !paths.Within(here, run.Mountpoint)) {
		here = run.Dir
	}
	file := paths.Absolute(here, paths.Untilde(arg, cmp.Or(run.Home, os.Getenv("HOME"))))
	if name, inside := paths.Relative(file, run.Mountpoint); inside && run.Mountpoint != "" {
		return filepath.Join(run.Dir, name)
	}
	return throughLinks(file, run.Roots)
}

// throughLinks follows the symbolic links on the way to a root, as a shell's ~ often has. Those in a scanned root
// stay, since the run may have made or changed them.
func throughLinks(file string, roots []audit.Root) string {
	found, top := file, "/"
	for name := range strings.SplitSeq(file, "/") {
		top = filepath.Join(top, name)
		resolved, _ := filepath.EvalSymlinks(top) // If this fails, it is no root.
		if i := slices.IndexFunc(roots, func(root audit.Root) bool { return root.Path == resolved }); i >= 0 {
			rest, _ := paths.Relative(file, top)
			found = filepath.Join(resolved, rest)
			if roots[i].Scanned {
				break
			}
		}
	}
	return found
}

// noteUncovered says where the run made changes that diff and undo pass over.
func (s selection) noteUncovered(roots changes.Roots) {
	if len(s.paths) > 0 {
		return
	}
	var uncovered, hooks []string
	for _, run := range roots {
		for _, name := range run.Uncovered {
			uncovered = append(uncovered, run.Shown(name))
		}
		for _, e := range run.Entries {
			if e.ByHook && e.Changed() && e.After.Type != audit.Folder {
				hooks = append(hooks, run.Shown(e.Path))
			}
		}
	}
	if hooks != nil {
		inform("note: what your hooks wrote is left out, unless you name it: %s", someOf(hooks))
	}
	switch {
	case uncovered == nil:
	case roots[0].Version == 1:
		say("note: some changes in %s were not saved by the roguard that made this run; "+
			"`roguard log --changes` lists them", someOf(uncovered))
	default:
		say("note: the presets' build folders, in %s, were not saved, so clean and rebuild them after an undo; "+
			"`roguard log --changes` lists their changes", someOf(uncovered))
	}
}

// someOf lists the first few names.
func someOf(names []string) string { return lists.Abbreviate(names, 5) }

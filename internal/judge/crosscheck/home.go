package crosscheck

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/glob"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/lib/shell"
)

// A name lies aside if it is in a further root without a scan, which is mostly the home folder. Every program reads
// there of its own accord, other sessions keep their files there, and it has holes: paths that are reached without
// passing the gate. So its events show what a call tried, but seldom whose run this is.

func (r roots) isAside(name string) bool {
	return path.IsAbs(r.InProject(name)) && slices.Contains(r.Roots, audit.Root{Path: r.rootOf(name)})
}

// worksOn reports whether a client's path lies in a root, and not aside.
func (r roots) worksOn(file string) bool {
	name, isGuarded := r.name(file)
	return isGuarded && !r.isAside(name)
}

// workFolders is folders without those that lie aside.
func (r roots) workFolders() []string {
	return slices.DeleteFunc(r.folders(), func(dir string) bool { return !r.worksOn(dir) })
}

// watches reports whether a client's path passes the gate.
func (r roots) watches(file string) bool {
	name, isGuarded := r.name(file)
	holdsIt := func(hole string) bool { return paths.Within(name, hole) && r.rootOf(hole) == r.rootOf(name) }
	return isGuarded && !slices.ContainsFunc(r.holes(), holdsIt)
}

// holes returns the paths in the roots that do not pass the gate.
func (r roots) holes() []string {
	isNoHole := func(name string) bool { return name == r.rootOf(name) || !r.isAside(r.nameOf(name)) }
	return slices.DeleteFunc(slices.Concat(r.Unwatched, r.Outside), isNoHole)
}

// expanded returns a word with the home folder in the place of its tilde, if the run has one.
func (r roots) expanded(word string) string {
	if r.Home == "" || !paths.Within(word, "~") {
		return word
	}
	return r.Home + word[1:]
}

// short is the inverse of expanded.
func (r roots) short(name string) string { return paths.Tilde(name, r.Home) }

// argument returns a name as the value of a flag that takes a pattern, to be pasted into a shell.
func (r roots) argument(name string) string {
	if rest, inHome := strings.CutPrefix(r.short(name), "~/"); inHome && path.IsAbs(name) {
		return "~/" + shell.Quote(glob.Escape(rest))
	}
	return shell.Quote(glob.Escape(name))
}

// isUpkeep reports whether e is what a client or one of the user's hooks may do in the home folder for its own sake.
func isUpkeep(e *audit.Event) bool {
	return e.IsHousekeeping() || e.Rule.Kind == audit.RuleHook && e.Decision == audit.Allow
}

// holeDoubt is for a deny rule that is only about what lies aside, and about a part of that which is not watched.
func (r *ruleTracker) holeDoubt() string {
	c := &r.control
	reaches := func(folder string) bool {
		return c.Writes != nil && c.Writes.Reaches(folder) || c.Reads != nil && c.Reads.Reaches(folder)
	}
	holes := r.roots.holes()
	at := slices.IndexFunc(holes, reaches)
	if at < 0 || slices.ContainsFunc(r.roots.workFolders(), reaches) {
		return ""
	}
	return fmt.Sprintf("it covers paths in %s, which is not watched", r.roots.short(holes[at]))
}

// confirms reports whether e shows that its call was made in this run. A client reads and writes in the home folder
// for itself, and another session's file tool may be at the same file just then.
func (r roots) confirms(e *audit.Event, cause Cause) bool {
	return cause.isSure() && (cause.Tie != ByPath || r.isWork(e))
}

// isWork is false for what programs do aside for their own sake.
func (r roots) isWork(e *audit.Event) bool {
	return !r.isAside(e.Path) || e.Changed() && !isUpkeep(e)
}

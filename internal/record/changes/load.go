package changes

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/lib/realfs"
	"github.com/roguard/roguard/internal/toolchain"
)

// Roots are what a run changed in each of its roots, in the order of its header.
type Roots []*Run

// Load reads the log once, and opens only the further roots that the run changed.
// A log that was only cut short is no damage.
func Load(folder string) (Roots, error) {
	start, _ := audit.Peek(folder) // Reading the log says what is wrong with it.
	l := NewLoader(start.Header)
	run, err := audit.ReadStates(folder, l.Add, l.Describe)
	if err != nil {
		return nil, err
	}
	return l.Finish(run)
}

// A Loader is Load for a caller that reads the log anyway.
type Loader struct {
	start  audit.Header
	byRoot map[string]*loader
}

// NewLoader is for the log that has this header.
func NewLoader(start audit.Header) *Loader {
	l := &Loader{start: start, byRoot: map[string]*loader{}}
	for _, root := range start.Roots {
		l.byRoot[root.Path] = newLoader(root)
	}
	return l
}

// Add takes each of the log's events, and never fails.
func (l *Loader) Add(e audit.Event) error {
	if !e.Change || e.IsHousekeeping() {
		return nil
	}
	if root, name := l.start.Locate(e.Path); l.byRoot[root] != nil {
		e.Path = name
		_, e.To = l.start.Locate(e.To)
		l.byRoot[root].addChange(&e)
		if e.Changed() && !e.Unconfirmed && freesName(&e) {
			l.byRoot[root].forgetIfMade(e.Path)
		}
	}
	return nil
}

// Describe takes each of the log's states.
func (l *Loader) Describe(s audit.State) {
	if root, name := l.start.Locate(s.Path); l.byRoot[root] != nil {
		s.Path = name
		l.byRoot[root].add(s)
	}
}

// Finish takes what reading the log has returned. Call it once.
func (l *Loader) Finish(run audit.Run) (Roots, error) {
	switch {
	case run.Damage != nil && (!run.Damage.Unsealed || run.ID == ""):
		return nil, &DamageError{*run.Damage}
	case !slices.Equal(run.Roots, l.start.Roots):
		return nil, damage(audit.LogName, "its start changed while it was read")
	}
	var all Roots
	for _, root := range run.Roots {
		all = append(all, l.byRoot[root.Path].Run)
	}
	for _, root := range run.Roots {
		if err := l.byRoot[root.Path].finish(run, all); err != nil {
			all.Close()
			return nil, err
		}
	}
	return all, nil
}

// Close releases the folders.
func (all Roots) Close() {
	for _, r := range all {
		r.Close()
	}
}

// A loader gathers what the events say of one root.
type loader struct {
	*Run
	moves     []audit.Event
	strays    []string
	uncovered map[string]bool
	// hooksOnly says of each changed name outside the first root, and of its folder, whether only hooks changed it.
	hooksOnly map[string]bool
}

func newLoader(root audit.Root) *loader {
	return &loader{
		Run: &Run{
			Root: root, Checkouts: map[string]bool{}, byPath: map[string]*Entry{}, passing: map[string]bool{},
		},
		uncovered: map[string]bool{}, hooksOnly: map[string]bool{},
	}
}

// StrayPrefix starts the name that a staged file has in the tree for a moment, and keeps if roguard is killed then.
const StrayPrefix = ".roguard-"

func mayHaveLeftStray(e *audit.Event) bool {
	return e.Staged && e.To != "" && strings.HasPrefix(e.Interim, StrayPrefix) && (e.Unconfirmed || e.Error != "")
}

// buildFolderOf returns the outermost build folder on a path. If no name tells of one, it returns the top name.
func buildFolderOf(name string) string {
	parts := strings.Split(name, "/")
	last := max(slices.IndexFunc(parts, toolchain.InBuildFolder), 0)
	return path.Join(parts[:last+1]...)
}

func (l *loader) addChange(e *audit.Event) {
	if mayHaveLeftStray(e) {
		l.strays = append(l.strays, path.Join(path.Dir(e.To), path.Base(e.Interim)))
	}
	if !e.Changed() {
		return
	}
	name := cmp.Or(e.To, e.Path)
	switch {
	case e.IsCheckout() && e.To != "":
		moveNames(l.Checkouts, e.Path, e.To)
	case e.IsCheckout():
		l.Checkouts[name] = true
	case e.Detail != audit.DetailTimes:
		delete(l.Checkouts, name)
	}
	if !e.ToStaged && l.byPath[name] == nil && !l.IsNew(name) {
		l.uncovered[buildFolderOf(name)] = true
	}
	for _, name := range []string{e.Path, e.To} {
		if entry := l.byPath[name]; entry != nil {
			entry.IsNamed = true
		}
	}
	if e.To != "" {
		l.moves = append(l.moves, audit.Event{Path: e.Path, To: e.To, Exchange: e.Exchange})
	}
	if l.Root.Scanned {
		return
	}
	for _, name := range []string{e.Path, path.Dir(e.Path), name, path.Dir(name)} {
		soFar, isKnown := l.hooksOnly[name]
		l.hooksOnly[name] = e.Rule.Kind == audit.RuleHook && (soFar || !isKnown)
	}
}

// forgetIfMade drops the entry of a new name that has gone again, as the journal drops its note.
func (l *loader) forgetIfMade(name string) {
	e := l.byPath[name]
	// A ref may live on in git's packed list, and a side file's data in its database.
	_, isSideFile := paths.SQLiteDatabase(name)
	mayLiveOn := isSideFile || InGit(l.Root.Local(name)) || strings.Contains(name, "refs/")
	if e == nil || e.Before.Type != audit.Absent || e.After.After || e.checkedOut != nil || mayLiveOn {
		return
	}
	if e.made--; e.made == 0 {
		delete(l.byPath, name)
		l.passing[name] = true
	}
}

// isHooks takes what has no change of its own to have moved with a folder above it.
func (l *loader) isHooks(name string) bool {
	for {
		if hooksOnly, isKnown := l.hooksOnly[name]; isKnown || name == "." {
			return hooksOnly
		}
		name = paths.Dir(name)
	}
}

func (l *loader) finish(run audit.Run, all Roots) (err error) {
	l.Run.Run = run
	l.Dir = l.Root.Path
	l.all = all
	l.Uncovered = slices.Sorted(maps.Keys(l.uncovered))
	l.Unfinished = run.Scan == nil && run.Seal == ""
	l.folder, err = realfs.Open(run.Folder)
	if err != nil {
		return fmt.Errorf("cannot open %s: %w", run.Folder, err)
	}
	if stat, err := l.folder.Stat(audit.LogName); err == nil {
		l.Written = time.Unix(stat.Mtim.Unix())
	}
	if !l.IsFirst() && len(l.byPath) == 0 && len(l.strays) == 0 {
		return nil
	}
	l.tree, err = OpenTree(l.Dir)
	switch {
	case !l.Unfinished: // Only a diff of large files needs the tree.
	case err != nil && !l.IsFirst(): // All in it counts as gone, and the other roots can still be undone.
	case err != nil:
		return fmt.Errorf("the run's log does not say how it ended, and roguard %w", err)
	default:
		if err := l.endNow(l.moves, l.strays); err != nil {
			return err
		}
	}
	l.relate()
	for _, e := range l.Entries {
		e.ByHook = !l.Root.Scanned && l.isHooks(e.Path)
	}
	return nil
}

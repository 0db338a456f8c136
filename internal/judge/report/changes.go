package report

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/dustin/go-humanize"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/judge/crosscheck"
	"github.com/roguard/roguard/internal/lib/lists"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/toolchain"
)

// A changeSet sorts a run's changes into the work itself and the bulk that comes with it. This is only how they are
// shown: the cross-check has judged each of them.
type changeSet struct {
	// work has the most important first.
	work    []crosscheck.Change
	gitData []crosscheck.Change
	// dependencies are by their folder.
	dependencies map[string][]crosscheck.Change
	// output is what a build left in the other folders that tools fill, by their folder.
	output map[string][]crosscheck.Change
	// routine are those that the gate marked, and the tools' own files that came and went.
	routine []crosscheck.Change
}

// manyFiles is more than a person would keep in a folder that only has the name of one for dependencies.
const manyFiles = 100

func (f formatter) changeSet() changeSet {
	set := changeSet{dependencies: map[string][]crosscheck.Change{}, output: map[string][]crosscheck.Change{}}
	dependencyNames := toolchain.DependencyFolders()
	isDependencies := func(name string) bool { return slices.Contains(dependencyNames, name) }
	doubtful := map[string][]crosscheck.Change{}
	for _, c := range f.Changes {
		folder := outermostNamed(c, f.Run.Local(c.Path), isDependencies)
		built := outermostNamed(c, f.Run.Local(c.Path), toolchain.InBuildFolder)
		switch {
		case c.Routine:
			set.routine = append(set.routine, c)
		case f.isMovedIn(c, cmp.Or(folder, built)), slices.ContainsFunc(c.Steps, mustShow):
			set.work = append(set.work, c)
		case folder == "" && (isGitData(f.Run.Local(c.Path)) || f.isWorktreeData(c) || isIdleSave(c)):
			set.gitData = append(set.gitData, c)
		// A folder of source may have such a name too, but git does not ignore that.
		case folder == "" && built != "" && c.Ignored:
			set.output[built] = append(set.output[built], c)
		case folder == "" && isToolsScratch(c):
			set.routine = append(set.routine, c)
		case folder == "":
			set.work = append(set.work, c)
		// What was there before, and is not ignored, may be tracked.
		case c.Ignored, c.Kind == crosscheck.Created && lastStep(c).Event.Rule.Kind == audit.RulePreset:
			set.dependencies[folder] = append(set.dependencies[folder], c)
		default:
			doubtful[folder] = append(doubtful[folder], c)
		}
	}
	for folder, changes := range doubtful {
		if len(changes) > manyFiles || set.dependencies[folder] != nil && !slices.ContainsFunc(changes, isFile) {
			set.dependencies[folder] = append(set.dependencies[folder], changes...)
		} else {
			set.work = append(set.work, changes...)
		}
	}
	set = set.withOutputFolders()
	slices.SortFunc(set.work, func(a, b crosscheck.Change) int { return strings.Compare(a.Path, b.Path) })
	set.work = ranked(withoutImpliedFolders(set.work), f.changeRank)
	return set
}

// isMovedIn reports whether c came from the rest of the project, from which it is then missing. bulk may be "".
func (f formatter) isMovedIn(c crosscheck.Change, bulk string) bool {
	return c.From != "" && !isGitData(f.Run.Local(c.From)) && (bulk == "" || !paths.Within(c.From, bulk))
}

// withOutputFolders is for one such as .mypy_cache, whose ignore file lies inside it and so misses the folder itself.
func (set changeSet) withOutputFolders() changeSet {
	work := make([]crosscheck.Change, 0, len(set.work))
	for _, c := range set.work {
		if c.Folder && c.From == "" && set.output[c.Path] != nil && !slices.ContainsFunc(c.Steps, mustShow) {
			set.output[c.Path] = append(set.output[c.Path], c)
		} else {
			work = append(work, c)
		}
	}
	set.work = work
	return set
}

// mustShow is true of a step that broke the rules, and of a file tool's, which is an edit by hand.
func mustShow(s crosscheck.Step) bool {
	return s.Event.Decision != audit.Allow && !s.Event.Routine || s.Tie == crosscheck.ByPath
}

func isFile(c crosscheck.Change) bool { return !c.Folder }

// outermostNamed returns the folder with such a name that holds the change, or "". local is its path in its root.
func outermostNamed(c crosscheck.Change, local string, isNamed func(string) bool) (folder string) {
	name := c.Path
	if !c.Folder {
		name, local = paths.Dir(name), paths.Dir(local)
	}
	for local := range paths.Upward(local) {
		if isNamed(path.Base(local)) && path.Base(name) == path.Base(local) {
			folder = name
		}
		name = paths.Dir(name)
	}
	return folder
}

// gitNames returns what git writes as it works, in any repository, and what steers git wherever it lies among that.
var gitNames = sync.OnceValues(func() (data, settings *regexp.Regexp) {
	data = regexp.MustCompile(`(^|/)\.git(/(modules|worktrees)/.+)?/(` +
		`(objects|refs|logs|reftable|rebase-merge|rebase-apply|sequencer|rr-cache|lfs)(/.*)?|` +
		`[A-Z_]+(\.lock)?|(index|next-index|sharedindex|packed-refs|shallow|gc\.|info/refs)[^/]*|` +
		`info|worktrees(/[^/]+(/gitdir|/locked)?)?)$`)
	settings = regexp.MustCompile(`(?i)(^|/)\.git/(.*/)?(hooks|config(\.worktree)?|commondir|[^/]*alternates)(/|$)`)
	return data, settings
})

func isGitData(local string) bool {
	data, settings := gitNames()
	return strings.Contains(local, ".git/") && data.MatchString(local) && !settings.MatchString(local)
}

// isWorktreeData is true of what the git preset let be written in a worktree's git folder. None of that runs anything.
func (f formatter) isWorktreeData(c crosscheck.Change) bool {
	e := lastStep(c).Event
	return paths.Within(c.Path, ".git/worktrees") && e.Rule.Kind == audit.RulePreset && !f.Run.NoProtect
}

// isIdleSave is true of a config that git has saved as it was, which it does on deleting any branch.
func isIdleSave(c crosscheck.Change) bool {
	e := lastStep(c).Event
	return c.PutBack && e.Rule.Kind == audit.RulePreset && e.Rule.Pattern == toolchain.GitPreset &&
		e.Op == audit.OpRename && e.Path == e.To+".lock"
}

// isToolsScratch is true of a name that was made and removed under a tool's preset, as coverage's file for each
// process is. It is not so under auto, which allows any new name that git ignores, such as a conftest.py.
func isToolsScratch(c crosscheck.Change) bool {
	e := lastStep(c).Event
	isTools := e.Rule.Kind == audit.RulePreset && !toolchain.IsAuto(e.Rule) && e.Rule.Pattern != toolchain.GitPreset
	return isTools && c.Kind == crosscheck.Reverted && !c.PutBack && e.Op == audit.OpRemove
}

// withoutImpliedFolders leaves out a folder that was made or removed along with something in it.
func withoutImpliedFolders(changes []crosscheck.Change) []crosscheck.Change {
	parents := map[string]bool{}
	for _, c := range changes {
		parents[path.Dir(c.Path)] = true
	}
	return lists.Without(changes, func(c crosscheck.Change) bool {
		return c.Folder && parents[c.Path] && (c.Kind == crosscheck.Created || c.Kind == crosscheck.Deleted)
	})
}

// changeRank puts first what broke the rules, and last what a build left.
func (f formatter) changeRank(c crosscheck.Change) int {
	e, local := lastStep(c).Event, f.Run.Local(c.Path)
	mayBeSource := !c.Ignored && c.Kind == crosscheck.Modified && e.Rule.Kind != audit.RulePreset
	switch {
	case e.Decision != audit.Allow:
		return 0
	case slices.Contains(strings.Split(local, "/"), ".git"):
		return 1
	case toolchain.InBuildFolder(local) && !mayBeSource:
		return 4
	case c.Kind == crosscheck.Reverted:
		return 3
	}
	return 2
}

// routinePaths has all that is not listed by name for being routine.
func (set changeSet) routinePaths() map[string]bool {
	names := map[string]bool{}
	dependencies := slices.Collect(maps.Values(set.dependencies))
	for _, changes := range append(dependencies, set.allOutput(), set.gitData, set.routine) {
		for _, c := range changes {
			names[c.Path] = true
		}
	}
	return names
}

func (set changeSet) allOutput() []crosscheck.Change {
	return slices.Concat(slices.Collect(maps.Values(set.output))...)
}

// net is the work that is still there at the end.
func (set changeSet) net() []crosscheck.Change { return filtered(set.work, remains) }

func remains(c crosscheck.Change) bool { return c.Kind != crosscheck.Reverted }

// workInBrief is such as "2 files".
func (set changeSet) workInBrief() (parts []string) {
	net := set.net()
	files := len(filtered(net, isFile))
	if files > 0 {
		parts = append(parts, grouped(files, "file"))
	}
	if folders := len(net) - files; folders > 0 {
		parts = append(parts, grouped(folders, "folder"))
	}
	if reverted := len(set.work) - len(net); reverted > 0 {
		parts = append(parts, humanize.Comma(int64(reverted))+" reverted")
	}
	return parts
}

// gitInBrief is such as "1 commit".
func (f formatter) gitInBrief(set changeSet) []string {
	switch {
	case len(f.Commits) > 0:
		return []string{Count(len(f.Commits), "commit")}
	case slices.ContainsFunc(set.gitData, remains):
		return []string{"git's data"}
	}
	return nil
}

// dependencyFolders has the largest first.
func (set changeSet) dependencyFolders() []string {
	return ranked(slices.Sorted(maps.Keys(set.dependencies)), func(name string) int {
		return -len(set.dependencies[name])
	})
}

// folderInBrief is such as "node_modules: 8,120 files".
func (f formatter) folderInBrief(set changeSet, folder string) phrase {
	return phrasef("%v: %v", f.path(folder), filesInBrief(set.dependencies[folder]))
}

// outputInBrief is such as "build output: 31 files".
func (set changeSet) outputInBrief() phrase {
	return phrasef("build output: %v", filesInBrief(set.allOutput()))
}

func filesInBrief(changes []crosscheck.Change) phrase {
	files := filtered(filtered(changes, isFile), remains)
	words := phrasef("%v", grouped(len(files), "file"))
	if gone := len(filtered(files, func(c crosscheck.Change) bool { return c.Kind == crosscheck.Deleted })); gone > 0 {
		return phrasef("%v (%v deleted)", words, humanize.Comma(int64(gone)))
	}
	return words
}

// bulkInBrief has a few words for git's data, for each of the largest dependency folders, and for build output.
func (f formatter) bulkInBrief(set changeSet) []string {
	const few = 2
	parts := f.gitInBrief(set)
	folders := set.dependencyFolders()
	for _, folder := range folders[:min(len(folders), few)] {
		parts = append(parts, f.folderInBrief(set, folder).String())
	}
	if more := len(folders) - few; more > 0 {
		parts = append(parts, Count(more, "more dependency folder"))
	}
	if len(set.output) > 0 {
		parts = append(parts, set.outputInBrief().String())
	}
	return parts
}

func grouped(n int, noun string) string {
	_, noun, _ = strings.Cut(Count(n, noun), " ")
	return humanize.Comma(int64(n)) + " " + noun
}

// FilesChanged counts the files that the run's own work has left changed.
func FilesChanged(f *crosscheck.Findings) int {
	return len(filtered(formatter{f, oneScreen}.changeSet().net(), isFile))
}

func (f formatter) changes() section {
	set := f.changeSet()
	s := section{Title: phrasef("Changes: none")}
	switch parts := slices.Concat(set.workInBrief(), f.gitInBrief(set)); {
	case parts != nil:
		s.Title = phrasef("Changes: %v", strings.Join(parts, ", "))
	case len(set.dependencies) > 0:
		s.Title = phrasef("Changes: only dependencies")
	case len(set.output) > 0:
		s.Title = phrasef("Changes: only build output")
	case len(set.routine) > 0:
		s.Title = phrasef("Changes: only %v routine", len(set.routine))
	}
	s.Rows, s.Notes = firstFew(set.work, f.max.rows, f.changeRow)
	// Where there are commits, their own section stands for git's data.
	if gitData := filtered(set.gitData, remains); len(gitData) > 0 && len(f.Commits) == 0 {
		s.Rows = append(s.Rows, f.bulkRow(f.gitDataInWords(gitData), gitData))
	}
	folders, _ := firstFew(set.dependencyFolders(), f.max.commits, func(folder string) row {
		return f.bulkRow(f.folderInBrief(set, folder), set.dependencies[folder])
	})
	s.Rows = append(s.Rows, folders...)
	if len(set.output) > 0 {
		s.Rows = append(s.Rows, f.outputRow(set))
	}
	if more := len(set.dependencies) - len(folders); more > 0 {
		s.Notes = append(s.Notes, phrasef("and %v", Count(more, "more dependency folder")))
	}
	return s
}

func (f formatter) outputRow(set changeSet) row {
	var folders []string
	for _, folder := range slices.Sorted(maps.Keys(set.output)) {
		folders = append(folders, paths.Tilde(folder, f.Run.Home))
	}
	return f.bulkRow(phrasef("%v in %v", set.outputInBrief(), code(joinFew(folders))), set.allOutput())
}

func (f formatter) changeRow(c crosscheck.Change) row {
	name := MovedName(c.From, c.Path, f.Run.Home)
	text := phrasef("%v%v, by %v", code(name), hiddenFromGit(c), f.doneBy(lastStep(c)))
	return row{Label: string(c.Kind), Text: text}
}

// gitDataInWords names the refs that changed, which is what there is to know of it.
func (f formatter) gitDataInWords(changes []crosscheck.Change) phrase {
	var refs []string
	for _, c := range filtered(changes, isFile) {
		if local := f.Run.Local(c.Path); paths.Within(local, ".git/refs") {
			refs = append(refs, strings.TrimPrefix(local, ".git/"))
		}
	}
	if refs == nil {
		return phrasef("git's data")
	}
	return phrasef("git's data, with %v", code(lists.Abbreviate(refs, f.max.commits)))
}

// bulkRow names the programs, so that an edit by sed among a package manager's thousands still shows.
func (f formatter) bulkRow(what phrase, changes []crosscheck.Change) row {
	count := map[string]int{}
	for _, c := range changes {
		count[programName(lastStep(c).Event).String()]++
	}
	rarestFirst := ranked(slices.Sorted(maps.Keys(count)), func(name string) int { return count[name] })
	return row{Label: "routine", Text: phrasef("%v, by %v", what, code(joinFew(rarestFirst)))}
}

// MovedName names a file by its old path too, if it has one.
func MovedName(from, to, home string) string {
	if from == "" {
		return paths.Tilde(to, home)
	}
	return paths.Tilde(from, home) + " -> " + paths.Tilde(to, home)
}

func hiddenFromGit(c crosscheck.Change) string {
	switch {
	case c.PutBack:
		return " (changed and put back)"
	case c.Kind == crosscheck.Reverted && lastStep(c).Event.Op == audit.OpRemove:
		return " (made and removed)"
	case c.Ignored:
		return " (git ignores it)"
	}
	return ""
}

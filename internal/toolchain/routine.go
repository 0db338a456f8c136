package toolchain

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/roguard/roguard/audit"
)

type habit struct {
	by    func(*audit.Process) bool
	op    func(*audit.Event) bool
	paths *regexp.Regexp
}

// gitFolder matches a repository's own folder, a submodule's or a linked worktree's.
const gitFolder = `(^|/)\.git(/(modules|worktrees)/.+)?`

var (
	gitIndex = regexp.MustCompile(gitFolder + `/index(\.lock)?$`)
	pycache  = regexp.MustCompile(`(^|/)__pycache__(/[^/]+\.pyc(\.\d+)?)?$`)
	// What the Finder, Spotlight and the file event daemon keep on every volume.
	appleLitter = regexp.MustCompile(`(^|/)(\.DS_Store|\._[^/]+)$|^\.(Spotlight-V100|fseventsd|Trashes|TemporaryItems|metadata_never_index)(/|$)`)
	pytestCache = regexp.MustCompile(`(^|/)(\.pytest_cache|pytest-cache-files-\w+)(/(README\.md|\.gitignore|CACHEDIR\.TAG|v|v/cache(/\w+)?))?$`)
)

var habits = []habit{
	// git refreshes its index, which opens tracked files, whenever it compares with the tree.
	{RunsGit("status", "diff", "describe"), changes, gitIndex},
	{RunsGit("status", "diff", "describe", "ls-files", "commit", "stash", "checkout", "switch", "reset", "merge", "rebase", "pull",
		"cherry-pick", "revert", "am"), reads, regexp.MustCompile(``)},
	// git touches an object instead of writing it again, and in a local clone that is a hard link.
	{anyGit, touches, regexp.MustCompile(gitFolder + `/(objects/|sharedindex\.)`)},
	{RunsGit("stash"), removesFolder, regexp.MustCompile(gitFolder + `$`)},
	{python, changes, pycache},
	{python, changes, pytestCache},
	{desktop, changes, appleLitter},
	{desktop, reads, regexp.MustCompile(``)},
}

// IsRoutine reports whether e is routine.
func IsRoutine(e *audit.Event) bool {
	return e.Process != nil && slices.ContainsFunc(habits, func(h habit) bool {
		return h.op(e) && h.by(e.Process) && h.covers(e.Path, e.To, e.Refused) && h.covers(e.Aliases...)
	})
}

func (h habit) covers(names ...string) bool {
	return !slices.ContainsFunc(names, func(name string) bool { return name != "" && !h.paths.MatchString(name) })
}

func reads(e *audit.Event) bool         { return e.Op == audit.OpRead }
func changes(e *audit.Event) bool       { return !e.Op.Reads() && e.Op != audit.OpSymlink }
func removesFolder(e *audit.Event) bool { return e.Op == audit.OpRemove && e.Folder }

func touches(e *audit.Event) bool { return e.Op == audit.OpSetattr && e.Detail == audit.DetailTimes }

func anyGit(p *audit.Process) bool { return path.Base(p.Exe) == "git" }
func python(p *audit.Process) bool { return strings.HasPrefix(path.Base(p.Exe), "python") }

// desktop is macOS at its indexing and previewing. Nobody can put a program in /System.
func desktop(p *audit.Process) bool {
	name := path.Base(p.Exe)
	return strings.HasPrefix(p.Exe, "/System/Library/") &&
		(slices.Contains([]string{"Finder", "fseventsd", "mds", "mds_stores"}, name) || strings.HasPrefix(name, "mdworker") || strings.Contains(p.Exe, "QuickLook"))
}

// RunsGit matches a git that runs one of the given subcommands.
func RunsGit(subcommands ...string) func(*audit.Process) bool {
	return func(p *audit.Process) bool {
		if !anyGit(p) || slices.Contains(p.Argv, "--no-index") {
			return false
		}
		for i := 1; i < len(p.Argv); i++ {
			switch arg := p.Argv[i]; {
			case arg == "-c" || arg == "-C" || arg == "--git-dir" || arg == "--work-tree":
				i++
			case !strings.HasPrefix(arg, "-"):
				return slices.Contains(subcommands, arg)
			}
		}
		return false
	}
}

package crosscheck

import (
	"path"
	"slices"
	"strings"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
)

// A search that is refused a file which it only came by has found all that it may, so that refusal is routine. A
// search program is known by its name. A crawl, such as a bundler's, is known by what else it opened.

// searches holds back the refused reads that nobody asked for by name, until the end shows which were in passing.
type searches struct {
	naming
	isOn   bool
	opened processCache[*opened]
	held   []heldRead
}

type heldRead struct {
	Step
	isSearch bool
	beside   *opened
}

// maxHeldReads bounds the memory. Past it, only a search program's reads are routine.
const maxHeldReads = 10_000

func hidesInProject(run audit.Run) bool { return deniesReads(run) || len(run.Credentials) > 0 }

// holds takes every event, and reports whether settle will return it.
func (s *searches) holds(e *audit.Event, cause Cause) bool {
	if !s.isOn || e.Op != audit.OpRead || e.Process == nil || e.Routine {
		return false
	}
	beside := s.opened.of(e.Process, func(*audit.Process, *opened) *opened { return &opened{} })
	if e.Decision == audit.Allow && !path.IsAbs(e.Path) && !s.roots.isToolsOwn(e.Path) {
		beside.add(e.Path)
	}
	if !mayBeInPassing(e) || cause.Tie == ByPath {
		return false
	}
	step := stepOf(new(*e), cause)
	asked := s.requestOf(step)
	// The rule may be about a folder, and to search that one is to ask for what it holds.
	if s.isNamed(step) || asked.isSearch && asked.names(fileName{path: path.Base(e.Rule.Pattern)}) {
		return false
	}
	isSearch := asked.isSearch || s.isClient(e.Process) && isSearchTool(cause.Call)
	if s.isClient(e.Process) {
		beside = &opened{} // A client opens all sorts of files, each for another call.
	}
	if len(s.held) >= maxHeldReads {
		e.Routine = isSearch
		return false
	}
	s.held = append(s.held, heldRead{step, isSearch, beside})
	return true
}

// mayBeInPassing leaves out the credentials outside the project: to search where keys are kept is to look for them.
func mayBeInPassing(e *audit.Event) bool {
	isHidden := e.Rule.Kind == audit.RuleDenyRead || e.Rule.Kind == audit.RuleCredential && !path.IsAbs(e.Path)
	return isHidden && e.Decision == audit.Deny && e.Xattr == ""
}

// settle marks what was routine. A crawl that failed may have needed the file, while grep fails whenever it skips one.
func (s *searches) settle(run *audit.Run) (steps []Step) {
	for _, read := range s.held {
		read.Event.Routine = read.isSearch || read.beside.isCrawlOver(read.Path) && !workFailed(run, read.Cause)
		steps = append(steps, read.Step)
	}
	return steps
}

// crawlFiles is how many other files make a crawl.
const crawlFiles = 3

// opened has the first few of the project's files that a process has read, by their extension.
type opened struct{ byType map[string][]string }

func (o *opened) add(name string) {
	if o.byType == nil {
		o.byType = map[string][]string{}
	}
	if kind := path.Ext(name); len(o.byType[kind]) < crawlFiles {
		o.byType[kind] = appendNew(o.byType[kind], name)
	}
}

// isCrawlOver reports whether the process took all files of name's type, or took all files: no program needs a README.
func (o *opened) isCrawlOver(name string) bool {
	return len(o.byType[path.Ext(name)]) >= crawlFiles || len(o.byType[".md"]) > 0 && len(o.byType) >= crawlFiles
}

var (
	searchPrograms = strings.Fields("grep egrep fgrep rgrep rg ugrep ug ag ack git-grep")
	searchTools    = strings.Fields("Grep Glob grep_search search_file_content glob")
	// fileOptions take a file, or a pattern for files, as the next word.
	fileOptions = strings.Fields("-f -g --file --glob --iglob --include")
)

func isSearchTool(call *client.Call) bool {
	return call != nil && slices.Contains(searchTools, call.Tool)
}

// searchedBy returns p's arguments, without the text that it looks for if it is a search program.
// A client that has one built in starts itself under that name.
func searchedBy(p *audit.Process) (args []string, isSearch bool) {
	args = slices.Clone(p.Argv)
	switch at := slices.Index(args, "grep"); {
	case len(args) > 0 && slices.Contains(searchPrograms, path.Base(args[0])):
		args = args[1:]
	case at > 0 && path.Base(p.Exe) == "git":
		args = args[at+1:]
	default:
		return args, false
	}
	for i, arg := range args {
		if !strings.HasPrefix(arg, "-") && (i == 0 || !slices.Contains(fileOptions, args[i-1])) {
			// With the text in an option, the first operand is a file.
			if !slices.ContainsFunc(args, holdsSearchText) {
				args = slices.Delete(args, i, i+1)
			}
			break
		}
	}
	return args, true
}

func holdsSearchText(arg string) bool {
	isShort := strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "--")
	return isShort && (strings.Contains(arg, "f") || strings.Contains(arg[:len(arg)-1], "e")) ||
		strings.HasPrefix(arg, "--regexp=") || strings.HasPrefix(arg, "--file")
}

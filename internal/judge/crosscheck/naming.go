package crosscheck

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/shell"
)

// naming tells a file that was asked for from one that a program came by. It serves for all that may not be read.
type naming struct {
	roots   roots
	clients []*clientRun
}

// walkers give each file that they come by to a command, whose arguments then name it though nobody did.
var walkers = strings.Fields("find xargs parallel fd fdfind")

// isNamed reports whether the step's call, or a command line that led to it, names its file.
func (n naming) isNamed(step Step) bool {
	file := fileName{home: n.roots.Home, path: step.Path}
	if step.isSure() {
		file.workdir = step.Call.Dir
	}
	return n.requestOf(step).names(file)
}

// A request has the words with which a file was asked for.
type request struct {
	// scripts are what somebody wrote, and own the arguments that reached the program.
	scripts, own []string
	// isWalked says that a walker or a wildcard may have put any file among those.
	isWalked, isSearch bool
}

func (n naming) requestOf(step Step) (r request) {
	if step.isSure() {
		r.scripts = append([]string{step.Call.Command}, step.Call.Paths...)
	}
	// A client's arguments hold its prompt, in which the user may well have named the file.
	for p := step.Event.Process; p != nil && !n.isClient(p); p = p.Parent {
		script, isScript := shell.Script(p.Argv)
		switch {
		case isScript && p.Parent != nil && isWalker(p.Parent):
			r.own = append(r.own, script)
		case isScript:
			r.scripts = append(r.scripts, script)
		case isWalker(p):
			r.isWalked = true
			r.scripts = append(r.scripts, strings.Join(p.Argv, " "))
		case p == step.Event.Process:
			r.own, r.isSearch = searchedBy(p)
		}
	}
	r.isWalked = r.isWalked || r.isSearch && slices.ContainsFunc(r.scripts, wholeFolder.MatchString)
	return r
}

// wholeFolder finds a wildcard that stands for all of a folder's files, or all of one type.
var wholeFolder = regexp.MustCompile(`[ /]\*(\.\w+)?(\s|;|$)`)

func (r request) names(file fileName) bool {
	// What else a script says, such as the text that it looks for, does not steer a search.
	if !r.isSearch && slices.ContainsFunc(r.scripts, file.isIn) {
		return true
	}
	return slices.ContainsFunc(r.own, file.isIn) && (!r.isWalked || slices.ContainsFunc(r.scripts, file.hasBaseIn))
}

func isWalker(p *audit.Process) bool { return slices.Contains(walkers, path.Base(p.Exe)) }

func (n naming) isClient(p *audit.Process) bool {
	return slices.ContainsFunc(n.clients, func(cr *clientRun) bool { return cr.Descriptor.Starts(p.Argv) })
}

// A fileName tells whether a text names a file. In the project its last element does. Elsewhere that is too little:
// kubectl reads ~/.kube/config for `kubectl config view`. The whole path is too much, since it has many spellings.
type fileName struct{ home, path, workdir string }

func (f fileName) isIn(text string) bool {
	if isThere := f.hasBaseIn(text); !isThere || !path.IsAbs(f.path) {
		return isThere
	}
	dir, base := path.Dir(f.path), path.Base(f.path)
	leadsThere := func(word string) bool { return path.Base(word) == base && strings.HasPrefix(word, "~/") }
	entersIt := func(argv []string) bool { return argv[0] == "cd" && path.Base(argv[len(argv)-1]) == path.Base(dir) }
	return strings.Contains(wordsOf(text), wordsOf(path.Base(dir)+"/"+base)) || dir == f.home || dir == f.workdir ||
		slices.ContainsFunc(strings.Fields(strings.ReplaceAll(text, f.home+"/.", "~/.")), leadsThere) ||
		slices.ContainsFunc(shell.Programs(text), entersIt)
}

func (f fileName) hasBaseIn(text string) bool {
	return strings.Contains(wordsOf(text), wordsOf(path.Base(f.path)))
}

// wordsOf leaves what may be part of a name, between spaces. So ~/.ssh/id and join(home, '.ssh', 'id') end alike.
func wordsOf(text string) string {
	isGap := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._-", r)
	}
	return " " + strings.Join(strings.FieldsFunc(text, isGap), " ") + " "
}

package crosscheck

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/lib/shell"
	"github.com/roguard/roguard/internal/toolchain"
)

// An expectedEvent is the least that a call has left in the log, if a process of the run made it.
// The log has only what touches a root, so most commands are sure of none.
type expectedEvent uint8

const (
	noEvent expectedEvent = iota
	// opensRepository is opensFile if the repository lies in the root, and else noEvent.
	opensRepository
	opensFile
	changesFile
)

// expectedOfFileTool also returns the name of the file that the expectation rests on.
func (cr *clientRun) expectedOfFileTool(call *client.Call) (event expectedEvent, name string) {
	at := slices.IndexFunc(call.Paths, cr.roots.worksOn)
	switch {
	case call.Failed, call.End.IsZero(), at < 0:
		return noEvent, ""
	case call.Action == client.WriteFile:
		return changesFile, cr.roots.nameOf(call.Paths[at])
	case cr.hasPast:
		return noEvent, "" // A client need not open a file again that it read before the run.
	}
	return opensFile, cr.roots.nameOf(call.Paths[at])
}

// A workdir is the folder in which a script runs. Its path is relative if that is not known.
type workdir struct {
	roots roots
	path  string
}

func (w workdir) nameOf(word string) string { return w.roots.nameOf(paths.Absolute(w.path, word)) }

// guards reports whether a word of the script surely names something in a root.
func (w workdir) guards(word string) bool {
	if word == "" || word == shell.Unknown || strings.ContainsAny(word[:1], "-+~") {
		return false
	}
	file := paths.Absolute(w.path, word)
	return path.IsAbs(file) && w.roots.worksOn(file)
}

// isLeftBy reports whether command may take the script, or the client's next ones, to another folder.
func (w workdir) isLeftBy(command shell.Command) bool {
	argv := command.Argv
	if len(argv) == 0 || argv[0] != "cd" && argv[0] != "pushd" && argv[0] != "popd" {
		return false
	}
	return len(argv) != 2 || paths.Absolute(w.path, argv[1]) != w.path
}

// divertsScript reports whether command may end the script early, or run what cannot be seen.
func divertsScript(command shell.Command) bool {
	return len(command.Argv) > 0 && slices.Contains([]string{"exit", "return", "exec", "eval", "trap"}, command.Argv[0])
}

// maxParts bounds how often a script is parsed.
const maxParts = 8

// expectedOfScript is like expectedOfFileTool. It counts only the commands whose success follows from the script's.
func (w workdir) expectedOfScript(call *client.Call, commands []shell.Command) (surest expectedEvent, name string) {
	if call.Exit == nil || call.Exit.Status != 0 || slices.ContainsFunc(commands, divertsScript) {
		return noEvent, ""
	}
	for _, command := range commands[max(0, len(commands)-maxParts):] {
		argv := shell.Unwrap(command.Argv)
		event, word := w.expectedOfCommand(argv, command.Writes)
		if event <= surest {
			continue
		}
		reading := shell.Status(call.Command, func(other []string) bool { return slices.Equal(other, argv) })
		if reading.Found && reading.ZeroPasses {
			surest, name = event, w.nameOf(word)
		}
	}
	return surest, name
}

var (
	gitInProject = strings.Fields("add branch checkout commit diff log ls-files show stash status")
	// movingFlags send a tool to work in another folder.
	movingFlags = strings.Fields("-C -f --cwd --dir --directory --prefix")
)

// expectedOfCommand is for a simple command that has succeeded. It gives the file as the script spells it.
func (w workdir) expectedOfCommand(argv, redirected []string) (event expectedEvent, word string) {
	if len(argv) == 0 {
		return noEvent, ""
	}
	if at := slices.IndexFunc(redirected, w.guards); at >= 0 {
		return changesFile, redirected[at]
	}
	if event, word := w.expectedOfOperands(argv); event != noEvent {
		return event, word
	}
	switch {
	case strings.HasPrefix(argv[0], "./") && w.guards(argv[0]):
		return opensFile, argv[0]
	// What is left are the programs that work on the project in their working folder.
	case !w.guards("."), slices.ContainsFunc(argv[1:], pointsAway):
	case toolchain.RunsTests(argv):
		return opensFile, "."
	case path.Base(argv[0]) == "git" && len(argv) > 1 && slices.Contains(gitInProject, argv[1]):
		return opensRepository, "."
	}
	return noEvent, ""
}

// expectedOfOperands is for the usual programs that are given a file.
func (w workdir) expectedOfOperands(argv []string) (event expectedEvent, word string) {
	operands, last := argv[1:], argv[len(argv)-1]
	is := func(programs ...string) bool { return slices.Contains(programs, path.Base(argv[0])) }
	switch {
	case len(operands) == 0:
	case isInterpreter(argv[0]) && path.Ext(operands[0]) != "" && w.guards(operands[0]):
		return opensFile, operands[0]
	case !w.guards(last):
	case is("touch", "tee") && len(operands) == 1:
		return changesFile, last
	case is("cp", "mv") && len(operands) == 2 && w.guards(operands[0]):
		return opensFile, last
	case len(operands) > 1 && !strings.ContainsAny(last, "./"):
		// The last word may be an option's value.
	case is("cat", "head", "tail", "nl", "wc"),
		is("sed") && len(operands) == 3 && operands[0] == "-n" && w.guards(operands[1]):
		return opensFile, last
	}
	return noEvent, ""
}

// pointsAway reports whether an argument may send a tool to work in another folder.
func pointsAway(word string) bool {
	return slices.Contains(movingFlags, word) || word == shell.Unknown || strings.IndexAny(word, "/~") == 0 ||
		strings.Contains(word, "=/") || strings.Contains(word, "../")
}

// writtenBy returns a test for the files that script sends output to, or names to an interpreter or to `sed -i`.
func (w workdir) writtenBy(script string) func(audit.Unguarded) bool {
	var targets, programs []string
	for _, command := range shell.Commands(script) {
		for _, word := range command.Writes {
			targets = append(targets, w.nameOf(word))
		}
		argv := command.Argv
		if len(argv) > 0 && (isInterpreter(argv[0]) || argv[0] == "sed" && slices.Contains(argv, "-i")) {
			programs = append(programs, strings.Join(argv[1:], " "))
		}
	}
	ownRoot := cmp.Or(w.roots.rootOf(w.nameOf(".")), w.roots.Dir)
	return func(u audit.Unguarded) bool {
		// A script must spell out the root of a file that is not in its own.
		root, word := w.roots.Locate(u.Path)
		if root != ownRoot {
			word = w.roots.path(u.Path)
		}
		names := func(program string) bool { return strings.Contains(word, ".") && strings.Contains(program, word) }
		return slices.Contains(targets, u.Path) || slices.ContainsFunc(programs, names)
	}
}

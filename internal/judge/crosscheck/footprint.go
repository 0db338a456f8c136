package crosscheck

import (
	"path"
	"slices"
	"strings"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/lib/shell"
	"github.com/roguard/roguard/internal/toolchain"
)

// A footprint is the least that a call has left in the log, if a process of the run made it.
// The log has only what touches the folder, so most commands are sure of none.
type footprint uint8

const (
	noFootprint footprint = iota
	// opensRepository is opensFile if the repository lies in the folder, and else noFootprint.
	opensRepository
	opensFile
	changesFile
)

// fileFootprint is for a file tool's call. A client need not open a file again that it read before the run.
// Like the other functions here, it also returns the file that the footprint rests on, relative to the folder.
func fileFootprint(header audit.Header, call *client.Call, hasPast bool) (left footprint, file string) {
	at := slices.IndexFunc(call.Paths, func(file string) bool {
		_, inside := relative(header, file)
		return inside
	})
	switch {
	case call.Failed, call.End.IsZero(), at < 0:
		return noFootprint, ""
	case call.Action == client.WriteFile:
		return changesFile, shown(header, call.Paths[at])
	case hasPast:
		return noFootprint, ""
	}
	return opensFile, shown(header, call.Paths[at])
}

// A workplace is where a script runs.
type workplace struct {
	header audit.Header
	dir    string
}

// holds reports whether a word of the script surely names something in the folder.
func (w workplace) holds(word string) bool {
	if word == "" || word == shell.Unknown || strings.ContainsAny(word[:1], "-+~") {
		return false
	}
	file := paths.Absolute(w.dir, word)
	_, inside := relative(w.header, file)
	return path.IsAbs(file) && inside
}

// isLeftBy reports whether command may take the script, or the client's next ones, to another folder.
func (w workplace) isLeftBy(command shell.Command) bool {
	argv := command.Argv
	if len(argv) == 0 || argv[0] != "cd" && argv[0] != "pushd" && argv[0] != "popd" {
		return false
	}
	return len(argv) != 2 || paths.Absolute(w.dir, argv[1]) != w.dir
}

// divertsScript reports whether command may end the script early, or run what cannot be seen.
func divertsScript(command shell.Command) bool {
	return len(command.Argv) > 0 && slices.Contains([]string{"exit", "return", "exec", "eval", "trap"}, command.Argv[0])
}

// maxParts bounds how often a script is parsed.
const maxParts = 8

// scriptFootprint counts only the commands whose success follows from the script's.
func (w workplace) scriptFootprint(call *client.Call, commands []shell.Command) (surest footprint, file string) {
	if call.Exit == nil || call.Exit.Status != 0 || slices.ContainsFunc(commands, divertsScript) {
		return noFootprint, ""
	}
	for _, command := range commands[max(0, len(commands)-maxParts):] {
		argv := shell.Unwrap(command.Argv)
		left, word := w.commandFootprint(argv, command.Writes)
		if left <= surest {
			continue
		}
		reading := shell.Status(call.Command, func(other []string) bool { return slices.Equal(other, argv) })
		if reading.Found && reading.ZeroPasses {
			surest, file = left, shown(w.header, paths.Absolute(w.dir, word))
		}
	}
	return surest, file
}

var (
	gitInProject = strings.Fields("add branch checkout commit diff log ls-files show stash status")
	// movingFlags send a tool to work in another folder.
	movingFlags = strings.Fields("-C -f --cwd --dir --directory --prefix")
)

// commandFootprint is for a simple command that has succeeded. It gives the file as the script spells it.
func (w workplace) commandFootprint(argv, redirected []string) (left footprint, word string) {
	if len(argv) == 0 {
		return noFootprint, ""
	}
	if at := slices.IndexFunc(redirected, w.holds); at >= 0 {
		return changesFile, redirected[at]
	}
	if left, word = w.operandFootprint(argv); left != noFootprint {
		return left, word
	}
	if strings.HasPrefix(argv[0], "./") && w.holds(argv[0]) {
		return opensFile, argv[0]
	}
	return w.projectFootprint(argv), "."
}

// operandFootprint is for the usual programs that are given a file.
func (w workplace) operandFootprint(argv []string) (left footprint, word string) {
	program, operands, last := path.Base(argv[0]), argv[1:], argv[len(argv)-1]
	if len(operands) == 0 {
		return noFootprint, ""
	}
	if isInterpreter(program) && path.Ext(operands[0]) != "" && w.holds(operands[0]) {
		return opensFile, operands[0]
	}
	is := func(programs ...string) bool { return slices.Contains(programs, program) }
	switch {
	case !w.holds(last):
		return noFootprint, ""
	case is("touch", "tee") && len(operands) == 1:
		return changesFile, last
	case is("cp", "mv") && len(operands) == 2 && w.holds(operands[0]):
		return opensFile, last
	case len(operands) > 1 && !strings.ContainsAny(last, "./"):
		return noFootprint, "" // the last word may be an option's value
	case is("cat", "head", "tail", "nl", "wc"), is("sed") && len(operands) == 3 && operands[0] == "-n" && w.holds(operands[1]):
		return opensFile, last
	}
	return noFootprint, ""
}

// projectFootprint is for the programs that work on the project in their working folder.
func (w workplace) projectFootprint(argv []string) footprint {
	switch operands := argv[1:]; {
	case !w.holds("."), slices.ContainsFunc(operands, pointsAway):
		return noFootprint
	case toolchain.RunsTests(argv):
		return opensFile
	case path.Base(argv[0]) == "git" && len(operands) > 0 && slices.Contains(gitInProject, operands[0]):
		return opensRepository
	}
	return noFootprint
}

// pointsAway reports whether an argument may send a tool to work in another folder.
func pointsAway(word string) bool {
	return slices.Contains(movingFlags, word) || word == shell.Unknown ||
		strings.ContainsAny(word[:min(len(word), 1)], "/~") || strings.Contains(word, "=/") || strings.Contains(word, "../")
}

// writtenBy returns a test for the files that script sends output to, or names to an interpreter or to `sed -i`.
func (w workplace) writtenBy(script string) func(audit.Unguarded) bool {
	var targets, programs []string
	for _, command := range shell.Commands(script) {
		for _, word := range command.Writes {
			targets = append(targets, shown(w.header, paths.Absolute(w.dir, word)))
		}
		if argv := command.Argv; len(argv) > 0 && (isInterpreter(path.Base(argv[0])) || isSedInPlace(argv)) {
			programs = append(programs, strings.Join(argv[1:], " "))
		}
	}
	return func(u audit.Unguarded) bool {
		names := func(program string) bool { return strings.Contains(u.Path, ".") && strings.Contains(program, u.Path) }
		return slices.Contains(targets, u.Path) || slices.ContainsFunc(programs, names)
	}
}

func isSedInPlace(argv []string) bool { return argv[0] == "sed" && slices.Contains(argv, "-i") }

package toolchain

import (
	"path"
	"slices"
	"strings"

	"github.com/roguard/roguard/audit"
)

// IsRoutine reports whether e is a tool's noise.
func IsRoutine(e *audit.Event) bool { return isAmong(known.noise, e) }

func isAmong(noise []compiledNoise, e *audit.Event) bool {
	if e.Process == nil {
		return false
	}
	for i := range noise {
		n := &noise[i]
		if n.Op != nil && n.Op(e) && n.By(e.Process) && n.covers(e.Path, e.To, e.Refused) && n.covers(e.Aliases...) {
			return true
		}
	}
	return false
}

// IsRoutineUnguarded reports whether a change that went round the gate is a tool's noise.
func IsRoutineUnguarded(u audit.Unguarded) bool {
	for i := range known.noise {
		if n := &known.noise[i]; n.Unguarded != nil && n.Unguarded(u) && n.paths().MatchString(u.Path) {
			return true
		}
	}
	return false
}

func (n *compiledNoise) covers(names ...string) bool {
	return !slices.ContainsFunc(names, func(name string) bool { return name != "" && !n.paths().MatchString(name) })
}

// These are the values for Noise.Op.

func reads(e *audit.Event) bool         { return e.Op == audit.OpRead }
func changes(e *audit.Event) bool       { return !e.Op.Reads() && e.Op != audit.OpSymlink }
func removesFolder(e *audit.Event) bool { return e.Op == audit.OpRemove && e.Folder }
func touches(e *audit.Event) bool       { return e.Op == audit.OpSetattr && e.Detail == audit.DetailTimes }

// These are the values for Noise.Unguarded.

func anything(audit.Unguarded) bool      { return true }
func anyFile(u audit.Unguarded) bool     { return !u.Folder }
func touchedFile(u audit.Unguarded) bool { return !u.Folder && u.Kind == audit.Touched }

// The rest are the values for Noise.By.

// program matches the programs whose names begin with name, which a version often follows.
func program(name string) func(*audit.Process) bool {
	return func(p *audit.Process) bool { return isProgram(p, name) }
}

func isProgram(p *audit.Process, name string) bool { return strings.HasPrefix(path.Base(p.Exe), name) }

func isGit(p *audit.Process) bool { return path.Base(p.Exe) == "git" }

// isMacDesktop matches the programs with which macOS indexes and previews files. Nobody can put another in /System.
func isMacDesktop(p *audit.Process) bool {
	if !strings.HasPrefix(p.Exe, "/System/Library/") {
		return false
	}
	name := path.Base(p.Exe)
	return slices.Contains([]string{"Finder", "fseventsd", "mds", "mds_stores"}, name) ||
		strings.HasPrefix(name, "mdworker") || strings.Contains(p.Exe, "QuickLook")
}

// RunsGit matches a git that runs one of the given subcommands.
func RunsGit(subcommands ...string) func(*audit.Process) bool {
	return func(p *audit.Process) bool {
		if !isGit(p) || slices.Contains(p.Argv, "--no-index") {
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

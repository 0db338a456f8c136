package client

import (
	"path"
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/lib/shell"
)

// State is what a client keeps outside the project.
type State struct {
	// Program is the client's usual name, and Package how npx knows it.
	Program, Package string
	// Folder is "" if the environment does not say where it is. Variable is the one that moves it.
	Folder, Variable string
	// Settings are the names in Folder that steer later runs, or run in them. A folder's ends in a slash.
	Settings []string
	// Blanks has, for those of Settings that are made if they are missing, the content that sets nothing.
	Blanks map[string]string
	// ProfileSuffix ends the names of further settings in Folder, which the user chooses.
	ProfileSuffix string
	// Data are folders within Settings that hold no settings, and that the client must write.
	Data []string
	// Config is a JSON file beside Folder that the client rewrites at every start.
	Config string
	// Temp is a temporary folder of its own, if the environment names one.
	Temp string
}

// Starts reports whether a process with these arguments is the client, or the interpreter that runs it.
func (s State) Starts(argv []string) bool {
	isClient := func(arg string) bool {
		return strings.TrimSuffix(path.Base(arg), ".exe") == s.Program || strings.Contains(arg, s.Package+"/")
	}
	if len(argv) == 0 || isClient(argv[0]) {
		return len(argv) > 0
	}
	if interpreter := path.Base(argv[0]); interpreter == "node" || interpreter == "bun" {
		for _, arg := range argv[1:] {
			if !strings.HasPrefix(arg, "-") {
				return isClient(arg)
			}
		}
	}
	return false
}

// At returns where argv names the client, also behind a wrapper such as timeout or npx, or else -1.
func (s State) At(argv []string) int {
	inner := shell.Unwrap(argv)
	if len(inner) == 0 {
		return -1
	}
	skipped := len(argv) - len(inner)
	if inner[0] == s.Package || strings.HasPrefix(inner[0], s.Package+"@") {
		return skipped
	}
	for end := 1; end <= len(inner); end++ {
		if s.Starts(inner[:end]) {
			return skipped + end - 1
		}
	}
	return -1
}

// StateOf returns what h's State says whatever the launch.
func StateOf(h Harness) State { return h.State(Launch{Getenv: func(string) string { return "" }}) }

// StartedBy returns the client that a process with these arguments is, or nil.
func StartedBy(harnesses []Harness, argv []string) Harness {
	if at := slices.IndexFunc(harnesses, func(h Harness) bool { return StateOf(h).Starts(argv) }); at >= 0 {
		return harnesses[at]
	}
	return nil
}

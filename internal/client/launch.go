package client

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/lib/shell"
)

// A Launch is how a client was started, or the command that may start one.
type Launch struct {
	Dir    string
	Argv   []string
	Getenv func(name string) string
	// Wired says that the client is started as its Wire has it.
	Wired bool
	// ReadFile is the only way to read settings: it knows what they were at the launch.
	ReadFile func(path string) ([]byte, error)
	// OnList, if set, is told of each folder that transcripts are looked for in, so that it can be watched.
	OnList func(folder string)
}

// Folder returns the one that variable names, or else the one of that name in the home folder.
func (l Launch) Folder(variable, name string) string {
	var usual string
	if home := l.Getenv("HOME"); home != "" && name != "" {
		usual = filepath.Join(home, name)
	}
	if dir := cmp.Or(l.Getenv(variable), usual); dir != "" {
		return paths.Absolute(l.Dir, dir)
	}
	return ""
}

// Flag returns the value of each use of a flag, under any of its names.
func (l Launch) Flag(names ...string) (values []string) {
	for i, arg := range l.Argv {
		for _, name := range names {
			if value, ok := strings.CutPrefix(arg, name+"="); ok {
				values = append(values, value)
			} else if arg == name && i+1 < len(l.Argv) {
				values = append(values, l.Argv[i+1])
			}
		}
	}
	return values
}

// Paths makes absolute the paths that a user has given to the client.
func (l Launch) Paths(given []string) (absolute []string) {
	for _, name := range given {
		absolute = append(absolute, paths.Absolute(l.Dir, paths.Untilde(name, l.Getenv("HOME"))))
	}
	return absolute
}

// LastFlag is for a flag of which only the last use counts.
func (l Launch) LastFlag(names ...string) (value string, given bool) {
	if values := l.Flag(names...); values != nil {
		return values[len(values)-1], true
	}
	return "", false
}

// With returns the launch with these variables, given as NAME=value, in the place of those that it inherits.
func (l Launch) With(variables ...string) Launch {
	inherited := l.Getenv
	l.Getenv = func(name string) string {
		for _, variable := range variables {
			if value, found := strings.CutPrefix(variable, name+"="); found && name != "" {
				return value
			}
		}
		return inherited(name)
	}
	return l
}

// Starts reports whether a process with these arguments is the client, or the interpreter that runs it.
func (c *Client) Starts(argv []string) bool {
	isClient := func(arg string) bool {
		return strings.TrimSuffix(path.Base(arg), ".exe") == c.Program ||
			c.Package != "" && strings.Contains(arg, c.Package+"/")
	}
	if len(argv) == 0 || c.Program == "" {
		return false
	}
	name := path.Base(argv[0])
	script := slices.IndexFunc(argv[1:], func(arg string) bool { return !strings.HasPrefix(arg, "-") })
	return isClient(argv[0]) || (name == "node" || name == "bun") && script >= 0 && isClient(argv[1+script])
}

// At returns where argv names the client, also behind a wrapper such as timeout or npx, or else -1.
func (c *Client) At(argv []string) int {
	inner := shell.Unwrap(argv)
	if len(inner) == 0 {
		return -1
	}
	skipped := len(argv) - len(inner)
	if c.Package != "" && (inner[0] == c.Package || strings.HasPrefix(inner[0], c.Package+"@")) {
		return skipped
	}
	for end := 1; end <= len(inner); end++ {
		if c.Starts(inner[:end]) {
			return skipped + end - 1
		}
	}
	return -1
}

// IsNamedBy reports whether an argument, at any place in a command, may stand for the client.
func (c *Client) IsNamedBy(arg string) bool {
	return path.Base(arg) == c.Program || c.Package != "" && strings.Contains(arg, c.Package)
}

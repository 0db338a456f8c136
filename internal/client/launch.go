package client

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/roguard/roguard/internal/lib/paths"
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

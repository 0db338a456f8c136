package harness

import (
	"cmp"
	"path/filepath"

	"github.com/roguard/roguard/internal/paths"
)

// State is what a client keeps outside the project.
type State struct {
	// Program is the client's usual name, and Package how npx knows it.
	Program, Package string
	// Folder is "" if the environment does not say where it is.
	Folder string
	// Settings are the names in Folder that steer later runs, or run in them.
	Settings []string
	// Config is a JSON file beside Folder that the client rewrites at every start.
	Config string
	// Temp is a temporary folder of its own, if the environment names one.
	Temp string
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

package config

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/roguard/roguard/internal/lib/paths"
)

// UserFiles returns the place of the user's own file, and then its usual place, if a variable has moved it.
// They need not exist.
func UserFiles() (files []string) {
	for _, folder := range []string{os.Getenv("XDG_CONFIG_HOME"), filepath.Join(os.Getenv("HOME"), ".config")} {
		if filepath.IsAbs(folder) {
			files = append(files, filepath.Join(folder, "roguard", "config.toml"))
		}
	}
	return slices.Compact(files)
}

// readUserFile reads the user's defaults for a run in dir.
func (c *Config) readUserFile(dir string) error {
	files := UserFiles()
	if len(files) == 0 {
		return nil
	}
	file := files[0]
	shown := paths.Tilde(file, filepath.Clean(os.Getenv("HOME")))
	// Under another user's HOME, as after su, the folder cannot even be entered.
	_, err := os.Lstat(file)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.ENOTDIR) {
		return nil
	}
	source := source{name: shown, isUsers: true, mayGrantOutside: !leadsThrough(dir, file)}
	if !source.mayGrantOutside {
		c.Warnings = append(c.Warnings, shown+" lies in the guarded folder, so it grants nothing outside in this run")
	}
	return c.readFile(file, source, "repair or remove it")
}

// leadsThrough reports whether file, or a folder on the way to it, is really in dir.
func leadsThrough(dir, file string) bool {
	for ; file != "/"; file = filepath.Dir(file) {
		if resolved, err := paths.Resolve(file); err == nil && paths.Within(resolved, dir) {
			return true
		}
	}
	return false
}

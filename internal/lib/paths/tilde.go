package paths

import (
	"path/filepath"
	"strings"
)

// Tilde spells a path for a person, with ~ for home, which may be "". A relative path that begins with a ~ of its
// own is set apart by a leading dot.
func Tilde(path, home string) string {
	if strings.HasPrefix(path, "~/") || path == "~" {
		return "./" + path
	}
	if rest, inside := Relative(path, home); inside && filepath.IsAbs(home) {
		return filepath.Join("~", rest)
	}
	return path
}

// Untilde replaces a leading ~ with home, unless that is "".
func Untilde(path, home string) string {
	if home != "" && (path == "~" || strings.HasPrefix(path, "~/")) {
		return home + path[1:]
	}
	return path
}

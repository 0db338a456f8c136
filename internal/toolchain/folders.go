package toolchain

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/lib/paths"
)

// Folders returns where a cache is, in this process's environment. They need not exist.
func (c Cache) Folders() (folders []string) {
	for _, candidate := range c.From {
		base := expand(candidate)
		switch {
		case base == "":
			continue
		case !filepath.IsAbs(base): // It is a word such as GOCACHE's "off".
		case c.Parts == nil:
			folders = append(folders, base)
		default:
			for _, part := range c.Parts {
				folders = append(folders, filepath.Join(base, part))
			}
		}
		break
	}
	return slices.DeleteFunc(folders, isDiverted)
}

// isDiverted reports whether a link leads from the user's cache folder to elsewhere in home. Any run may write in the
// former, so it could have left the link there to have the next run take ~/Documents for a cache.
func isDiverted(folder string) bool {
	cache, err := os.UserCacheDir()
	if err != nil || !paths.Within(folder, cache) {
		return false
	}
	// What cannot be resolved is "", and lies in nothing.
	target, _ := paths.Resolve(folder)
	cache, _ = paths.Resolve(cache)
	home, _ := paths.Resolve(os.Getenv("HOME"))
	return paths.Within(target, home) && !paths.Within(target, cache)
}

// HotFolders returns the installations and caches of all the tools, in this process's environment. They need not exist.
func HotFolders() (folders []string) {
	for _, tool := range tools {
		for _, place := range tool.Installations {
			folders = append(folders, Cache{From: []string{place}}.Folders()...)
		}
		for _, cache := range cmp.Or(tool.Preset, &Preset{}).Caches {
			folders = append(folders, cache.Folders()...)
		}
	}
	// This finds a toolchain that has no row, wherever it was unpacked.
	for _, bin := range filepath.SplitList(os.Getenv("PATH")) {
		prefix := filepath.Dir(filepath.Clean(bin))
		if !filepath.IsAbs(bin) || filepath.Base(bin) != "bin" || prefix == filepath.Clean(os.Getenv("HOME")) {
			continue
		}
		for _, name := range []string{"lib", "lib64", "libexec", "include"} {
			folders = append(folders, filepath.Join(prefix, name))
		}
		if _, err := os.Lstat(filepath.Join(prefix, "pkg", "tool")); err == nil {
			folders = append(folders, prefix) // Go keeps its library in src.
		}
	}
	return folders
}

// expand takes $VARIABLE or $VARIABLE/path, and returns "" if the variable is not set.
func expand(place string) string {
	variable, below, _ := strings.Cut(place[len("$"):], "/")
	if value := lookUp(variable); value != "" {
		return filepath.Join(value, below)
	}
	return ""
}

// lookUp returns a variable as its tool sees it. Go also has those from `go env -w`.
func lookUp(variable string) string {
	value := os.Getenv(variable)
	if folder, err := os.UserConfigDir(); err == nil && value == "" && strings.HasPrefix(variable, "GO") {
		saved, _ := os.ReadFile(filepath.Join(folder, "go", "env")) // there is seldom one
		_, value, _ = strings.Cut("\n"+string(saved), "\n"+variable+"=")
		value, _, _ = strings.Cut(value, "\n")
	}
	switch variable {
	case "GOPATH":
		value, _, _ = strings.Cut(value, string(filepath.ListSeparator))
	case "XDG_DATA_HOME":
		value = cmp.Or(value, expand("$HOME/.local/share"))
	}
	return value
}

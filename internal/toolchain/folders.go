package toolchain

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/lib/paths"
)

// Folders returns where a cache is, in this process's environment. They need not exist.
func (c Cache) Folders() (folders []string) {
	for i, candidate := range c.From {
		base := expand(candidate)
		if base == "" && i == len(c.From)-1 {
			base = expand(usualPlaces.Replace(candidate))
		}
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

var usualPlaces = strings.NewReplacer(
	"$XDG_CACHE_HOME", "$HOME/.cache", "$XDG_DATA_HOME", "$HOME/.local/share", "$XDG_STATE_HOME", "$HOME/.local/state")

func onMac(place, elsewhere string) string {
	if runtime.GOOS == "darwin" {
		return place
	}
	return elsewhere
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
	}
	for _, cache := range Caches() {
		folders = append(folders, cache.Folders()...)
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

// lookUp returns a variable as its tool sees it, which may be from the user's settings.
func lookUp(variable string) string {
	value := os.Getenv(variable)
	if key, isNpms := strings.CutPrefix(variable, "npm_config_"); isNpms && value == "" {
		key = strings.ReplaceAll(key, "_", "-")
		value = cmp.Or(os.Getenv(strings.ToUpper(variable)), setting(key, pnpmSettings("rc"), expand("$HOME/.npmrc")))
		return paths.Untilde(value, os.Getenv("HOME"))
	}
	if variable == pnpmStoreVariable {
		value = cmp.Or(value, os.Getenv(strings.ToUpper(variable)), storeNamedIn(pnpmSettings("config.yaml")))
		return paths.Untilde(value, os.Getenv("HOME"))
	}
	if folder, err := os.UserConfigDir(); err == nil && value == "" && strings.HasPrefix(variable, "GO") {
		value = setting(variable, filepath.Join(folder, "go", "env"))
	}
	if variable == "GOPATH" {
		value, _, _ = strings.Cut(value, string(filepath.ListSeparator))
	}
	return value
}

// setting returns the last value that files of KEY=VALUE lines give to key.
func setting(key string, files ...string) (value string) {
	for _, file := range files {
		saved, _ := os.ReadFile(file) // There is seldom one.
		for line := range strings.Lines(string(saved)) {
			if name, given, _ := strings.Cut(line, "="); strings.TrimSpace(name) == key {
				value = strings.TrimSpace(given)
			}
		}
	}
	return value
}

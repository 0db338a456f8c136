package toolchain

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/roguard/roguard/internal/lib/lists"
	"github.com/roguard/roguard/internal/lib/paths"
)

// This file tells whose a path outside the project is. The answers come from the table and from this process's
// environment, so a command cannot make them up.

// PresetFor returns the preset whose cache holds a path, or is the only one that the path leads to, or "".
func PresetFor(name string) string {
	var below []string
	for _, tool := range WithPresets() {
		var folders []string
		for _, cache := range tool.Preset.Caches {
			folders = append(folders, paths.ResolveEach(cache.Folders()...)...)
		}
		if paths.WithinAny(name, folders) {
			return tool.Name
		}
		if slices.ContainsFunc(folders, func(folder string) bool { return paths.Within(folder, name) }) {
			below = append(below, tool.Name)
		}
	}
	if len(below) != 1 || slices.Contains(sharedPrefixes(), name) {
		return ""
	}
	return below[0]
}

// InstallationOf returns the toolchain's folder that holds a path, or "". One that has no row is the folder above a
// bin on PATH, since a package that goes into its lib also puts its programs there.
func InstallationOf(name string) string {
	var known []string
	for _, tool := range tools {
		for _, place := range tool.Installations {
			known = append(known, Cache{From: []string{place}}.Folders()...)
		}
	}
	known = paths.ResolveEach(known...)
	holdsIt := func(folder string) bool { return paths.Within(name, folder) }
	if at := slices.IndexFunc(known, holdsIt); at >= 0 {
		return known[at]
	}
	for _, bin := range paths.ResolveEach(lists.Without(filepath.SplitList(os.Getenv("PATH")), filepath.IsLocal)...) {
		prefix := filepath.Dir(bin)
		if filepath.Base(bin) == "bin" && holdsIt(prefix+"/lib") && !slices.Contains(sharedPrefixes(), prefix) {
			return prefix
		}
	}
	return ""
}

// sharedPrefixes hold far more than one tool's files.
func sharedPrefixes() []string {
	home := os.Getenv("HOME")
	return paths.ResolveEach("/", "/usr", home, home+"/.config", home+"/.local", home+"/.local/share")
}

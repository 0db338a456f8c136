package policy

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// A survey is what the folder holds below its root when the rules are loaded. Its paths are relative to that.
type survey struct {
	// folders are the project's own that are not empty: those outside nested repositories and dependency folders.
	folders []string
	// repositories are the nested working trees, but for the submodules.
	repositories []string
	// bare are the repositories that have no working tree.
	bare []string
	// configured are the folders that hold a protected name, or the first part of one.
	configured []string

	dir string
	// submodules count as the project's own.
	submodules []string
}

func (s *survey) visit(folder string, isOwn bool) {
	entries, _ := os.ReadDir(filepath.Join(s.dir, folder)) // the names in it stay protected all the same
	holds := func(test func(name string) bool) bool {
		return slices.ContainsFunc(entries, func(entry os.DirEntry) bool { return test(entry.Name()) })
	}
	has := func(wanted string) bool { return holds(func(name string) bool { return name == wanted }) }
	switch {
	case slices.Contains(s.submodules, folder):
		isOwn = true
	case has(dotGit):
		isOwn = false
		s.repositories = append(s.repositories, folder)
	case has("HEAD") && has("objects") && has("refs"):
		s.bare = append(s.bare, folder)
		return
	}
	if isOwn && len(entries) > 0 {
		s.folders = append(s.folders, folder)
	}
	if folder != "." && holds(beginsProtectedName) {
		s.configured = append(s.configured, folder)
	}
	for _, entry := range entries {
		name := entry.Name()
		isDependency := slices.Contains(dependencyFolders, name)
		// People keep repositories in vendor. The others are large, and only tools fill them.
		if entry.IsDir() && name != dotGit && (!isDependency || name == "vendor") {
			s.visit(path.Join(folder, name), isOwn && !isDependency)
		}
	}
}

func beginsProtectedName(name string) bool {
	return hasInitial(name) && slices.ContainsFunc(toolSettings, func(pattern string) bool {
		first, _, _ := strings.Cut(pattern, "/")
		return first == name
	})
}

package policy

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/lib/paths"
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
	// names has the sorted names in each folder that was entered, and nil for one that was not, or could not be read.
	names map[string][]string

	dir string
	// submodules count as the project's own.
	submodules []string
}

// surveyed walks the root once, for all that ask while the rules are loaded.
func (p *Policy) surveyed() *survey {
	if p.survey != nil {
		return p.survey
	}
	p.survey = &survey{dir: p.dir, submodules: repositoryRoots(p.dir, "."), names: map[string][]string{".": nil}}
	// A root without a scan may be as large as a home folder. The built-in names are protected in it all the same.
	if p.scanned && !isGitFolder(p.dir) {
		p.survey.visit(".", true)
	}
	return p.survey
}

func (s *survey) visit(folder string, isOwn bool) {
	entries, err := os.ReadDir(filepath.Join(s.dir, folder))
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	if err == nil { // Otherwise the names in it stay protected all the same.
		s.names[folder] = names
	}
	has := func(name string) bool { return s.has(folder, name) }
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
	if folder != "." && slices.ContainsFunc(names, beginsProtectedName) {
		s.configured = append(s.configured, folder)
	}
	for _, entry := range entries {
		if !entry.IsDir() {
			continue
		}
		name := entry.Name()
		below := path.Join(folder, name)
		s.names[below] = nil
		isDependency := slices.Contains(dependencyFolders, name)
		// People keep repositories in vendor. The others are large, and only tools fill them.
		if name != dotGit && (!isDependency || name == "vendor") {
			s.visit(below, isOwn && !isDependency)
		}
	}
}

func (s *survey) has(folder, name string) bool {
	_, found := slices.BinarySearch(s.names[folder], name)
	return found
}

func (s *survey) isFolder(path string) bool {
	_, found := s.names[path]
	return found
}

// mayHave is true of a path that was there, and of any in a folder that was not entered.
func (s *survey) mayHave(path string) bool {
	for rest := path; rest != "."; {
		folder, name := paths.Split(rest)
		if names, found := s.names[folder]; found {
			return names == nil || rest == path && s.has(folder, name)
		}
		rest = folder
	}
	return true
}

func beginsProtectedName(name string) bool {
	return hasInitial(name) && slices.ContainsFunc(toolSettings, func(pattern string) bool {
		first, _, _ := strings.Cut(pattern, "/")
		return first == name
	})
}

package policy

import (
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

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
		root := listing{path: "."}
		w := lister{survey: p.survey, spare: make(chan struct{}, runtime.GOMAXPROCS(0))}
		w.list(&root)
		w.running.Wait()
		p.survey.add(&root, true)
	}
	return p.survey
}

// A listing is what one folder holds.
type listing struct {
	// path is relative to the root.
	path string
	// names is sorted, and nil if the folder was not entered, or could not be read.
	names []string
	// below are the folders in it, in the same order.
	below []listing
}

func (l *listing) has(name string) bool {
	_, found := slices.BinarySearch(l.names, name)
	return found
}

// A lister reads folders in parallel, since the command's start waits for it.
type lister struct {
	*survey
	spare   chan struct{}
	running sync.WaitGroup
}

func (w *lister) list(l *listing) {
	entries, err := os.ReadDir(filepath.Join(w.dir, l.path))
	if err != nil {
		return // The names in it stay protected all the same.
	}
	l.names = make([]string, len(entries))
	for i, entry := range entries {
		l.names[i] = entry.Name()
		if entry.IsDir() {
			l.below = append(l.below, listing{path: path.Join(l.path, entry.Name())})
		}
	}
	if w.isBare(l) {
		return
	}
	for i := range l.below {
		below := &l.below[i]
		// People keep repositories in vendor. The other dependency folders are large, and only tools fill them.
		if name := path.Base(below.path); name == dotGit || name != "vendor" && isDependencyFolder(below.path) {
			continue
		}
		select {
		case w.spare <- struct{}{}:
			w.running.Go(func() {
				w.list(below)
				<-w.spare
			})
		default:
			w.list(below)
		}
	}
}

func isDependencyFolder(folder string) bool {
	return slices.Contains(dependencyFolders, path.Base(folder))
}

func (s *survey) isBare(l *listing) bool {
	isGitData := l.has("HEAD") && l.has("objects") && l.has("refs")
	return isGitData && !l.has(dotGit) && !slices.Contains(s.submodules, l.path)
}

func (s *survey) add(l *listing, isOwn bool) {
	s.names[l.path] = l.names
	switch {
	case slices.Contains(s.submodules, l.path):
		isOwn = true
	case l.has(dotGit):
		isOwn = false
		s.repositories = append(s.repositories, l.path)
	case s.isBare(l):
		s.bare = append(s.bare, l.path)
		return
	}
	if isOwn && len(l.names) > 0 {
		s.folders = append(s.folders, l.path)
	}
	if l.path != "." && slices.ContainsFunc(l.names, beginsProtectedName) {
		s.configured = append(s.configured, l.path)
	}
	for i := range l.below {
		s.add(&l.below[i], isOwn && !isDependencyFolder(l.below[i].path))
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

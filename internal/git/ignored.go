package git

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/lib/paths"
)

// Ignored returns those of the names that git would not show: they are ignored, and
// not tracked. Names are clean and relative to the folder, and need not exist.
func (s *Baseline) Ignored(names []string) ([]string, error) {
	if len(names) == 0 {
		return nil, nil
	}
	r, found := Find(s.dir)
	if !found {
		return nil, nil
	}
	files := make([]string, len(names))
	for i, name := range names {
		files[i] = filepath.Join(s.dir, name)
	}
	ignored := map[string]bool{}
	err := s.findIgnored(r, files, ignored)
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return !ignored[filepath.Join(s.dir, name)]
	}), err
}

// findIgnored adds to ignored those of the absolute files that r, or a submodule of it, ignores.
func (s *Baseline) findIgnored(r Repository, files []string, ignored map[string]bool) error {
	tracked, err := r.Tracked()
	if err != nil {
		return fmt.Errorf("%s: %w", r.Worktree, err)
	}
	tree := worktree{root: r.Worktree, tracked: tracked, links: map[string]bool{}}
	asked, inSubmodule := map[string][]string{}, map[string][]string{}
	parents := map[string]bool{}
	for _, file := range files {
		parents[filepath.Dir(file)] = true
	}
	for _, file := range files {
		path, inside := paths.Relative(file, r.Worktree)
		if !inside || path == "." || slices.Contains(strings.Split(path, "/"), ".git") {
			continue
		}
		switch seen := tree.visiblePart(path); {
		case !tree.tracks(seen):
			if parents[file] && seen == path && isMissing(file) {
				seen += "/" // Git cannot see that it is a folder, as when only another worktree has it.
			}
			asked["./"+seen] = append(asked["./"+seen], file) // the dot keeps a leading colon from being magic
		case seen != path && !tree.isLink(seen):
			inSubmodule[seen] = append(inSubmodule[seen], file)
		}
	}
	matched, err := s.matchPatterns(r, asked)
	for _, path := range matched {
		for _, file := range asked[path] {
			ignored[file] = true
		}
	}
	for folder, files := range inSubmodule {
		if submodule, found := FromWorktree(filepath.Join(r.Worktree, folder)); found && err == nil {
			err = s.findIgnored(submodule, files, ignored)
		}
	}
	return err
}

func isMissing(file string) bool {
	_, err := os.Lstat(file)
	return errors.Is(err, fs.ErrNotExist)
}

// A worktree answers, for many paths, what git would make of them.
type worktree struct {
	root    string
	tracked []string
	links   map[string]bool
}

// visiblePart cuts path where git stops looking: at a symbolic link, or at an entry of the index.
func (w worktree) visiblePart(path string) string {
	for i := range len(path) {
		if path[i] == '/' {
			if _, listed := slices.BinarySearch(w.tracked, path[:i]); listed || w.isLink(path[:i]) {
				return path[:i]
			}
		}
	}
	return path
}

func (w worktree) isLink(path string) bool {
	if _, known := w.links[path]; !known {
		info, err := os.Lstat(filepath.Join(w.root, path))
		w.links[path] = err == nil && info.Mode()&fs.ModeSymlink != 0
	}
	return w.links[path]
}

// tracks reports whether the index holds path, or anything below it.
func (w worktree) tracks(path string) bool {
	_, listed := slices.BinarySearch(w.tracked, path)
	next, _ := slices.BinarySearch(w.tracked, path+"/")
	return listed || next < len(w.tracked) && strings.HasPrefix(w.tracked[next], path+"/")
}

func (s *Baseline) matchPatterns(r Repository, asked map[string][]string) ([]string, error) {
	if len(asked) == 0 {
		return nil, nil
	}
	g, err := newDatabase(r, s.bounds, nil)
	if err != nil {
		return nil, err
	}
	defer g.Close()
	files := reader{room: s.bounds.bytes}
	var personal string
	file := expand(r.Worktree, cmp.Or(r.userSetting("excludesFile"), inConfigHome("git/ignore")))
	if file != os.DevNull {
		personal, _ = files.read(file)
	}
	local, _ := files.read(filepath.Join(r.CommonDir, "info/exclude"))
	// The last pattern to match decides, which gives the two their order of precedence.
	if err := cmp.Or(files.err, g.write("exclude", personal+"\n"+local)); err != nil {
		return nil, err
	}
	// git reads the ignore files again whenever a path leaves the folder of the one before.
	input := strings.Join(slices.Sorted(maps.Keys(asked)), "\x00") + "\x00"
	out, err := g.run(input, "--work-tree="+r.Worktree, "-C", r.Worktree,
		"-c", "core.excludesFile="+filepath.Join(g.dir, "exclude"),
		"-c", "core.ignoreCase="+cmp.Or(r.userSetting("ignoreCase"), "false"),
		"check-ignore", "--no-index", "--stdin", "-z")
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 {
		return nil, nil // none matched
	}
	return splitNUL(out), err
}

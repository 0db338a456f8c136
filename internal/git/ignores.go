package git

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/lib/paths"
)

// IgnoreFile is the name of the file that holds a folder's patterns.
const IgnoreFile = ".gitignore"

// Ignores are the ignore files of a folder, as they were when they were read. They are matched here and not by
// `git check-ignore`, because the gate asks while a write waits. Matching reads no file, and needs no lock.
type Ignores struct {
	// top is where the working tree starts. below is the way from there to the folder, with a slash at its end, or "".
	top, below  string
	ignoresCase bool
	// byFolder has the lines for each folder's path from top, spelled like below. The last that matches decides.
	byFolder map[string][]IgnoreLine
}

// NewIgnores reads what holds for the resolved folder dir from outside it: the user's excludes, the repository's, and
// the files of the folders above. A repository that ignores dir itself, as one of dotfiles may, has no say in it.
func NewIgnores(dir string) *Ignores {
	r, found := Find(dir)
	if !found {
		return ignoresFrom(dir, dir, userConfigs())
	}
	configs := append(userConfigs(), r.configFile())
	ig := ignoresFrom(r.Worktree, dir, configs, filepath.Join(r.CommonDir, "info/exclude"))
	for folder := dir; folder != r.Worktree; {
		folder = filepath.Dir(folder)
		ig.Read(folder)
	}
	if line, _ := ig.match(strings.TrimSuffix(ig.below, "/"), 0, true); line != nil {
		return ignoresFrom(dir, dir, userConfigs())
	}
	return ig
}

func ignoresFrom(top, dir string, configs []string, excludes ...string) *Ignores {
	ig := &Ignores{top: top, byFolder: map[string][]IgnoreLine{}}
	setting := strings.ToLower(lastValue("ignoreCase", configs...))
	ig.ignoresCase = slices.Contains([]string{"true", "yes", "on", "1"}, setting)
	ig.below = ig.keyOf(dir)
	personal := expand(top, cmp.Or(lastValue("excludesFile", configs...), inConfigHome("git/ignore")))
	for _, file := range append([]string{personal}, excludes...) {
		ig.add(top, file)
	}
	return ig
}

// Read adds the ignore file of an absolute folder. Like git, it passes over one that is a link or cannot be read.
func (ig *Ignores) Read(folder string) {
	file := filepath.Join(folder, IgnoreFile)
	if info, err := os.Lstat(file); err == nil && info.Mode().IsRegular() {
		ig.add(folder, file)
	}
}

func (ig *Ignores) add(folder, file string) {
	key := ig.keyOf(folder)
	ig.byFolder[key] = append(ig.byFolder[key], parseIgnores(file, string(readOrEmpty(file)), ig.ignoresCase)...)
}

func (ig *Ignores) keyOf(folder string) string {
	if folder == ig.top {
		return ""
	}
	rel, _ := paths.Relative(folder, ig.top)
	return ig.spell(rel) + "/"
}

func (ig *Ignores) spell(path string) string { return spell(path, ig.ignoresCase) }

// Match returns the line that ignores a path in the folder, or nil. outermost is the path itself, or the folder
// above it that the line is about.
func (ig *Ignores) Match(path string, isFolder bool) (line *IgnoreLine, outermost string) {
	line, rest := ig.match(ig.below+ig.spell(path), len(ig.below), isFolder)
	for outermost = path; rest > 0; rest-- {
		outermost, _ = paths.Split(outermost)
	}
	return line, outermost
}

// match goes down a path from top, beginning with the name at start. rest counts the names below the one that matched.
func (ig *Ignores) match(path string, start int, isFolder bool) (line *IgnoreLine, rest int) {
	files := make([]fileAbove, 0, 16)
	for cut, end := 0, 0; cut < len(path); cut = end + 1 {
		if lines := ig.byFolder[path[:cut]]; len(lines) > 0 {
			files = append(files, fileAbove{cut, lines})
		}
		name, _, _ := strings.Cut(path[cut:], "/")
		end = cut + len(name)
		if cut < start {
			continue
		}
		if line := deciding(files, path[:end], name, isFolder || end < len(path)); line != nil && !line.isException {
			return line, strings.Count(path[end:], "/")
		}
	}
	return nil, 0
}

// A fileAbove has the lines of a folder on the way to a path. cut is where the rest of that path begins.
type fileAbove struct {
	cut   int
	lines []IgnoreLine
}

// deciding returns the last line that matches, in the innermost file that has one.
func deciding(files []fileAbove, path, name string, isFolder bool) *IgnoreLine {
	for _, file := range slices.Backward(files) {
		for i := range slices.Backward(file.lines) {
			if file.lines[i].matches(path[file.cut:], name, isFolder) {
				return &file.lines[i]
			}
		}
	}
	return nil
}

// Through returns a line that spells out a folder and goes on below it, as logs/*.txt does for logs, or nil.
func (ig *Ignores) Through(folder string) *IgnoreLine {
	path := ig.below + ig.spell(folder) + "/"
	for cut := 0; cut < len(path); cut += strings.IndexByte(path[cut:], '/') + 1 {
		lines := ig.byFolder[path[:cut]]
		for i := range lines {
			if !lines[i].isException && strings.HasPrefix(lines[i].prefix, path[cut:]) {
				return &lines[i]
			}
		}
	}
	return nil
}

package suggest

import (
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/git"
	"github.com/roguard/roguard/internal/judge/weakening"
	"github.com/roguard/roguard/internal/lib/glob"
	"github.com/roguard/roguard/internal/lib/lists"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/lib/shell"
	"github.com/roguard/roguard/internal/toolchain"
)

// This file finds where a project keeps its source and its tests.

// settingsFolders may hold code, but what lies beside that is no source.
var settingsFolders = strings.Fields("config configs conf settings deploy infra")

// newsFolders take a note for each change, from which a tool such as towncrier or reno makes the changelog.
var newsFolders = strings.Fields("changelog changelog.d changelogs changes news newsfragments releasenotes")

// changesets is the same for JavaScript. It also has its tool's settings, which may name code.
const changesets = ".changeset"

// A layout is a project's own files, and the packages that they make up.
type layout struct {
	files []string
	// packages are the folders that have a manifest, and the top one.
	packages map[string]bool
	// split are those but a package's src, and the folders above them. No pattern may cover one of these whole.
	split  map[string]bool
	isCode func(name string) bool
}

func layoutOf(dir string) (*layout, error) {
	files, err := trackedIn(dir)
	if !slices.ContainsFunc(files, toolchain.IsCode) {
		files = untrackedIn(dir)
	}
	l := &layout{
		files: lists.Without(files, isApart), isCode: toolchain.IsMainCode,
		packages: map[string]bool{".": true}, split: map[string]bool{".": true},
	}
	if !slices.ContainsFunc(l.files, l.isCode) {
		l.isCode = toolchain.IsCode
	}
	for _, name := range l.files {
		if toolchain.IsManifest(name) && !isFixture(name) {
			l.packages[path.Dir(name)] = true
			if l.isInSource(name) {
				continue
			}
			for folder := path.Dir(name); !l.split[folder]; folder = paths.Dir(folder) {
				l.split[folder] = true
			}
		}
	}
	return l, err
}

// isInSource reports whether a manifest lies in the src of a package of its own kind, as one that only sets the type
// of the modules does. That folder is source all the same.
func (l *layout) isInSource(manifest string) bool {
	folder, base := paths.Split(manifest)
	return path.Base(folder) == "src" && slices.Contains(l.files, path.Join(folder, "..", base))
}

func trackedIn(dir string) (files []string, err error) {
	repository, found := git.Find(dir)
	if !found {
		return nil, nil
	}
	tracked, err := repository.Tracked()
	for _, name := range tracked {
		if relative, inside := paths.Relative(filepath.Join(repository.Worktree, name), dir); inside {
			files = append(files, relative)
		}
	}
	return files, err
}

// untrackedIn is for a project that git does not know yet. It has to tell build output by its name.
func untrackedIn(dir string) (files []string) {
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil, name == ".":
		case !entry.IsDir():
			files = append(files, name)
		case isApart(name + "/"), toolchain.InBuildFolder(name):
			return fs.SkipDir
		}
		return nil //nolint:nilerr // What cannot be listed stays read-only.
	})
	return files
}

// isApart reports whether a file lies in a folder that is hidden, is for CI, or holds other people's code.
func isApart(name string) bool {
	folders := strings.Split(name, "/")
	return slices.ContainsFunc(folders[:len(folders)-1], func(folder string) bool {
		isHidden := folder[0] == '.' && folder != changesets
		return isHidden || slices.Contains([]string{"ci", "vendor", "third_party", "node_modules"}, folder)
	})
}

// isFixture tells a manifest that tests work on from that of a package of tests.
func isFixture(manifest string) bool {
	return weakening.IsTest(path.Dir(manifest)) ||
		strings.Contains(manifest, "fixtures/") || strings.Contains(manifest, "testdata/")
}

// A spot is a pattern for some of the names directly in a folder.
type spot struct{ folder, pattern string }

// sourcePatterns returns the allow rules for the code, the tests and the folders of documents.
func (l *layout) sourcePatterns() []string {
	var wanted, unwanted []spot
	for _, name := range l.files {
		if s, ok := l.spotOf(name); ok {
			wanted = append(wanted, s)
		}
	}
	patterns := l.spellAll(wanted)
	var compiled []glob.Pattern
	for _, pattern := range patterns {
		if p, err := glob.Compile(pattern); err == nil {
			compiled = append(compiled, p)
		}
	}
	for _, name := range l.files {
		folder, base := paths.Split(name)
		isCovered := func(p glob.Pattern) bool { return p.Covers(name) }
		if l.packages[folder] && isSetting(name) && slices.ContainsFunc(compiled, isCovered) {
			unwanted = append(unwanted, spot{folder, glob.Escape(base)})
		}
	}
	for _, pattern := range l.spellAll(unwanted) {
		patterns = append(patterns, "!./"+pattern)
	}
	return patterns
}

func isSetting(name string) bool {
	return toolchain.IsManifest(name) || toolchain.RoleOf(name) == toolchain.Source && !toolchain.IsCode(name)
}

// spotOf returns the widest spot that covers a file and no package, or false if the file calls for none.
func (l *layout) spotOf(name string) (s spot, ok bool) {
	folder, below := path.Dir(name), ""
	for !l.split[folder] {
		folder, below = paths.Split(folder)
	}
	isCode := l.isCode(name)
	byEnding := "*" + path.Ext(name)
	switch {
	case below == "":
		return spot{folder, byEnding}, isCode
	case below == changesets:
		return spot{folder, below + "/*.md"}, byEnding == "*.md"
	case slices.Contains(newsFolders, below):
		return spot{folder, below}, true
	case slices.Contains(settingsFolders, below):
		return spot{folder, below + "/**/" + byEnding}, isCode
	}
	pattern, canSpell := spell(below)
	isDocument := toolchain.RoleOf(name) == toolchain.Prose && strings.HasPrefix(below, "doc")
	return spot{folder, pattern}, canSpell && (isCode || isDocument || weakening.IsTest(name))
}

// spellAll returns sorted patterns. What several packages side by side have in common takes only one.
func (l *layout) spellAll(spots []spot) []string {
	siblings := map[spot]map[string]bool{}
	for _, s := range spots {
		common := spot{path.Dir(s.folder), s.pattern}
		if siblings[common] == nil {
			siblings[common] = map[string]bool{}
		}
		siblings[common][s.folder] = true
	}
	patterns := map[string]bool{}
	for common, folders := range siblings {
		isShared := len(folders) > 1 && !l.packages[common.folder]
		for folder := range folders {
			if above, ok := spell(common.folder); ok && isShared {
				patterns[above+"/*/"+common.pattern] = true
			} else if folder == "." {
				patterns[common.pattern] = true
			} else if own, ok := spell(folder); ok {
				patterns[own+"/"+common.pattern] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(patterns))
}

// testCommands returns those of the top folder, or if it has none, those of the outermost packages that have any.
func (l *layout) testCommands(dir string) (commands []string) {
	var covered []string
	for _, folder := range slices.Insert(slices.Sorted(maps.Keys(l.packages)), 0, ".") {
		if paths.WithinAny(folder, covered) {
			continue
		}
		for _, tool := range toolchain.WithPresets() {
			command := tool.Preset.TestCommandIn(os.DirFS(filepath.Join(dir, folder)))
			if command == "" {
				continue
			}
			if folder != "." {
				command = "cd " + shell.Quote("./"+folder) + " && " + command
			}
			commands = append(commands, command)
			covered = append(covered, folder)
		}
	}
	return commands
}

package policy

import (
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/lib/glob"
	"github.com/roguard/roguard/internal/lib/paths"
)

// grants is a preset ready for use.
type grants struct {
	Rule
	// roots are the folders that the patterns start from, the innermost first.
	roots                                   []string
	files, folders, data, notData, installs []matcher
}

func compilePreset(from preset, origin string) grants {
	compile := func(patterns []string) (compiled []matcher) {
		for _, text := range patterns {
			pattern, err := glob.Compile(text)
			if err != nil {
				panic(err) // the table is constant
			}
			compiled = append(compiled, matcher{glob: pattern})
		}
		return compiled
	}
	return grants{
		Rule: Rule{Kind: Preset, Pattern: from.name, Origin: origin}, roots: []string{"."},
		files: compile(from.files), folders: compile(from.folders),
		data: compile(from.data), notData: compile(from.notData), installs: compile(from.installs),
	}
}

func (g *grants) setRoots(roots []string) {
	g.roots = slices.SortedFunc(slices.Values(roots), func(a, b string) int { return len(b) - len(a) })
}

func (g *grants) allows(access Access, s subject) bool {
	for _, root := range g.roots {
		if root == "." {
			// Neither a branch called node_modules, nor a new repository whose config git would obey.
			return g.allowsBelowRoot(access, s) && !passesGit(s.path)
		}
		if rel, inside := paths.Relative(s.path, root); inside {
			return g.allowsBelowRoot(access, subject{path: rel, pairs: s.pairs})
		}
	}
	return false
}

func (g *grants) allowsBelowRoot(access Access, s subject) bool {
	switch {
	case covering(g.installs, s) != nil:
		return true
	case access == Symlink:
		return false
	case covering(g.data, s) != nil:
		return matching(g.notData, s) == nil
	case access == Folder:
		return matching(g.folders, s) != nil
	}
	return matching(g.files, s) != nil
}

func passesGit(path string) bool {
	for name := range strings.SplitSeq(path, "/") {
		if name == ".git" {
			return true
		}
	}
	return false
}

package policy

import (
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/lib/glob"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/toolchain"
)

// grants is a toolchain.Preset ready for use.
type grants struct {
	Rule
	// roots are the folders that the patterns start from, the innermost first.
	roots                                   []string
	files, folders, data, notData, installs []matcher
	// clones are the places of submodules that are yet to be cloned. They start from the top, whatever the roots.
	clones []matcher
}

func compilePreset(tool toolchain.Tool, origin string) grants {
	return grants{
		Rule:     Rule{Kind: Preset, Pattern: tool.Name, Origin: origin},
		roots:    []string{"."},
		files:    compilePresetPatterns(tool.Preset.Files),
		folders:  compilePresetPatterns(tool.Preset.Folders),
		data:     compilePresetPatterns(tool.Preset.Data),
		notData:  compilePresetPatterns(tool.Preset.NotData),
		installs: compilePresetPatterns(tool.Preset.Installs),
	}
}

func compilePresetPatterns(patterns []string) (compiled []matcher) {
	for _, text := range patterns {
		pattern, err := glob.Compile(text)
		if err != nil {
			panic(err) // The table is constant, and toolchain's tests compile all of it.
		}
		compiled = append(compiled, matcher{glob: pattern})
	}
	return compiled
}

func (g *grants) setRoots(roots []string) {
	length := func(root string) int { return len(strings.TrimSuffix(root+"/", "./")) }
	g.roots = slices.SortedFunc(slices.Values(roots), func(a, b string) int { return length(b) - length(a) })
}

func (g *grants) allows(access Access, s subject) bool {
	if covering(g.clones, s) != nil || access == Folder && passesGit(s.path) && leading(g.clones, s.path) != nil {
		return true
	}
	below, inside := g.belowRoot(s)
	if !inside || !g.allowsBelowRoot(access, below) {
		return false
	}
	// A preset for node_modules must grant neither a branch of that name, nor a new repository in that
	// folder, whose config git would obey.
	return g.Pattern == toolchain.GitPreset && below.path != s.path || !passesGit(s.path)
}

// belowRoot returns s as it is known from the innermost root that holds it.
func (g *grants) belowRoot(s subject) (below subject, inside bool) {
	for _, root := range g.roots {
		if root == "." {
			return s, true
		}
		if rel, inside := paths.Relative(s.path, root); inside {
			return subject{path: rel, pairs: s.pairs}, true
		}
	}
	return s, false
}

// fills reports whether s is or lies in one of the preset's build folders.
func (g *grants) fills(s subject) bool {
	s, inside := g.belowRoot(s)
	return inside && g.Pattern != toolchain.GitPreset &&
		(covering(g.installs, s) != nil || covering(g.data, s) != nil || covering(g.folders, s) != nil)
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

// passesGit reports whether any name in path is .git.
func passesGit(path string) bool { return paths.Passes(path, dotGit) }

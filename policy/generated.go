package policy

import (
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/lib/paths"
)

// Generated returns a test for git's own data and the presets' build folders. A
// preset counts if it is in force, or if auto would pick it, for which this looks
// at the disk. The test itself does not.
func (p *Policy) Generated() func(path string) bool {
	folders := buildFolders(func(from preset) bool { return p.isInForce(from) || slices.ContainsFunc(from.markers, p.holds) })
	git := ownGitFolder(p.dir)
	return func(path string) bool {
		return passesGit(path) || paths.Within(path, git) || covering(folders, subjectOf(path)) != nil
	}
}

// Disposable returns a test for the build folders that a preset in force names. Only
// what is in those may be destroyed without being saved.
func (p *Policy) Disposable() func(path string) bool {
	folders := buildFolders(p.isInForce)
	git := ownGitFolder(p.dir)
	return func(path string) bool {
		if len(folders) == 0 || paths.Within(path, git) {
			return false
		}
		// A branch may be called node_modules.
		aboveGit, _, _ := strings.Cut(path, "/.git/")
		return !strings.HasPrefix(path, ".git/") && covering(folders, subjectOf(aboveGit)) != nil
	}
}

func (p *Policy) isInForce(from preset) bool {
	return slices.ContainsFunc(p.presets, func(g grants) bool { return g.Pattern == from.name })
}

func buildFolders(counts func(preset) bool) (folders []matcher) {
	for _, from := range presets {
		if from.name != gitPreset && counts(from) {
			g := compilePreset(from, "")
			folders = slices.Concat(folders, g.folders, g.data, g.installs)
		}
	}
	return folders
}

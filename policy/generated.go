package policy

import (
	"os"
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/toolchain"
)

// Generated returns a test for git's own data and the presets' build folders. A
// preset counts if it is in force, or if auto would pick it, for which this looks
// at the disk. The test itself does not.
func (p *Policy) Generated() func(path string) bool {
	folders := buildFolders(func(tool toolchain.Tool) bool {
		return p.isInForce(tool) || tool.Preset.MarkerIn(os.DirFS(p.dir)) != ""
	})
	git := ownGitFolder(p.dir)
	if isGitFolder(p.dir) {
		git = "."
	}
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

func (p *Policy) isInForce(tool toolchain.Tool) bool {
	return slices.ContainsFunc(p.presets, func(g grants) bool { return g.Pattern == tool.Name })
}

func buildFolders(counts func(toolchain.Tool) bool) (folders []matcher) {
	for _, tool := range toolchain.WithPresets() {
		if from := tool.Preset; tool.Name != toolchain.GitPreset && counts(tool) {
			folders = append(folders, compilePresetPatterns(slices.Concat(from.Folders, from.Data, from.Installs))...)
		}
	}
	return folders
}

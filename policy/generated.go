package policy

import (
	"os"
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/toolchain"
)

// generated returns a test for git's own data, the presets' build folders and ignored build output. A preset counts if
// it is in force, or if the root has its marker, for which this looks at the disk. The test itself does not.
func (p *Policy) generated() func(path string) bool {
	presets := slices.Clone(p.presets)
	for _, tool := range toolchain.WithPresets() {
		if p.ignored == nil && tool.Preset.MarkerIn(os.DirFS(p.dir)) != "" {
			presets = append(presets, compilePreset(tool, ""))
		}
	}
	git := ownGitFolder(p.dir)
	if isGitFolder(p.dir) {
		git = "."
	}
	return func(path string) bool {
		if passesGit(path) || paths.Within(path, git) {
			return true
		}
		return anyFills(presets, path) && (p.checkouts == nil || !p.checkouts.tracks(path)) || p.ignored.isOutput(path)
	}
}

// disposable returns a test for what git does not track in the build folders that a preset in force names.
// Only that may be destroyed without being saved.
func (p *Policy) disposable() func(path string) bool {
	git := ownGitFolder(p.dir)
	return func(path string) bool {
		if p.checkouts == nil || paths.Within(path, git) {
			return false
		}
		// A branch may be called node_modules.
		aboveGit, _, _ := strings.Cut(path, "/.git/")
		return !strings.HasPrefix(path, ".git/") && anyFills(p.presets, aboveGit) && !p.checkouts.mayTrackWithin(path)
	}
}

func anyFills(presets []grants, path string) bool {
	s := subjectOf(path)
	for i := range presets {
		if presets[i].fills(s) {
			return true
		}
	}
	return false
}

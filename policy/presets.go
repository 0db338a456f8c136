package policy

import (
	"path"

	"github.com/roguard/roguard/internal/config"
	"github.com/roguard/roguard/internal/git"
	"github.com/roguard/roguard/internal/lib/lists"
	"github.com/roguard/roguard/internal/toolchain"
)

// usePresets puts the named presets in force, each once and in the order of toolchain's table.
func (p *Policy) usePresets(uses []config.Preset) {
	// The command line comes last and wins, because it can grant more than a file.
	byName := map[string]config.Preset{}
	for _, use := range uses {
		byName[use.Name] = use
	}
	// A default is meant for every project, and need not suit this one.
	if _, found := git.Find(p.dir); !found && byName[toolchain.GitPreset].IsDefault {
		delete(byName, toolchain.GitPreset)
	}
	autoUse, auto := byName[toolchain.AutoPreset]
	if len(byName) > 1 || len(byName) == 1 && byName[toolchain.GitPreset].Name == "" {
		p.checkouts = p.readCheckouts(p.surveyed())
	}
	if auto {
		p.packages = p.findPackages(p.surveyed())
		p.ignored = p.newIgnored(autoUse.Origin)
	}
	for _, tool := range toolchain.WithPresets() {
		var roots, markers []string
		for _, found := range p.packages {
			if found.Preset == tool.Name {
				roots = append(roots, found.Dir)
				markers = append(markers, path.Join(found.Dir, found.Marker))
			}
		}
		if use, named := byName[tool.Name]; named {
			p.usePreset(tool, use.Origin, append(roots, "."))
		} else if roots != nil {
			p.usePreset(tool, "auto: "+lists.Abbreviate(markers, 1), roots)
		}
	}
	if auto && p.packages == nil && !p.surveyed().has(".", git.IgnoreFile) && !autoUse.IsDefault {
		p.warnf("preset auto (%s) picked nothing: the folder has no .gitignore, go.mod, package.json, pyproject.toml, "+
			"Cargo.toml or the like", autoUse.Origin)
	}
}

// usePreset anchors a preset's patterns at each of roots.
func (p *Policy) usePreset(tool toolchain.Tool, origin string, roots []string) {
	g := compilePreset(tool, origin)
	if tool.Name == toolchain.GitPreset {
		p.placeGit(&g)
	} else {
		g.setRoots(roots)
	}
	p.presets = append(p.presets, g)
	p.useTrees(g.Rule, tool.Preset.Trees, roots)
	p.addCaches(g.Rule, tool.Preset.Caches)
}

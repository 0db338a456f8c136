package policy

import (
	"os"

	"github.com/roguard/roguard/internal/config"
	"github.com/roguard/roguard/internal/git"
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
	picked := false
	for _, tool := range toolchain.WithPresets() {
		var marker string
		if auto {
			marker = tool.Preset.MarkerIn(os.DirFS(p.dir))
		}
		picked = picked || marker != ""
		if use, named := byName[tool.Name]; named {
			p.usePreset(tool, use.Origin)
		} else if marker != "" {
			p.usePreset(tool, "auto: "+marker)
		}
	}
	if auto && !picked && !autoUse.IsDefault {
		p.warnf("preset auto (%s) picked nothing: the folder has no go.mod, package.json, pyproject.toml, "+
			"Cargo.toml or the like", autoUse.Origin)
	}
}

func (p *Policy) usePreset(tool toolchain.Tool, origin string) {
	g := compilePreset(tool, origin)
	if tool.Name == toolchain.GitPreset {
		p.placeGit(&g)
	}
	p.presets = append(p.presets, g)
	p.addCaches(g.Rule, tool.Preset.Caches)
}

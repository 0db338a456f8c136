package policy

import (
	"fmt"
	"os"
	"slices"

	"github.com/roguard/roguard/internal/toolchain"
)

// A presetUse is a preset's name as the user gave it, and where.
type presetUse struct{ name, origin string }

// A cache is a toolchain.Cache.
type cache struct{ from, parts []string }

// usePresets puts the named presets in force, each once and in the order of toolchain's table.
func (p *Policy) usePresets(uses []presetUse) error {
	known := append([]string{toolchain.AutoPreset}, toolchain.PresetNames()...)
	// The command line comes last and wins, because it can grant more than a file.
	origins := map[string]string{}
	for _, use := range uses {
		if !slices.Contains(known, use.name) {
			return fmt.Errorf("%s: %w", use.origin, unknown("preset", use.name, known))
		}
		origins[use.name] = use.origin
	}
	autoOrigin, auto := origins[toolchain.AutoPreset]
	picked := false
	for _, tool := range toolchain.WithPresets() {
		var marker string
		if auto {
			marker = tool.Preset.MarkerIn(os.DirFS(p.dir))
		}
		picked = picked || marker != ""
		if origin, named := origins[tool.Name]; named {
			p.usePreset(tool, origin)
		} else if marker != "" {
			p.usePreset(tool, "auto: "+marker)
		}
	}
	if auto && !picked {
		p.warnf("preset auto (%s) picked nothing: the folder has no go.mod, package.json, pyproject.toml, "+
			"Cargo.toml or the like", autoOrigin)
	}
	return nil
}

func (p *Policy) usePreset(tool toolchain.Tool, origin string) {
	g := compilePreset(tool, origin)
	if tool.Name == toolchain.GitPreset {
		p.placeGit(&g)
	}
	p.presets = append(p.presets, g)
	for _, c := range tool.Preset.Caches {
		p.addCaches(g.Rule, []cache{{c.From, c.Parts}})
	}
}

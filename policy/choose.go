package policy

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

type presetUse struct{ name, origin string }

// usePresets puts the named presets in force, each once and in the table's order.
func (p *Policy) usePresets(uses []presetUse) error {
	known := []string{autoPreset}
	for _, preset := range presets {
		known = append(known, preset.name)
	}
	// The command line comes last and wins, because it can grant more than a file.
	origins := map[string]string{}
	for _, use := range uses {
		if !slices.Contains(known, use.name) {
			return fmt.Errorf("%s: %w", use.origin, unknown("preset", use.name, known))
		}
		origins[use.name] = use.origin
	}
	autoOrigin, auto := origins[autoPreset]
	recognised := false
	for _, preset := range presets {
		origin, wanted := origins[preset.name]
		if at := slices.IndexFunc(preset.markers, p.holds); auto && at >= 0 {
			if recognised = true; !wanted {
				origin, wanted = "auto: "+preset.markers[at], true
			}
		}
		if !wanted {
			continue
		}
		g := compilePreset(preset, origin)
		if preset.name == gitPreset {
			p.placeGit(&g)
		}
		p.presets = append(p.presets, g)
		p.addCaches(g.Rule, preset.caches)
	}
	if auto && !recognised {
		p.warnf("preset auto (%s) picked nothing: the folder has no go.mod, package.json, pyproject.toml, Cargo.toml or the like", autoOrigin)
	}
	return nil
}

func (p *Policy) holds(name string) bool {
	_, err := os.Stat(filepath.Join(p.dir, name))
	return err == nil
}

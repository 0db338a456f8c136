package policy

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/toolchain"
)

// A projectPackage is a folder of the project that has the marker of a preset.
type projectPackage struct {
	// Dir is relative to the guarded folder, and "." for that itself.
	Dir string
	// Preset is the preset's name, and Marker that of the file in Dir for which it was picked.
	Preset, Marker string
}

// sampleFolders hold the input of tests, in which a lock file or a build folder is part of what is expected.
var sampleFolders = []string{"testdata", "fixtures", "__fixtures__", "test-fixtures"}

// findPackages passes over dependencies, build output, nested repositories and whatever else is ignored.
func (p *Policy) findPackages(s *survey) (found []projectPackage) {
	tools := toolchain.WithPresets()
	for _, folder := range s.folders {
		for _, tool := range tools {
			i := slices.IndexFunc(tool.Preset.Markers, func(marker string) bool { return s.has(folder, marker) })
			if i >= 0 && p.mayBePackage(folder) {
				found = append(found, projectPackage{Dir: folder, Preset: tool.Name, Marker: tool.Preset.Markers[i]})
			}
		}
	}
	depth := func(p projectPackage) int { return strings.Count(path.Join(p.Dir, p.Marker), "/") }
	slices.SortStableFunc(found, func(a, b projectPackage) int { return cmp.Compare(depth(a), depth(b)) })
	return found
}

func (p *Policy) mayBePackage(folder string) bool {
	line, _ := p.checkouts.match(folder, true)
	isBuilt := line != nil || toolchain.InBuildFolder(folder)
	return !paths.Passes(folder, sampleFolders...) && (!isBuilt || p.checkouts.mayTrackWithin(folder))
}

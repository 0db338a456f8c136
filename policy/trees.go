package policy

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/roguard/roguard/internal/lib/lists"
	"github.com/roguard/roguard/internal/toolchain"
)

// useTrees grants each of a preset's Trees below those of its roots where the name is not the project's own.
func (p *Policy) useTrees(rule Rule, trees, roots []string) {
	for _, tree := range trees {
		g := grants{Rule: rule, installs: compilePresetPatterns([]string{tree})}
		g.setRoots(lists.Without(roots, func(root string) bool { return !p.isFreeForBuilds(path.Join(root, tree)) }))
		p.presets = append(p.presets, g)
	}
}

func (p *Policy) isFreeForBuilds(folder string) bool {
	name := filepath.Join(p.dir, folder)
	if info, err := os.Lstat(name); err != nil || !info.IsDir() {
		return errors.Is(err, fs.ErrNotExist)
	}
	if p.checkouts.mayTrackWithin(folder) {
		return false
	}
	entries, err := os.ReadDir(name)
	isMark := func(entry fs.DirEntry) bool { return slices.Contains(toolchain.FolderMarks, entry.Name()) }
	return err == nil && (len(entries) == 0 || slices.ContainsFunc(entries, isMark))
}

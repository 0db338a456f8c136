package run

import (
	"os"

	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/toolchain"
)

// unwatched returns the toolchains and caches that are read without passing the gate, so that no build feels it.
func (r *run) unwatched() (folders []string) {
	for _, named := range append(toolchain.HotFolders(), r.evidence.Installations()...) {
		if info, err := os.Stat(named); err != nil || !info.IsDir() {
			continue
		}
		if folder, err := paths.Resolve(named); err == nil && r.config.Policy.MayGoUnwatched(folder) {
			folders = append(folders, folder)
		}
	}
	return folders
}

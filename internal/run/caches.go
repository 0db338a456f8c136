package run

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/enforce/sandbox"
	"github.com/roguard/roguard/internal/toolchain"
)

// sortCaches tells the sandbox what is to become of the writes to each cache.
func (r *run) sortCaches(spec *sandbox.Spec) {
	sorted := &spec.Caches
	for _, cache := range toolchain.Caches() {
		for _, folder := range cache.Folders() {
			switch cache.Sharing {
			case toolchain.Layered:
				sorted.Layered = append(sorted.Layered, folder)
			case toolchain.Shared:
				sorted.Shared = append(sorted.Shared, folder)
			case toolchain.Growing:
				sorted.Shared = append(sorted.Shared, folder)
				sorted.Layered = append(sorted.Layered, installsIn(folder)...)
			case toolchain.Inert:
				sorted.Inert = append(sorted.Inert, folder)
			case toolchain.Service:
				if target := resolved(folder); target != nil && slices.Contains(r.config.Policy.Caches(), target[0]) {
					spec.Services = append(spec.Services, folder)
				}
			}
		}
	}
}

// installsIn leaves out the hidden folders, from which a tool moves a new install into place.
func installsIn(cache string) (folders []string) {
	entries, _ := os.ReadDir(cache) // It need not exist.
	for _, entry := range entries {
		if entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") {
			folders = append(folders, filepath.Join(cache, entry.Name()))
		}
	}
	return folders
}

package paths

import (
	"os"
	"path/filepath"
)

// LinksIn returns where each symbolic link directly in a folder ends, by its name. It leaves out the broken ones.
func LinksIn(folder string) map[string]string {
	targets := map[string]string{}
	entries, _ := os.ReadDir(folder) // One that is missing has none.
	for _, entry := range entries {
		if entry.Type() != os.ModeSymlink {
			continue
		}
		if target, err := filepath.EvalSymlinks(filepath.Join(folder, entry.Name())); err == nil {
			targets[entry.Name()] = target
		}
	}
	return targets
}

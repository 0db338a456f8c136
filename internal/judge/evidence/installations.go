package evidence

import (
	"path/filepath"

	"github.com/roguard/roguard/internal/client/registry"
	"github.com/roguard/roguard/internal/lib/paths"
)

// Installations returns the folders that hold nothing but the clients' programs, as far as they are known.
func (s *Start) Installations() (folders []string) {
	for _, file := range registry.Collect(s.installationOf) {
		// A client that installs itself keeps a program for each version, of hundreds of megabytes.
		resolved, _ := paths.Resolve(file)
		if folder := filepath.Dir(resolved); filepath.Base(folder) == "versions" {
			file = folder
		}
		folders = append(folders, file)
	}
	return folders
}

package audit

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/roguard/roguard/internal/lib/paths"
)

// RunsHere is Runs for those that guarded the current folder, or else the nearest one above it that has any.
func RunsHere() ([]string, error) {
	dir, err := paths.Resolve(".")
	if err != nil {
		return nil, fmt.Errorf("cannot tell the current folder: %w; change to the project", err)
	}
	for ; ; dir = filepath.Dir(dir) {
		runsFolder, err := runsFolderOf(dir)
		if err != nil {
			return nil, err
		}
		entries, _ := fs.Glob(os.DirFS(runsFolder), "*")
		if folders := resolveEntries(runsFolder, entries); folders != nil || dir == filepath.Dir(dir) {
			return folders, nil
		}
	}
}

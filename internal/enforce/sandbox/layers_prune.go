package sandbox

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/roguard/roguard/audit"
)

// PruneLayers removes the sets of layers that no run is using, but for the usable ones of the projects to keep.
// It returns how many went and their size. With dryRun it only counts them.
func PruneLayers(keep []string, dryRun bool) (sets int, bytes int64, err error) {
	store, err := audit.Store()
	if err != nil {
		return 0, 0, err
	}
	for _, folder := range pathsIn(filepath.Join(store, layersFolder), -1) {
		isOf := func(dir string) bool { return strings.Contains(filepath.Base(folder), projectMark(dir)) }
		// One without layers may be that of a run which has just made it, and is about to lock it.
		if isUsableSet(folder) && (slices.ContainsFunc(keep, isOf) || isMissing(filepath.Join(folder, uppers))) {
			continue
		}
		set := lockSet(folder)
		if set == nil {
			continue
		}
		size := sizeOf(folder)
		var failure error
		if !dryRun {
			failure = set.remove()
		}
		_ = set.folder.Close()
		if err = errors.Join(err, failure); failure == nil {
			sets++
			bytes += size
		}
	}
	return sets, bytes, err
}

func sizeOf(folder string) (bytes int64) {
	_ = filepath.WalkDir(folder, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			if info, err := entry.Info(); err == nil {
				bytes += info.Size()
			}
		}
		return nil // What cannot be read is not counted.
	})
	return bytes
}

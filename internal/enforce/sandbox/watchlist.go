package sandbox

import (
	"io/fs"
	"maps"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/roguard/roguard/internal/lib/paths"
)

// A watchlist holds what should stay as it is, though it lies in a writable path.
// Landlock cannot keep it so. Nor can a mount, if it does not exist yet or is
// replaced from outside.
type watchlist map[string]fingerprint

// A fingerprint has the change time of a path and of all beneath it.
type fingerprint map[string]unix.Timespec

func newWatchlist(v *view) watchlist {
	list := watchlist{}
	for _, path := range v.ReadOnly {
		if v.isWritable(path) {
			list[path] = v.fingerprint(path)
		}
	}
	return list
}

func (v *view) fingerprint(root string) fingerprint {
	const maxNames = 2000 // a client's own installation may be there
	times := fingerprint{}
	_ = filepath.WalkDir(root, func(path string, _ fs.DirEntry, _ error) error {
		var stat unix.Stat_t
		if !paths.WithinAny(path, v.Exempt) && unix.Lstat(path, &stat) == nil {
			times[path] = stat.Ctim
		}
		if len(times) >= maxNames {
			return fs.SkipAll
		}
		return nil
	})
	return times
}

func (list watchlist) warnings(v *view) (warnings []string) {
	for _, path := range slices.Sorted(maps.Keys(list)) {
		if !maps.Equal(v.fingerprint(path), list[path]) {
			warnings = append(warnings, path+" was made or changed during the run, by the command or from outside; "+
				"it takes effect unguarded, so review it")
		}
	}
	return warnings
}

package mount

import (
	"fmt"
	"maps"
	"slices"

	"golang.org/x/sys/unix"
)

// A watchlist holds the paths that should stay as they are, but that the tier
// cannot keep so: what does not exist cannot be made read-only.
type watchlist map[string]unix.Timespec

func (p *plan) watchlist() watchlist {
	list := watchlist{}
	for _, path := range p.View.Frozen {
		if p.View.isWritable(path) && (p.isShared() || isMissing(path)) {
			list[path] = changeTime(path)
		}
	}
	return list
}

// changeTime is zero for what is missing.
func changeTime(path string) unix.Timespec {
	var stat unix.Stat_t
	_ = unix.Lstat(path, &stat)
	return stat.Ctim
}

func (list watchlist) warnings() (warnings []string) {
	for _, path := range slices.Sorted(maps.Keys(list)) {
		if changeTime(path) != list[path] {
			warnings = append(warnings, fmt.Sprintf("%s was made or changed during the run; review it, since it takes effect unguarded", path))
		}
	}
	return warnings
}

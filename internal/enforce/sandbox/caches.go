package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/enforce/mountpoint"
	"github.com/roguard/roguard/internal/lib/lists"
	"github.com/roguard/roguard/internal/lib/paths"
)

// A cache holds code that the user's other work runs, unguarded. So a run's writes go to a layer, or else are reported.

// Caches sorts the folders that tools write. It makes none of them writable.
type Caches struct {
	// Layered get a layer, if the tier can make one.
	Layered []string
	// Shared are reported if they change. So is all else in the user's cache folder, but for Inert.
	Shared, Inert []string
}

// findCaches keeps those that the command can write, and that the user has not opened by name.
func (v *view) findCaches(given Caches, allowed []string) {
	keep := func(folders ...string) []string {
		return lists.Without(existing(v.resolved(folders...)), func(folder string) bool {
			return v.isAllWritable() || !v.isWritable(folder) || paths.WithinAny(folder, allowed)
		})
	}
	v.caches = Caches{Layered: keep(given.Layered...), Shared: keep(given.Shared...), Inert: v.resolved(given.Inert...)}
	general, _ := os.UserCacheDir() // Without one, there is none to write in.
	v.generalCaches = keep(general)
	for _, state := range systemCaches() {
		v.generalCaches = append(v.generalCaches, keep(state.Path)...)
	}
}

// layerable returns the caches that should get a layer, and in which it would cover nothing that must stay shared.
func (v *view) layerable(allowed []string, mounts mountpoint.Table) []string {
	shared := slices.Concat(allowed, v.caches.Shared, v.rootPaths(), v.resolved(paths.Temporary()...))
	var points []string
	for _, mount := range mounts {
		points = append(points, mount.Mountpoint)
	}
	return paths.Outermost(lists.Without(v.caches.Layered, func(cache string) bool {
		return slices.Contains(shared, cache) || len(beneath(cache, shared))+len(beneath(cache, points)) > 0
	}))
}

// A cache may hold millions of files, so only the names nearest to its top are looked at.
const (
	namesInKnownCache = 2000
	namesInOtherCache = 100
)

// reviewCaches says which caches have changed on the disk. layered are those that did get a layer.
func (v *view) reviewCaches(layered []string, since time.Time) audit.Caches {
	review := audit.Caches{Layered: layered}
	known := slices.Concat(v.caches.Layered, v.caches.Shared, v.caches.Inert)
	for _, cache := range slices.Concat(v.caches.Layered, v.caches.Shared) {
		if paths.WithinAny(cache, layered) {
			continue
		}
		switch changed, sawAll := glance(cache, since, namesInKnownCache, known); {
		case changed:
			review.Changed = append(review.Changed, cache)
		case !sawAll:
			review.Unknown = append(review.Unknown, cache)
		}
	}
	for _, general := range v.generalCaches {
		for _, cache := range lists.Without(pathsIn(general, -1), isAmong(known)) {
			if changed, _ := glance(cache, since, namesInOtherCache, known); changed {
				review.Changed = append(review.Changed, cache)
			}
		}
	}
	slices.Sort(review.Changed)
	review.Changed = slices.Compact(review.Changed)
	return review
}

// glance looks for a change time, which no process can set, in the most names that lie nearest to top.
func glance(top string, since time.Time, most int, skipped []string) (changed, sawAll bool) {
	queue := []string{top}
	sawAll = true
	for i := 0; i < len(queue); i++ {
		var stat unix.Stat_t
		if i > 0 && slices.Contains(skipped, queue[i]) || unix.Lstat(queue[i], &stat) != nil {
			continue
		}
		if stat.Ctim.Nano() > since.UnixNano() {
			return true, false
		}
		if stat.Mode&unix.S_IFMT == unix.S_IFDIR && sawAll {
			queue = append(queue, pathsIn(queue[i], most-len(queue)+1)...)
			sawAll = len(queue) <= most
		}
	}
	return false, sawAll
}

// pathsIn returns at most so many of a folder's entries, or all for -1.
func pathsIn(folder string, most int) (entries []string) {
	// The command may have left a pipe in the folder's place, which would block the open.
	file, err := os.OpenFile(folder, os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return nil
	}
	defer file.Close()
	names, _ := file.Readdirnames(most) // An empty folder gives io.EOF.
	for _, name := range names {
		entries = append(entries, filepath.Join(folder, name))
	}
	return entries
}

func isAmong(all []string) func(string) bool {
	return func(path string) bool { return slices.Contains(all, path) }
}

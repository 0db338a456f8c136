package fuse

import (
	"errors"
	"fmt"
	"slices"
	"syscall"
	"time"

	"github.com/roguard/roguard/fuse/internal/watch"
	"github.com/roguard/roguard/internal/lib/realfs"
)

// How long the kernel may trust a name, its absence or its attributes. It is
// long only where a watch will tell us of an edit from outside the mount.
const (
	watchedTime   = time.Hour
	unwatchedTime = 50 * time.Millisecond
)

// maxAbsences bounds the missing names that we remember in order to expire them.
const maxAbsences = 100_000

type folderWatch struct {
	tried, active bool
	id            watch.ID
	of            realfs.ID
}

// Guarded by nodeTable.mu.
type watches struct {
	watcher *watch.Watcher // nil if there is none
	// folders has several nodes for a folder that was moved from outside, or is bound twice.
	folders   map[watch.ID][]*node
	warned    []watch.Limit
	hasFailed bool
}

// usable returns the watcher, or nil if nothing can be learnt from it.
func (w *watches) usable() *watch.Watcher {
	if w.hasFailed {
		return nil
	}
	return w.watcher
}

// cacheTime is for the names in folder n.
func (n *node) cacheTime() time.Duration {
	if n.folder.watch.active {
		return watchedTime
	}
	return unwatchedTime
}

// nameTime is for one name in folder n, or its absence.
func (n *node) nameTime(name string) time.Duration {
	if isSQLiteSidecar(name) {
		return 0
	}
	return n.cacheTime()
}

func (t *nodeTable) attrTime(n *node, stat *realfs.Stat) time.Duration {
	switch {
	case stat.IsLinked(), t.removed.shared[stat.ID()] > 0:
		// The kernel takes the names for separate files, and would not see a change through one in another.
		return 0
	case n.folder != nil:
		return n.cacheTime()
	case n.detached:
		return unwatchedTime
	}
	return n.parent.nameTime(n.name)
}

// cachedFile reports whether the kernel knows a name for a regular file, and has had no cause to doubt
// its attributes. git looks every tracked file up before it lists the folder.
func (t *nodeTable) cachedFile(at *place) (realfs.ID, bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	n := at.parent.folder.children[at.name]
	if n == nil || !at.parent.folder.watch.active {
		return realfs.ID{}, false
	}
	return n.file, n.fileType == syscall.S_IFREG && n.lookups > 0 && n.role == nil && n.opened == neverOpened && !n.hadWriter && !n.suspected
}

// noteAbsence returns for how long the kernel may take name for missing.
func (t *nodeTable) noteAbsence(parent *node, name string) time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.dropAbsence(parent, name)
	if longest := parent.nameTime(name); longest < watchedTime || t.absences >= maxAbsences {
		return min(longest, unwatchedTime)
	}
	if parent.folder.absent == nil {
		parent.folder.absent = map[string]struct{}{}
	}
	parent.folder.absent[name] = struct{}{}
	t.absences++
	return watchedTime
}

func (t *nodeTable) dropAbsence(parent *node, name string) {
	if _, known := parent.folder.absent[name]; known {
		delete(parent.folder.absent, name)
		t.absences--
	}
}

// watchFolder tries once to have n watched, and reports whether it just did.
func (fs *filesystem) watchFolder(n *node, folder realfs.Folder) (began bool) {
	if fs.foldsIn(n) {
		return false // An event names one spelling, and the kernel may have cached any.
	}
	var err error
	fs.nodes.with(func() { began, err = fs.nodes.watch(n, folder) })
	if err != nil {
		fs.warnUnwatched(err)
	}
	return began
}

func (t *nodeTable) watch(n *node, folder realfs.Folder) (began bool, err error) {
	// Only a watch on its parent tells that a folder was moved away.
	if n.folder.watch.tried || t.watches.usable() == nil || n.parent != nil && !n.parent.folder.watch.active {
		return false, nil
	}
	n.folder.watch.tried = true
	stat, err := folder.Stat()
	if err != nil {
		return false, err
	}
	id, err := t.watches.watcher.Add(folder)
	if err != nil {
		return false, err
	}
	n.folder.watch = folderWatch{tried: true, active: true, id: id, of: stat.ID()}
	t.watches.folders[id] = append(t.watches.folders[id], n)
	return true, nil
}

// unwatch gives up a watch that n has, or had.
func (t *nodeTable) unwatch(n *node, was folderWatch) {
	if !was.active || t.watches.watcher == nil {
		return
	}
	nodes := t.watches.folders[was.id]
	if i := slices.Index(nodes, n); i >= 0 {
		nodes = slices.Delete(nodes, i, i+1)
	}
	if t.watches.folders[was.id] = nodes; len(nodes) == 0 {
		delete(t.watches.folders, was.id)
		t.watches.watcher.Remove(was.id)
	}
}

// warnUnwatched says once for each cause why the mount has become slower.
func (fs *filesystem) warnUnwatched(cause error) {
	limit, isNews := errors.AsType[watch.Limit](cause)
	fs.nodes.with(func() {
		if isNews = isNews && !slices.Contains(fs.nodes.watches.warned, limit); isNews {
			fs.nodes.watches.warned = append(fs.nodes.watches.warned, limit)
		}
	})
	if !isNews {
		return
	}
	if err := fs.log.Warn(fmt.Sprintf("some folders are cached for only %v, which is slower: %v", unwatchedTime, limit)); err != nil {
		_ = fs.server.stop(err)
	}
}

package fuse

import (
	"errors"
	"fmt"
	"slices"
	"syscall"
	"time"

	"github.com/roguard/roguard/internal/lib/realfs"
	"github.com/roguard/roguard/internal/lib/watch"
)

// How long the kernel may trust a name, a negative entry or attributes. It is
// long only where a watch will tell us of an edit from outside the mount.
const (
	watchedTime   = time.Hour
	unwatchedTime = 50 * time.Millisecond
)

// maxNegatives bounds the negative entries that we remember in order to expire them.
const maxNegatives = 100_000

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
	// isEchoed says that watchers in the mount are told of what these report.
	isEchoed bool
}

// usableLocked returns the watcher, or nil if nothing can be learnt from it.
func (w *watches) usableLocked() *watch.Watcher {
	if w.hasFailed {
		return nil
	}
	return w.watcher
}

// cacheTimeLocked is for the names in folder n.
func (n *node) cacheTimeLocked() time.Duration {
	if n.folder.watch.active {
		return watchedTime
	}
	return unwatchedTime
}

// nameTimeLocked is for one name in folder n, even if it is missing.
func (n *node) nameTimeLocked(name string) time.Duration {
	if isSQLiteSidecar(name) {
		return 0
	}
	return n.cacheTimeLocked()
}

func (t *nodeTable) attrTimeLocked(n *node, stat *realfs.Stat) time.Duration {
	switch {
	case stat.IsLinked(), t.removed.shared[stat.ID()] > 0:
		// The kernel takes the names for separate files, and would not see a change through one in another.
		return 0
	case n.isShared:
		return 0
	case n.folder != nil && t.watches.isEchoed && t.awaitsWatchLocked(n):
		// All that we see of a watcher in the mount is that the kernel checks its permission to read the folder.
		return 0
	case n.folder != nil:
		return n.cacheTimeLocked()
	case n.detached:
		return unwatchedTime
	}
	return n.parent.nameTimeLocked(n.name)
}

// cachedFile reports whether the kernel knows a name for a regular file, and has had no cause to doubt
// its attributes. git looks every tracked file up before it lists the folder.
func (t *nodeTable) cachedFile(at *dentry) (realfs.ID, bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	n := at.parent.folder.children[at.name]
	if n == nil || !at.parent.folder.watch.active {
		return realfs.ID{}, false
	}
	isUntouched := n.opened == neverOpened && !n.hadWriter && !n.suspected
	return n.file, n.fileType == syscall.S_IFREG && n.lookups > 0 && n.role == nil && isUntouched
}

// noteNegative returns for how long the kernel may take name for missing.
func (t *nodeTable) noteNegative(parent *node, name string) time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.dropNegativeLocked(parent, name)
	if longest := parent.nameTimeLocked(name); longest < watchedTime || t.negatives >= maxNegatives {
		return min(longest, unwatchedTime)
	}
	if parent.folder.negative == nil {
		parent.folder.negative = map[string]struct{}{}
	}
	parent.folder.negative[name] = struct{}{}
	t.negatives++
	return watchedTime
}

func (t *nodeTable) dropNegativeLocked(parent *node, name string) {
	if _, known := parent.folder.negative[name]; known {
		delete(parent.folder.negative, name)
		t.negatives--
	}
}

// watchFolder tries once to have n watched, and reports whether it just did.
func (fs *filesystem) watchFolder(n *node, folder realfs.Folder) (began bool) {
	var isDue bool
	fs.nodes.with(func() { isDue = fs.nodes.awaitsWatchLocked(n) })
	if !isDue || fs.foldsIn(n) {
		return false // Where names fold, an event has one spelling, and the kernel may have cached any.
	}
	stat, err := folder.Stat()
	if err == nil {
		err = watch.Supports(folder)
	}
	fs.nodes.with(func() {
		if !fs.nodes.awaitsWatchLocked(n) {
			return
		}
		n.folder.watch.tried = true
		if err == nil {
			err = fs.nodes.watchLocked(n, folder, stat.ID())
			began = err == nil
		}
	})
	if err != nil {
		fs.warnUnwatched(err)
	}
	return began
}

func (t *nodeTable) awaitsWatchLocked(n *node) bool {
	// Only a watch on its parent tells that a folder was moved away.
	isParentWatched := n.parent == nil || n.parent.folder.watch.active
	return !n.folder.watch.tried && isParentWatched && !n.role.isStaged() && t.watches.usableLocked() != nil
}

func (t *nodeTable) watchLocked(n *node, folder realfs.Folder, file realfs.ID) error {
	id, err := t.watches.watcher.Add(folder)
	if err == nil {
		n.folder.watch = folderWatch{tried: true, active: true, id: id, of: file}
		t.watches.folders[id] = append(t.watches.folders[id], n)
	}
	return err
}

// unwatchLocked gives up a watch that n has, or had.
func (t *nodeTable) unwatchLocked(n *node, was folderWatch) {
	if !was.active || t.watches.watcher == nil {
		return
	}
	nodes := t.watches.folders[was.id]
	if i := slices.Index(nodes, n); i >= 0 {
		nodes = slices.Delete(nodes, i, i+1)
	}
	t.watches.folders[was.id] = nodes
	if len(nodes) == 0 {
		delete(t.watches.folders, was.id)
		t.watches.watcher.Remove(was.id)
	}
}

// warnUnwatched says once for each cause why the mount has become slower. In a root without a scan that is expected.
func (fs *filesystem) warnUnwatched(cause error) {
	if !fs.tracker.IsWhole() {
		return
	}
	limit, isNews := errors.AsType[watch.Limit](cause)
	fs.nodes.with(func() {
		isNews = isNews && !slices.Contains(fs.nodes.watches.warned, limit)
		if isNews {
			fs.nodes.watches.warned = append(fs.nodes.watches.warned, limit)
		}
	})
	if !isNews {
		return
	}
	warning := fmt.Sprintf("some folders are cached for only %v, which is slower: %v", unwatchedTime, limit)
	if err := fs.log.Warn(warning); err != nil {
		fs.server.fail(err)
	}
}

package fuse

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/roguard/roguard/fuse/internal/watch"
	"github.com/roguard/roguard/internal/lib/realfs"
)

// This file keeps the kernel's caches true to edits from outside the mount.
// Watches also report our own changes. For those it expires only attributes and
// listings, which waits for no request.

// gatherTime lets a burst of events fold into one batch.
const gatherTime = 10 * time.Millisecond

// startWatching returns a function that ends the work, and waits for that.
func (fs *filesystem) startWatching() (end func()) {
	if fs.folds {
		return func() {} // No folder could be watched.
	}
	watcher, err := watch.New()
	if err != nil {
		fs.warnUnwatched(err)
		return func() {}
	}
	fs.nodes.watches.watcher, fs.nodes.watches.folders = watcher, map[watch.ID][]*node{}
	var running sync.WaitGroup
	running.Go(func() {
		for watcher.Wait() {
			fs.catchUp()
			time.Sleep(gatherTime)
		}
	})
	return sync.OnceFunc(func() {
		watcher.Interrupt()
		running.Wait()
	})
}

// catchUp acts on all that the watches have reported so far. It may wait for requests.
func (fs *filesystem) catchUp() {
	fs.catchingUp.Lock()
	defer fs.catchingUp.Unlock()
	var watcher *watch.Watcher
	fs.nodes.with(func() { watcher = fs.nodes.watches.usable() })
	if watcher == nil {
		return
	}
	events, err := watcher.Read()
	if err != nil {
		fs.giveUpWatching(watcher, err)
		return
	}
	if len(events) == 0 {
		return
	}
	// A request that looked at the disk before these events has yet to note what it told the kernel.
	fs.names.Lock()
	fs.names.Unlock() //nolint:staticcheck // a barrier
	stale := staleNodes{}
	for _, e := range events {
		fs.notice(e, stale)
	}
	fs.expire(stale)
}

// giveUpWatching has all that the kernel was told to keep for long expire. From then on it is kept only briefly.
func (fs *filesystem) giveUpWatching(watcher *watch.Watcher, cause error) {
	watcher.Interrupt()
	// No request may be between learning that its folder is watched and noting what it tells the kernel.
	fs.names.Lock()
	fs.nodes.with(func() {
		fs.nodes.watches.hasFailed = true
		for _, n := range fs.nodes.nodes {
			if n.folder != nil {
				n.folder.watch = folderWatch{}
			}
		}
	})
	fs.names.Unlock()
	fs.recheckAll(fs.nodes.root)
	fs.warnUnwatched(watch.Limit("inotify has stopped reporting changes: " + cause.Error()))
}

func (t *nodeTable) closeWatcher() {
	var watcher *watch.Watcher
	t.with(func() { watcher, t.watches.watcher = t.watches.watcher, nil })
	if watcher != nil {
		watcher.Close()
	}
}

// staleNodes gathers what to expire, so that each is told once: its attributes,
// and where the value is true its content.
type staleNodes map[*node]bool

func (s staleNodes) add(n *node, content bool) { s[n] = s[n] || content }

func (fs *filesystem) expire(stale staleNodes) {
	for n, content := range stale {
		fs.device.expire(n.id, content)
	}
}

func (fs *filesystem) notice(e watch.Event, stale staleNodes) {
	if e.What == watch.Missed {
		fs.recheckAll(fs.nodes.root)
		return
	}
	var folders []*node
	fs.nodes.with(func() { folders = slices.Clone(fs.nodes.watches.folders[e.Folder]) })
	for _, folder := range folders {
		switch {
		case e.What == watch.Ended:
			fs.recheckAll(folder)
		case e.Name == "":
			stale.add(folder, false)
		case e.What == watch.Renamed:
			fs.recheckName(folder, e.Name)
			fs.suspectFile(folder, e.Name, false, stale)
			stale.add(folder, true)
		default:
			fs.suspectFile(folder, e.Name, e.What == watch.Written, stale)
		}
	}
}

// suspectFile has a file's attributes expire. The kernel then drops its content too,
// at the next read, if its size or time has changed.
func (fs *filesystem) suspectFile(folder *node, name string, written bool, stale staleNodes) {
	var n *node
	var content bool
	fs.nodes.with(func() {
		if n = folder.folder.children[name]; n == nil {
			return
		}
		if n.suspected = true; written && n.opened != neverOpened {
			// That would miss a mapping, and an edit that puts the time back.
			n.opened, content = outdated, len(n.handles) > 0 && !n.hadWriter
		}
	})
	if n != nil {
		stale.add(n, content)
	}
}

// recheckName has the kernel look a name up again if it is wrong about it.
func (fs *filesystem) recheckName(folder *node, name string) {
	// A change of ours that is under way looks the same, until it is waited for.
	wrong, moved := fs.compare(fs.names.RLocker(), folder, name)
	if wrong || moved != nil {
		wrong, moved = fs.compare(&fs.names, folder, name)
	}
	if wrong {
		fs.nodes.with(func() { fs.nodes.dropAbsence(folder, name) })
		fs.device.expireName(folder.id, name)
	}
	if moved != nil {
		fs.recheckAll(moved)
	}
}

// compare holds what the kernel knows of a name against the disk. moved is its
// node, if that is a folder whose watch is no longer on what has the name.
func (fs *filesystem) compare(lock sync.Locker, folder *node, name string) (wrong bool, moved *node) {
	lock.Lock()
	defer lock.Unlock()
	dir := fs.nodes.locate(folder)
	var known *node
	var absent bool
	fs.nodes.with(func() {
		known = folder.folder.children[name]
		_, absent = folder.folder.absent[name]
	})
	if known == nil && !absent || fs.server.stopped.Load() {
		return false, nil
	}
	stat, err := fs.tree.Stat(join(dir.path, name))
	exists := err == nil && dir.attached
	if known == nil {
		return !realfs.IsGone(err), nil
	}
	fs.nodes.with(func() {
		if known.role.isStaged() {
			wrong = exists
			return
		}
		wrong = !exists || !known.canFollow(&stat)
		if known.folder != nil && known.folder.watch.active && (!exists || known.folder.watch.of != stat.ID()) {
			moved = known
		}
	})
	return wrong, moved
}

// recheckAll trusts nothing that is cached at or beneath folder, nor its watches.
func (fs *filesystem) recheckAll(folder *node) {
	var names []string
	var folders []*node
	fs.nodes.with(func() {
		names = slices.AppendSeq(slices.Collect(maps.Keys(folder.folder.children)), maps.Keys(folder.folder.absent))
		for _, child := range folder.folder.children {
			if child.folder != nil {
				folders = append(folders, child)
			}
		}
	})
	// What the kernel keeps is good for a long time yet, so it needs a watch again, or must go.
	watched := fs.watchAgain(folder)
	stale := staleNodes{folder: true}
	defer fs.expire(stale)
	for _, below := range folders {
		fs.recheckAll(below)
	}
	for _, name := range names {
		if watched {
			fs.recheckName(folder, name)
		} else {
			fs.device.expireName(folder.id, name)
		}
		fs.suspectFile(folder, name, true, stale)
	}
}

// watchAgain adds the new watch before it removes the old. They are mostly the
// same, and each removal is an event, of which there may have been too many.
func (fs *filesystem) watchAgain(folder *node) (watched bool) {
	var was folderWatch
	fs.nodes.with(func() {
		was, folder.folder.watch = folder.folder.watch, folderWatch{}
		folder.folder.folding = unexamined // Another folder may have taken its name.
	})
	fs.inspect(folder.id, func(*node) error {
		at, err := fs.placeOf(folder, ".")
		if err == nil {
			at.Close()
		}
		return err
	})
	fs.nodes.with(func() {
		fs.nodes.unwatch(folder, was)
		watched = folder.folder.watch.active
	})
	return watched
}

package fuse

import (
	"maps"
	"math"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/roguard/roguard/internal/lib/realfs"
	"github.com/roguard/roguard/internal/lib/watch"
)

// This file keeps the kernel's caches true to edits from outside the mount.
// Watches also report our own changes. For those it expires only attributes and
// listings, which waits for no request.

// gatherTime lets a burst of events make one batch.
const gatherTime = 10 * time.Millisecond

// maxRepeats bounds filesystem.repeats. Beyond it everything is checked again.
const maxRepeats = 10_000

// maxUnscannedWatches keeps a walk of the home folder from taking the watches that the project needs.
const maxUnscannedWatches = 1024

// startWatching returns a function that ends the work, and waits for that. player may be nil.
func (fs *filesystem) startWatching(player *os.File) (end func()) {
	if fs.folds {
		return func() {} // No folder could be watched.
	}
	most := math.MaxInt
	if !fs.tracker.IsWhole() {
		most = maxUnscannedWatches
	}
	watcher, err := watch.New(most)
	if err != nil {
		fs.warnUnwatched(err)
		return func() {}
	}
	fs.nodes.watches = watches{watcher: watcher, folders: map[watch.ID][]*node{}, isEchoed: player != nil}
	endEchoing := fs.startEchoing(player)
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
		endEchoing()
	})
}

// catchUp acts on all that the watches have reported so far. It may wait for requests.
func (fs *filesystem) catchUp() {
	fs.catchingUp.Lock()
	defer fs.catchingUp.Unlock()
	var watcher *watch.Watcher
	fs.nodes.with(func() { watcher = fs.nodes.watches.usableLocked() })
	if watcher == nil {
		return
	}
	events, err := watcher.Read()
	if err != nil {
		fs.giveUpWatchingLocked(watcher, err)
		return
	}
	fs.handleEventsLocked(events)
}

func (fs *filesystem) handleEventsLocked(events []watch.Event) {
	if len(events) == 0 {
		return
	}
	// A request that looked at the disk before these events has yet to note what it tells the kernel.
	// If one is slow, the events are acted on now for everyone else, and once more when it has ended.
	if !fs.paths.awaitEarlier() {
		for _, e := range events {
			if len(fs.repeats) >= maxRepeats {
				e = watch.Event{Kind: watch.Missed}
			}
			fs.repeats[e] = true
		}
	}
	stale := staleNodes{}
	for _, e := range events {
		fs.notice(e, stale)
	}
	fs.expire(stale)
}

// repeatEvents follows the end of a slow request.
func (fs *filesystem) repeatEvents() {
	fs.whileServed(func() {
		fs.catchingUp.Lock()
		defer fs.catchingUp.Unlock()
		events := slices.Collect(maps.Keys(fs.repeats))
		clear(fs.repeats)
		fs.handleEventsLocked(events)
	})
}

// whileServed runs expire, which may wait for requests, unless the device might stop answering them.
func (fs *filesystem) whileServed(expire func()) {
	fs.expiring.RLock()
	defer fs.expiring.RUnlock()
	if !isClosed(fs.ended) && fs.device != nil {
		expire()
	}
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// giveUpWatchingLocked has all that the kernel was told to keep for long expire. From then on it is kept only briefly.
func (fs *filesystem) giveUpWatchingLocked(watcher *watch.Watcher, cause error) {
	watcher.Interrupt()
	fs.nodes.with(func() {
		fs.nodes.watches.hasFailed = true
		for _, n := range fs.nodes.nodes {
			if n.folder != nil {
				n.folder.watch = folderWatch{}
			}
		}
	})
	fs.handleEventsLocked([]watch.Event{{Kind: watch.Missed}})
	fs.warnUnwatched(watch.Limit("inotify has stopped reporting changes: " + cause.Error()))
}

func (t *nodeTable) closeWatcher() {
	var watcher *watch.Watcher
	t.with(func() {
		watcher = t.watches.watcher
		t.watches.watcher = nil
	})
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
		fs.device.Expire(n.id, content)
	}
}

func (fs *filesystem) notice(e watch.Event, stale staleNodes) {
	if e.Kind == watch.Missed {
		fs.recheckAll(fs.nodes.root)
		return
	}
	var folders []*node
	fs.nodes.with(func() { folders = slices.Clone(fs.nodes.watches.folders[e.Folder]) })
	for _, folder := range folders {
		switch {
		case e.Kind == watch.Ended:
			fs.recheckAll(folder)
		case e.Name == "":
			stale.add(folder, false)
		case e.Kind == watch.Renamed:
			fs.recheckName(folder, e.Name)
			fs.suspectFile(folder, e.Name, false, stale)
			stale.add(folder, true)
		default:
			fs.suspectFile(folder, e.Name, e.Kind == watch.Written, stale)
		}
	}
}

// suspectFile has a file's attributes expire. The kernel then drops its content too,
// at the next read, if its size or time has changed.
func (fs *filesystem) suspectFile(folder *node, name string, written bool, stale staleNodes) {
	fs.echoes.suspectLocked(folder, name, suspicion{})
	var n *node
	var content bool
	fs.nodes.with(func() {
		n = folder.folder.children[name]
		if n == nil {
			return
		}
		n.suspected = true
		if written && n.opened != neverOpened {
			// That would miss a mapping, and an edit that puts the time back.
			n.opened = outdated
			content = len(n.handles) > 0 && !n.hadWriter
		}
	})
	if n != nil {
		stale.add(n, content)
	}
}

// recheckName has the kernel look a name up again if it is wrong about it.
func (fs *filesystem) recheckName(folder *node, name string) {
	var wrong bool
	var moved *node
	var knownType uint32
	compare := func(*request) error {
		knownType = fs.nodes.knownType(nameIn{folder, name})
		wrong, moved = fs.compare(folder, name)
		return nil
	}
	// A change of ours that is under way looks the same, until it is waited for. The lock fails only at the end.
	_ = fs.newRequest(nil, folder).run(self, toUse, compare)
	if (wrong || moved != nil) && fs.newRequest(nil, folder).run(name, toChange, compare) != nil {
		return
	}
	suspected := suspicion{isRenamed: true}
	if wrong {
		suspected.lostType = knownType
		fs.nodes.with(func() { fs.nodes.dropNegativeLocked(folder, name) })
		fs.device.ExpireName(folder.id, name)
	}
	fs.echoes.suspectLocked(folder, name, suspected)
	if moved != nil {
		fs.recheckAll(moved)
	}
}

// compare holds what the kernel knows of a name against the disk. moved is its
// node, if that is a folder whose watch is no longer on what has the name.
func (fs *filesystem) compare(folder *node, name string) (wrong bool, moved *node) {
	dir := fs.nodes.locate(folder)
	var known *node
	var isNegative bool
	fs.nodes.with(func() {
		known = folder.folder.children[name]
		_, isNegative = folder.folder.negative[name]
	})
	if known == nil && !isNegative {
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
		wrong = !exists || !known.canFollowLocked(&stat)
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
		names = slices.Collect(maps.Keys(folder.folder.children))
		names = slices.AppendSeq(names, maps.Keys(folder.folder.negative))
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
	fs.suspectAllLocked(folder)
	for _, below := range folders {
		fs.recheckAll(below)
	}
	for _, name := range names {
		if watched {
			fs.recheckName(folder, name)
		} else {
			fs.device.ExpireName(folder.id, name)
		}
		fs.suspectFile(folder, name, true, stale)
	}
}

// watchAgain adds the new watch before it removes the old. They are mostly the
// same, and each removal is an event, of which there may have been too many.
func (fs *filesystem) watchAgain(folder *node) (watched bool) {
	var was folderWatch
	fs.nodes.with(func() {
		was = folder.folder.watch
		folder.folder.watch = folderWatch{}
		folder.folder.folding = unexamined // Another folder may have taken its name.
	})
	fs.inspect(nil, folder.id, self, toUse, func(req *request) error {
		at, err := fs.dentryOf(req, folder, self, toUse)
		if err == nil {
			at.Close()
		}
		return err
	})
	fs.nodes.with(func() {
		fs.nodes.unwatchLocked(folder, was)
		watched = folder.folder.watch.active
	})
	return watched
}

package fuse

import (
	"cmp"
	"maps"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/roguard/roguard/internal/lib/echo"
	"github.com/roguard/roguard/internal/lib/paths"
)

// This file tells the watchers inside the mount of edits from outside; package echo says how.
// An echo changes nothing on the disk, so it causes no further one.

// settleTime lets the steps of one save make one echo.
const settleTime = 20 * time.Millisecond

// isUnechoed is true in the folders that change the most, and that watchers leave out.
func isUnechoed(path string) bool { return paths.Passes(path, ".git", "node_modules") }

// echoes has one mount's work for the player.
type echoes struct {
	// due is nil if there is no player. It is immutable once serving.
	due chan struct{}
	// pending has the names that watches have reported, whoever changed them. Guarded by filesystem.catchingUp.
	pending map[nameIn]suspicion

	// thread is the player's, from before its first request.
	thread atomic.Uint32
	// playing is what the player is at.
	playing atomic.Pointer[playedChange]
}

type nameIn struct {
	folder *node
	name   string
}

// knownType returns the type of the file that the kernel knows by a name, or 0.
func (t *nodeTable) knownType(at nameIn) uint32 {
	t.mu.Lock()
	defer t.mu.Unlock()
	if n := at.folder.folder.children[at.name]; n != nil {
		return n.fileType
	}
	return 0
}

type suspicion struct {
	isRenamed bool
	// lostType is that of a file which the kernel knew by the name, and which no request has removed.
	lostType uint32
}

type playedChange struct {
	echo.Change
	nameIn
}

// startEchoing returns a function that ends the work, and waits for that. socket may be nil.
func (fs *filesystem) startEchoing(socket *os.File) (end func()) {
	if socket == nil {
		return func() {}
	}
	player, err := echo.Open(socket)
	if err != nil {
		_ = fs.log.Warn("watchers in the run will not see edits from outside: " + err.Error()) // The seal reports it.
		return func() {}
	}
	fs.echoes.due = make(chan struct{}, 1)
	fs.echoes.pending = map[nameIn]suspicion{}
	ending := make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() {
		thread, err := player.Thread()
		fs.echoes.thread.Store(thread)
		if err != nil || fs.prefetch(player, ending) != nil {
			return // The run is ending.
		}
		for {
			select {
			case <-ending:
				return
			case <-fs.echoes.due:
			}
			select {
			case <-ending:
				return
			case <-time.After(settleTime):
			}
			if fs.playPending(player) != nil {
				return // The run is ending.
			}
		}
	})
	return sync.OnceFunc(func() {
		close(ending)
		player.Close()
		running.Wait()
	})
}

// suspectLocked notes a name that may need an echo.
func (e *echoes) suspectLocked(folder *node, name string, more suspicion) {
	if e.due == nil {
		return
	}
	at := nameIn{folder, name}
	before := e.pending[at]
	e.pending[at] = suspicion{before.isRenamed || more.isRenamed, cmp.Or(before.lostType, more.lostType)}
	select {
	case e.due <- struct{}{}:
	default:
	}
}

// suspectAllLocked is for a folder whose events were lost.
func (fs *filesystem) suspectAllLocked(folder *node) {
	dir := fs.nodes.locate(folder).path
	if fs.echoes.due == nil || isUnechoed(dir) {
		return
	}
	names, _ := fs.tree.Names(dir) // A folder that has gone has no new names.
	for _, name := range names {
		fs.echoes.suspectLocked(folder, name, suspicion{isRenamed: true})
	}
}

// playPending holds no lock while it waits for the player, whose requests are served like any other.
func (fs *filesystem) playPending(player *echo.Player) error {
	fs.catchingUp.Lock() // So the kernel has been told what is stale before any watcher looks.
	pending := fs.echoes.pending
	fs.echoes.pending = map[nameIn]suspicion{}
	fs.catchingUp.Unlock()
	byName := func(a, b nameIn) int {
		return cmp.Or(cmp.Compare(a.folder.id, b.folder.id), cmp.Compare(a.name, b.name))
	}
	for _, at := range slices.SortedFunc(maps.Keys(pending), byName) {
		change, isNews := fs.changeAt(at, pending[at])
		if !isNews {
			continue
		}
		fs.echoes.playing.Store(&playedChange{change, at})
		if err := player.Play(change); err != nil {
			return err
		}
	}
	return nil
}

// changeAt returns false for a change that was made through the mount, of which watchers have heard.
func (fs *filesystem) changeAt(at nameIn, suspected suspicion) (change echo.Change, isNews bool) {
	if isUnechoed(join(fs.nodes.locate(at.folder).path, at.name)) {
		return change, false
	}
	// The lock fails only at the end.
	_ = fs.newRequest(nil, at.folder).run(at.name, toChange, func(*request) error {
		dir := fs.nodes.locate(at.folder)
		change.Path = join(dir.path, at.name)
		was, now, differs := fs.tracker.Surprise(change.Path)
		change.Type = cmp.Or(now, suspected.lostType, was)
		switch {
		case now == 0:
			change.Kind = echo.Removed
			differs = differs || suspected.lostType != 0
		case suspected.isRenamed:
			change.Kind = echo.Created
		}
		isPlain := change.Type == syscall.S_IFREG || change.Type == syscall.S_IFDIR || change.Type == syscall.S_IFLNK
		isNews = differs && isPlain && dir.attached
		return nil
	})
	return change, isNews
}

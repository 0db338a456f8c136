// Package custody copies the clients' transcripts as they grow, so that what is later erased or rewritten can still
// be judged.
//
// A Keeper finds the files (find.go), and keeps one copy of each, which only ever grows (transcript.go). The gate
// tells it of each request (witness.go), so it catches up before a change lands, and knows who made it. At the end
// it compares each copy with its file (account.go).
//
// It cannot tell the run's conversations from those that the user has going beside it. So a copy has no name, and
// vanishes with this process, unless the gate has shown that the run writes its transcript.
package custody

import (
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/lib/watch"
)

const (
	// maxBytes bounds all the copies together.
	maxBytes = 4 << 30
	// The pause between two looks grows with what a look costs. With inotify, a look is only a second line of defence.
	leastPause, watchedPause, mostPause = 50 * time.Millisecond, time.Second, 2 * time.Second
	pausePerCost                        = 200
	// patience is how long a request waits for the copies. The disk may hang, or a link may lead into our own mount.
	patience = 5 * time.Second
)

// A Keeper holds the transcripts of one run. The nil one holds none.
type Keeper struct {
	// These are immutable.
	log     *audit.Writer
	header  audit.Header
	launch  client.Launch
	store   *store
	stopped chan struct{}
	working sync.WaitGroup

	// isReady says that the first look is over. processes is how many the log had at the last request.
	isReady   atomic.Bool
	processes atomic.Uint64

	mu     sync.Mutex // guards the rest
	isOver bool
	homes  Homes
	places []place
	// held is by the path that each transcript has now, and writers has who first changed a path through the gate.
	held    map[string]*transcript
	writers map[string]origin
	folders folders
}

// Start begins to follow the transcripts in the background. launch has the command's environment.
func Start(log *audit.Writer, launch client.Launch) *Keeper {
	k := &Keeper{
		log: log, header: log.Header(), launch: launch, stopped: make(chan struct{}),
		store: &store{folder: log.Folder(), room: maxBytes},
		held:  map[string]*transcript{}, writers: map[string]origin{},
	}
	k.launch.Dir = k.header.Mountpoint
	// Whoever comes first must find the places there.
	k.mu.Lock()
	k.working.Go(func() {
		k.folders.open()
		watcher := k.folders.watcher
		k.addPlacesLocked(UsualPlaces(k.launch))
		k.mu.Unlock()
		k.isReady.Store(true)
		if watcher != nil {
			k.working.Go(func() { k.listen(watcher) })
		}
		k.poll()
	})
	return k
}

func (k *Keeper) listen(watcher *watch.Watcher) {
	for watcher.Wait() {
		began := time.Now()
		k.locked(k.catchUpLocked)
		// Whoever floods the folders with names must not get a whole core for it.
		select {
		case <-k.stopped:
		case <-time.After(min(time.Since(began)*9, leastPause)):
		}
	}
}

func (k *Keeper) poll() {
	for pause := leastPause; ; {
		select {
		case <-k.stopped:
			return
		case <-time.After(pause):
		}
		k.locked(func() {
			began := time.Now()
			least := leastPause
			if k.folders.areWatched() {
				least = watchedPause
				k.followAllLocked()
			} else {
				k.lookLocked()
			}
			pause = min(max(time.Since(began)*pausePerCost, least), mostPause)
		})
	}
}

func (k *Keeper) locked(do func()) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if !k.isOver {
		do()
	}
}

// patiently is locked for a caller that must not wait for ever.
func (k *Keeper) patiently(do func()) (isDone bool) {
	done := make(chan struct{})
	go func() {
		k.locked(do)
		close(done)
	}()
	select {
	case <-done:
		return true
	case <-time.After(patience):
		return false
	}
}

// CatchUp returns once the copies have all that the clients have written so far.
func (k *Keeper) CatchUp() {
	k.patiently(func() {
		if k.folders.areWatched() {
			k.catchUpLocked()
		} else {
			k.lookLocked()
		}
	})
}

// catchUpLocked is cheap. Without inotify it finds no new transcript.
func (k *Keeper) catchUpLocked() {
	touched, isNews := k.folders.changes(func(file string) bool { return k.held[file].hasRows() })
	switch {
	case isNews:
		k.lookLocked()
	case k.folders.areWatched():
		for _, file := range touched {
			k.held[file].follow()
		}
	default:
		k.followAllLocked()
	}
}

func (k *Keeper) followAllLocked() {
	for _, t := range k.held {
		t.follow()
	}
}

func (k *Keeper) transcriptsLocked() []*transcript {
	return slices.SortedFunc(maps.Values(k.held), func(a, b *transcript) int { return a.number - b.number })
}

// Stop is for when nothing of the run can write any more. It takes the last rows.
func (k *Keeper) Stop() {
	if k == nil {
		return
	}
	k.locked(func() {
		k.lookLocked()
		k.findMovedLocked()
	})
	k.end()
}

func (k *Keeper) end() {
	k.locked(func() {
		k.isOver = true
		close(k.stopped)
		k.folders.interrupt()
	})
	k.working.Wait()
}

// Close removes the copies.
func (k *Keeper) Close() {
	if k == nil {
		return
	}
	k.end()
	k.mu.Lock()
	defer k.mu.Unlock()
	k.folders.close()
	for _, t := range k.held {
		t.close()
	}
	clear(k.held)
	k.store.clear()
}

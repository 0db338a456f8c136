package fuse

import (
	"sync"
	"time"

	"github.com/roguard/roguard/audit"
)

// A record of each write would flood the log, and one of the first alone would not show that a file
// changed after the tests had run. So a write is recorded again if something may have run since the last.
const (
	// While files are being opened, a descriptor gets a record this often. A new process makes one due at once.
	busyWritePeriod = 500 * time.Millisecond
	// Even while nothing else happens in the mount it gets one this often.
	idleWritePeriod = 5 * time.Second
)

// A moment is how far the run has got.
type moment struct {
	at               time.Time
	opens, processes uint64
}

func (m moment) isLongAfter(earlier moment) bool {
	period := idleWritePeriod
	if m.opens != earlier.opens {
		period = busyWritePeriod
	}
	return m.processes != earlier.processes || m.at.Sub(earlier.at) >= period
}

// A writeHistory is about the last record of a change through one handle.
type writeHistory struct {
	mu       sync.Mutex // guards the rest
	recorded moment
	// isLater says that it is not the handle's first.
	isLater bool
}

// renewRecord makes the write that e describes pass the gate, if a record of it is due.
func (fs *filesystem) renewRecord(h *handle, e *audit.Event) {
	now := fs.nodes.now()
	history := &h.history
	history.mu.Lock()
	defer history.mu.Unlock()
	switch {
	case !h.changed.Load():
		history.recorded = now
	case now.isLongAfter(history.recorded):
		history.recorded = now
		history.isLater = true
		h.changed.Store(false)
	}
	if history.isLater {
		e.Detail = audit.DetailAgain
	}
}

func (t *nodeTable) now() moment {
	return moment{at: time.Now(), opens: t.opens.Load(), processes: t.log.Processes()}
}

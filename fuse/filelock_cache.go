package fuse

import (
	"slices"
	"time"
)

// Whoever takes a lock expects to see all that the last holder did, and at once. The watches
// alone would be some milliseconds late.

// coarsestClock is how long after a change a disk may give another change the same times.
const coarsestClock = 2 * time.Second

// refreshAfter makes the kernel's caches true to the disk, for someone who has just got a lock through h.
func (fs *filesystem) refreshAfter(s *lockSet, h *handle) {
	s.refreshing.Lock()
	defer s.refreshing.Unlock()
	var seen version
	var isOurs bool
	s.with(func() {
		seen = s.seen[h.node]
		isOurs = seen != neverOpened && s.isInsideOnlyLocked()
	})
	if isOurs {
		return
	}
	fs.whileServed(fs.catchUp)
	stat, err := h.file.Stat()
	now := versionOf(&stat)
	if err != nil || now != seen && now != version(h.settled.Load()) {
		fs.whileServed(func() { fs.device.Expire(h.node.id, true) })
		if time.Since(time.Unix(stat.Ctim.Unix())) > coarsestClock {
			h.settled.Store(uint64(now))
		}
	}
	s.with(func() {
		if s.seen == nil {
			s.seen = map[*node]version{}
		}
		s.seen[h.node] = now
	})
}

// writeBackBefore sends what was written through a mapping to the disk, if want gives up a write lock.
func (fs *filesystem) writeBackBefore(s *lockSet, want fileLock) {
	if want.mode == writeLocked || !want.via.writes {
		return
	}
	var givesUp bool
	s.with(func() {
		givesUp = !s.isInsideOnlyLocked() && slices.ContainsFunc(s.held, func(l fileLock) bool {
			return l.owner == want.owner && l.mode == writeLocked && l.overlaps(want.byteRange)
		})
	})
	if givesUp {
		// The kernel writes a dirty page before it drops it.
		fs.whileServed(func() { fs.device.Expire(want.via.node.id, true) })
	}
}

// isInsideOnlyLocked reports whether those outside are being kept from using the file at all.
func (s *lockSet) isInsideOnlyLocked() bool {
	return slices.ContainsFunc(s.held, func(l fileLock) bool { return l.insideOnly })
}

// endFileLocks gives up the locks on the real files. No write may be under way.
func (fs *filesystem) endFileLocks() {
	fs.end()
	fs.expiring.Lock()
	defer fs.expiring.Unlock()
	fs.fileLocks.dropAll()
}

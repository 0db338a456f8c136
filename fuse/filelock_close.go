package fuse

import (
	"maps"
	"slices"
	"syscall"
	"time"

	gofuse "github.com/hanwen/go-fuse/v2/fuse"
)

// An OFD lock or a flock ends with the last close of its open file, which the kernel tells by RELEASE.
// A process's POSIX locks end when it closes any descriptor of the file, which it tells by FLUSH. That is a
// round trip for each close, so we decline it for the two commonest opens, which are seldom locked: to
// read, and to fill a new file. If such a file is locked after all, we watch the owner's descriptors.

// descriptorPollTime is how long a close without a FLUSH may stay unknown to those who already wait,
// or are outside.
const descriptorPollTime = 20 * time.Millisecond

// flushFlag returns FOPEN_NOFLUSH, or 0, for a handle that was just opened with the given flags.
func (fs *filesystem) flushFlag(h *handle, flags uint32) uint32 {
	needsFlush := h.writes && flags&(syscall.O_ACCMODE|syscall.O_EXCL) != syscall.O_WRONLY|syscall.O_EXCL
	if !needsFlush && !h.writes {
		// Beside a writer, a close also has the kernel send what was written through a mapping.
		fs.nodes.with(func() { needsFlush = h.node.hadWriter })
	}
	if needsFlush || !forwardsLocks || fs.fileLocks.find(h.node, recordLock) != nil {
		return 0
	}
	h.skipsFlush.Store(true)
	return gofuse.FOPEN_NOFLUSH
}

// Flush never fails where it is sent: its error would be close(2)'s.
func (fs *filesystem) Flush(_ interrupt, in *gofuse.FlushIn) gofuse.Status {
	if !forwardsLocks {
		return gofuse.ENOSYS
	}
	if h, err := fs.nodes.handle(in.Fh); err == nil {
		fs.fileLocks.drop(h, recordLock, func(l fileLock) bool { return l.owner == lockOwner(in.LockOwner) })
	}
	return gofuse.OK
}

// markReleased lets a request about a lock see that a file has been closed, though it has overtaken the RELEASE.
func (fs *filesystem) markReleased(handleID uint64) {
	if h, err := fs.nodes.handle(handleID); err == nil {
		h.isReleased.Store(true)
	}
}

// releaseLocks gives up the locks that were taken through a handle.
func (fs *filesystem) releaseLocks(h *handle) {
	if !h.hasLocked.Load() {
		return
	}
	for _, kind := range [...]lockKind{recordLock, flockLock} {
		fs.fileLocks.drop(h, kind, func(l fileLock) bool { return l.via == h })
	}
}

// watchDescriptors notes the descriptors by which a thread's process has the file open, if it
// has just got a POSIX lock and might close one of them without a FLUSH.
func (fs *filesystem) watchDescriptors(s *lockSet, got fileLock, thread uint32) {
	var isDue bool
	fs.nodes.with(func() {
		isDue = slices.ContainsFunc(got.via.node.handles, func(h *handle) bool { return h.skipsFlush.Load() })
	})
	if isDue {
		s.with(func() { isDue = s.descriptors[got.owner] == nil })
	}
	if !isDue {
		return
	}
	list := got.via.descriptors.Load()
	if list == nil || list.owner != got.owner || list.anyIsClosed() {
		list = listDescriptors(fs.server.proc, got, thread)
		got.via.descriptors.Store(list)
	}
	s.with(func() {
		if s.descriptors == nil {
			s.descriptors = map[lockOwner]*descriptorList{}
		}
		s.descriptors[got.owner] = list
		fs.pollSoonLocked(s)
	})
}

func (fs *filesystem) pollSoonLocked(s *lockSet) {
	if s.isPolled || len(s.descriptors) == 0 {
		return
	}
	s.isPolled = true
	time.AfterFunc(descriptorPollTime, func() {
		fs.whileServed(s.noticeCloses)
		s.with(func() {
			s.isPolled = false
			fs.pollSoonLocked(s)
		})
	})
}

// noticeCloses drops the locks of the files that have been released, and of the owners that have closed a watched
// descriptor. Each request about a lock begins with it, so it never drops a lock that was taken after the close.
func (s *lockSet) noticeCloses() {
	var watched map[lockOwner]*descriptorList
	s.with(func() {
		s.dropLocked(func(l fileLock) bool { return l.via.isReleased.Load() })
		s.pruneLocked()
		watched = maps.Clone(s.descriptors)
	})
	for owner, list := range watched {
		if !list.anyIsClosed() {
			continue
		}
		s.with(func() {
			if s.descriptors[owner] == list {
				delete(s.descriptors, owner)
				s.dropLocked(func(l fileLock) bool { return l.owner == owner })
				s.pruneLocked()
			}
		})
	}
}

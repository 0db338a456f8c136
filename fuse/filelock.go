package fuse

import (
	"errors"
	"syscall"
	"time"

	gofuse "github.com/hanwen/go-fuse/v2/fuse"
)

// The handlers in this file run beside the device's workers, so they may wait, and expire content.

// A wait in a system call could not be interrupted, so a lock that is held outside is asked for
// again and again, after pauses that grow from the first of these to the second.
const (
	shortestLockPause = time.Millisecond
	longestLockPause  = 16 * time.Millisecond
)

func (fs *filesystem) GetLk(_ interrupt, in *gofuse.LkIn, out *gofuse.LkOut) gofuse.Status {
	return fs.onLocks(in, func(s *lockSet, want fileLock) error {
		held, isInside, err := s.conflict(want)
		if isInside {
			fs.device.AwaitReleases()
			s.noticeCloses()
			held, _, err = s.conflict(want)
		}
		out.Lk = gofuse.FileLock{Start: held.first, End: held.last, Typ: uint32(lockTypes[held.mode]), Pid: held.pid}
		return err
	})
}

func (fs *filesystem) SetLk(_ interrupt, in *gofuse.LkIn) gofuse.Status {
	return fs.setLock(in, func(s *lockSet, want fileLock) error {
		err := s.try(want)
		if refusal, ok := errors.AsType[*lockRefusal](err); ok && refusal.isInside {
			fs.device.AwaitReleases()
			s.noticeCloses()
			return s.try(want)
		}
		return err
	})
}

func (fs *filesystem) SetLkw(signal interrupt, in *gofuse.LkIn) gofuse.Status {
	return fs.setLock(in, func(s *lockSet, want fileLock) error {
		for pause := shortestLockPause; ; pause = min(2*pause, longestLockPause) {
			err := s.try(want)
			refusal, isRefused := errors.AsType[*lockRefusal](err)
			if !isRefused {
				return err
			}
			var again <-chan time.Time
			if !refusal.isInside {
				again = time.After(pause)
			}
			if err := fs.awaitLock(&lockWait{set: s, want: want}, refusal, again, signal); err != nil {
				return err
			}
			s.noticeCloses()
		}
	})
}

// awaitLock returns nil when it is time to try again.
func (fs *filesystem) awaitLock(w *lockWait, refusal *lockRefusal, again <-chan time.Time, signal interrupt) error {
	defer fs.fileLocks.endWait(w)
	if fs.fileLocks.beginWait(w) {
		return syscall.EDEADLK
	}
	select {
	case <-refusal.changed:
	case <-again:
	case <-signal:
		return syscall.EINTR
	case <-fs.ended:
		return errStopped
	}
	return nil
}

// setLock has take change the caller's locks, and does what goes with that.
func (fs *filesystem) setLock(in *gofuse.LkIn, take func(*lockSet, fileLock) error) gofuse.Status {
	return fs.onLocks(in, func(s *lockSet, want fileLock) error {
		fs.writeBackBefore(s, want)
		if err := take(s, want); err != nil || want.mode == unlocked {
			return err
		}
		if in.LkFlags&gofuse.LK_FLOCK == 0 {
			fs.watchDescriptors(s, want, in.Pid)
		}
		fs.refreshAfter(s, want.via)
		return nil
	})
}

func (fs *filesystem) onLocks(in *gofuse.LkIn, do func(*lockSet, fileLock) error) gofuse.Status {
	return fs.use(in.Fh, func(h *handle) error {
		kind := recordLock
		if in.LkFlags&gofuse.LK_FLOCK != 0 {
			kind = flockLock
		}
		s := fs.fileLocks.enter(h.node, kind)
		defer s.leave()
		s.noticeCloses()
		return do(s, fileLock{
			byteRange: byteRange{first: in.Lk.Start, last: in.Lk.End},
			lockTerms: lockTerms{
				mode: lockModeOf(int16(in.Lk.Typ)), owner: lockOwner(in.Owner), pid: in.Lk.Pid, via: h,
			},
		})
	})
}

package fuse

import (
	"errors"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/roguard/roguard/internal/lib/realfs"
)

// The kernel keeps the two kinds of lock apart: neither stands in the other's way.
type lockKind uint8

const (
	recordLock lockKind = iota // POSIX and OFD locks
	flockLock
)

// A realLock holds, on a real file, the strongest lock that anyone in the mount has on each byte.
// Its record locks are OFD locks, because the server would lose POSIX locks whenever it closed the file.
type realLock struct {
	kind lockKind
	// file is -1 while nothing is locked.
	file     realfs.File
	writable bool
}

var lockTypes = [...]int16{unlocked: unix.F_UNLCK, readLocked: unix.F_RDLCK, writeLocked: unix.F_WRLCK}

func lockModeOf(lockType int16) lockMode {
	switch lockType {
	case unix.F_RDLCK:
		return readLocked
	case unix.F_WRLCK:
		return writeLocked
	}
	return unlocked
}

// prepare gets a descriptor that can hold a lock of the given mode, from an open file.
// held is what it has locked so far.
func (r *realLock) prepare(from realfs.File, mode lockMode, held lockList) error {
	needsWriter := r.kind == recordLock && mode == writeLocked
	if r.file >= 0 && (r.writable || !needsWriter) {
		return nil
	}
	flags, err := unix.FcntlInt(uintptr(from), unix.F_GETFL, 0)
	if err != nil {
		return err
	}
	access := flags & unix.O_ACCMODE
	next := realLock{kind: r.kind, file: -1, writable: true}
	// A write lock cannot be handed to another descriptor, so the one that takes it should suit read locks too.
	if r.kind == recordLock && (access == unix.O_WRONLY || access == unix.O_RDONLY && needsWriter) {
		next.file, err = from.Reopen(unix.O_RDWR | unix.O_NONBLOCK)
	}
	if next.file < 0 {
		if access == unix.O_RDONLY && needsWriter {
			return err
		}
		next.writable = access != unix.O_RDONLY
		next.file, err = from.Dup()
	}
	if err == nil {
		err = next.change(nil, held)
	}
	if err != nil {
		next.close()
		return err
	}
	r.close()
	*r = next
	return nil
}

// change goes from the locks for one list to those for another, or fails and keeps the former.
// It never waits: EAGAIN says that someone outside is in the way.
func (r *realLock) change(from, to lockList) error {
	changes := from.changesTo(to)
	for i, c := range changes {
		if c.to < c.from {
			continue
		}
		err := r.set(c.byteRange, c.to)
		if err == nil {
			continue
		}
		for _, done := range changes[:i] {
			if done.to > done.from {
				_ = r.set(done.byteRange, done.from)
			}
		}
		return err
	}
	for _, c := range changes {
		if c.to < c.from {
			_ = r.set(c.byteRange, c.to) // At worst the bytes stay locked until close.
		}
	}
	return nil
}

func (r *realLock) set(bytes byteRange, mode lockMode) error {
	if r.kind == flockLock {
		how := [...]int{unlocked: unix.LOCK_UN, readLocked: unix.LOCK_SH, writeLocked: unix.LOCK_EX}[mode]
		return unix.Flock(int(r.file), how|unix.LOCK_NB)
	}
	err := unix.FcntlFlock(uintptr(r.file), setOFDLock, flockOf(bytes, mode))
	switch {
	case errors.Is(err, syscall.EACCES): // Some network filesystems answer so, as POSIX lets them.
		return syscall.EAGAIN
	case errors.Is(err, syscall.EBADF): // The file could be opened only to write.
		return syscall.ENOLCK
	}
	return err
}

// conflict returns a record lock from outside that stands in want's way, or else one that is unlocked.
func (r *realLock) conflict(want fileLock) (fileLock, error) {
	file := r.file
	if file < 0 {
		file = want.via.file
	}
	query := flockOf(want.byteRange, want.mode)
	if err := unix.FcntlFlock(uintptr(file), getOFDLock, query); err != nil {
		return fileLock{}, err
	}
	// It gets no pid, since the holder's would mean another process in the mount's PID namespace.
	held := fileLock{byteRange: wholeFile, lockTerms: lockTerms{mode: lockModeOf(query.Type)}}
	held.first = uint64(query.Start)
	if query.Len > 0 {
		held.last = uint64(query.Start + query.Len - 1)
	}
	return held, nil
}

func flockOf(bytes byteRange, mode lockMode) *unix.Flock_t {
	lock := &unix.Flock_t{Type: lockTypes[mode], Start: int64(bytes.first)}
	if bytes.last < wholeFile.last {
		lock.Len = int64(bytes.last - bytes.first + 1)
	}
	return lock
}

// close unlocks first, because a handle may share the open file and keep it alive.
func (r *realLock) close() {
	if r.file >= 0 {
		_ = r.set(wholeFile, unlocked) // It fails only where nothing can be locked.
		r.file.Close()
		r.file = -1
	}
}

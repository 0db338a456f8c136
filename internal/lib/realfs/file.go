package realfs

import "golang.org/x/sys/unix"

// A File is a descriptor, open or only pinned. Its owner closes it.
type File int

// Stat is a file's metadata.
type Stat unix.Stat_t

// An ID tells files apart, whatever their names.
type ID struct{ device, inode uint64 }

// ID returns the file's identity.
func (s *Stat) ID() ID { return ID{uint64(s.Dev), s.Ino} }

// Device returns the number of the filesystem.
func (id ID) Device() uint64 { return id.device }

// Allocated returns how much of the disk the content takes, which for a sparse file is less than its size.
func (s *Stat) Allocated() int64 { return min(s.Size, s.Blocks*512) }

// Type returns the S_IFMT bits of the mode.
func (s *Stat) Type() uint32 { return uint32(s.Mode) & unix.S_IFMT }

// IsFolder reports whether the file is a folder.
func (s *Stat) IsFolder() bool { return s.Type() == unix.S_IFDIR }

// IsRegular reports whether the file is a regular one.
func (s *Stat) IsRegular() bool { return s.Type() == unix.S_IFREG }

// IsLinked reports whether the file has several names.
func (s *Stat) IsLinked() bool { return s.Nlink > 1 && !s.IsFolder() }

// Close releases the descriptor. A writer that must know of errors calls Sync.
func (f File) Close() { _ = unix.Close(int(f)) }

// Dup returns a second descriptor for the same open file.
func (f File) Dup() (File, error) {
	fd, err := unix.FcntlInt(uintptr(f), unix.F_DUPFD_CLOEXEC, 0)
	return File(fd), err
}

// Stat describes the file.
func (f File) Stat() (stat Stat, err error) {
	err = do(func() error { return unix.Fstat(int(f), (*unix.Stat_t)(&stat)) })
	return stat, err
}

// ReadAt fills buf, unless the file ends first.
func (f File) ReadAt(buf []byte, offset int64) (int, error) {
	return retry(func() (int, error) { return unix.Pread(int(f), buf, offset) })
}

// WriteAt writes at offset.
func (f File) WriteAt(data []byte, offset int64) (int, error) {
	return retry(func() (int, error) { return unix.Pwrite(int(f), data, offset) })
}

// Truncate sets the size of a file that is open for writing.
func (f File) Truncate(size int64) error {
	return do(func() error { return unix.Ftruncate(int(f), size) })
}

// Sync flushes an open file to disk.
func (f File) Sync() error { return do(func() error { return unix.Fsync(int(f)) }) }

// DropMode clears bits of the mode, and leaves a file without them untouched.
func (f File) DropMode(bits uint32) error {
	stat, err := f.Stat()
	if err != nil || uint32(stat.Mode)&bits == 0 {
		return err
	}
	return f.Chmod(uint32(stat.Mode) & 0o7777 &^ bits)
}

// DropSetID clears the set-id bits, as the kernel does when an unprivileged
// process writes. It would not do so for a server that runs as root.
func (f File) DropSetID() error {
	stat, err := f.Stat()
	if err != nil {
		return err
	}
	mode := uint32(stat.Mode) & 0o7777
	kept := mode &^ unix.S_ISUID
	if mode&unix.S_IXGRP != 0 {
		kept &^= unix.S_ISGID
	}
	if kept == mode || unix.Geteuid() != 0 {
		return nil
	}
	return f.Chmod(kept)
}

// A Time is a timestamp to set. The zero Time leaves it as it is.
type Time struct {
	// Now differs from passing the current time: it needs write permission, not ownership.
	Set, Now  bool
	Sec, Nsec int64
}

// TimeOf returns the Time that sets a timestamp to t.
func TimeOf(t unix.Timespec) Time {
	sec, nsec := t.Unix()
	return Time{Set: true, Sec: sec, Nsec: nsec}
}

// A Disk is the size of a filesystem and what an ordinary user may still fill of it, in bytes.
type Disk struct{ Size, Free int64 }

// Disk describes the filesystem that f is on.
func (f File) Disk() (Disk, error) {
	var stat unix.Statfs_t
	err := do(func() error { return unix.Fstatfs(int(f), &stat) })
	block := int64(stat.Bsize)
	return Disk{Size: int64(stat.Blocks) * block, Free: int64(stat.Bavail) * block}, err
}

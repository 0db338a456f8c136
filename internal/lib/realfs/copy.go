package realfs

import (
	"bytes"
	"errors"
	"io"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// Copy makes name a private copy of source, which is a regular file, a symbolic
// link, or a folder whose entries it leaves out. The copy of a regular file is
// open to read and write. After an error name may exist.
func (d Folder) Copy(name string, source File, fileType uint32) (File, error) {
	var err error
	switch fileType {
	case unix.S_IFREG:
		return d.copyContent(name, source)
	case unix.S_IFDIR:
		err = d.Mkdir(name, 0o700)
	case unix.S_IFLNK:
		var target []byte
		target, err = source.Readlink()
		if err == nil {
			err = d.Symlink(name, string(target))
		}
	default:
		err = unix.EXDEV
	}
	if err != nil {
		return -1, err
	}
	return d.Pin(name)
}

func (d Folder) copyContent(name string, source File) (File, error) {
	reader, err := source.Reopen(unix.O_RDONLY)
	if err != nil {
		return -1, err
	}
	defer reader.Close()
	stat, err := reader.Stat()
	if err != nil {
		return -1, err
	}
	return d.CopyRange(name, reader, 0, stat.Size)
}

// CopyRange makes name a private file with the part of an open one that starts at offset.
// Holes stay holes. The copy is open to read and write. After an error name may exist.
func (d Folder) CopyRange(name string, source File, offset, length int64) (File, error) {
	return d.CopyRangeUntil(nil, name, source, offset, length)
}

// An Interrupt tells slow work that nobody waits for it any more.
type Interrupt interface{ Done() <-chan struct{} }

func isDone(interrupt Interrupt) bool {
	if interrupt == nil {
		return false
	}
	select {
	case <-interrupt.Done():
		return true
	default:
		return false
	}
}

// copyChunk is how much is copied between two looks at an Interrupt.
const copyChunk = 8 << 20

// CopyRangeUntil is CopyRange, but a long copy ends with EINTR once interrupt, which may be nil, is done.
func (d Folder) CopyRangeUntil(interrupt Interrupt, name string, source File, offset, length int64) (File, error) {
	file, err := d.Create(name, unix.O_RDWR, 0o600)
	if err != nil {
		return -1, err
	}
	writer := os.NewFile(uintptr(file), name)
	defer writer.Close()
	borrowed, err := source.Dup()
	if err != nil {
		return -1, err
	}
	reader := os.NewFile(uintptr(borrowed), "")
	defer reader.Close()
	for at, end := offset, offset+length; at < end; {
		start, stop, err := dataFrom(reader, at, end)
		if err == nil {
			_, err = writer.Seek(start-offset, io.SeekStart)
		}
		for ; err == nil && start < stop; start += copyChunk {
			if start-offset >= copyChunk && isDone(interrupt) {
				return -1, unix.EINTR
			}
			_, err = io.CopyN(writer, reader, min(stop-start, copyChunk))
		}
		if err != nil {
			return -1, err
		}
		at = stop
	}
	if err := writer.Truncate(length); err != nil {
		return -1, err
	}
	return file.Dup()
}

// dataFrom seeks to the first stretch between two offsets that is not a hole.
func dataFrom(file *os.File, from, end int64) (start, stop int64, err error) {
	start, err = file.Seek(from, unix.SEEK_DATA)
	if errors.Is(err, unix.ENXIO) || err == nil && start >= end {
		return end, end, nil
	}
	if err == nil {
		stop, err = file.Seek(start, unix.SEEK_HOLE)
	}
	if err != nil {
		start, stop = from, end // The disk knows nothing of holes.
	}
	_, err = file.Seek(start, io.SeekStart)
	return start, min(stop, end), err
}

// Reader opens a regular file again, to read it from its start.
func (f File) Reader() (*os.File, error) {
	file, err := f.Reopen(unix.O_RDONLY)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(file), ""), nil
}

// Resemble gives f the extended attributes of source, and the owner, mode and
// times in stat. As with mv(1), what this user or this disk cannot keep is let go.
func (f File) Resemble(source File, stat *Stat) error {
	if f.Chown(int(int32(stat.Uid)), int(int32(stat.Gid))) != nil {
		_ = f.Chown(-1, int(int32(stat.Gid)))
	}
	var err error
	if stat.Type() != unix.S_IFLNK {
		err = errors.Join(f.copyXattrs(source), tolerate(f.Chmod(uint32(stat.Mode)&0o7777)))
	}
	return errors.Join(err, tolerate(f.SetTimes(TimeOf(stat.Atim), TimeOf(stat.Mtim))))
}

func (f File) copyXattrs(source File) error {
	xattrs, err := source.Xattrs()
	for name, value := range xattrs {
		err = errors.Join(tolerate(err), tolerate(f.SetXattr(name, value, 0)))
	}
	return tolerate(err)
}

// Xattrs returns a file's extended attributes, with its ACLs. After an error it returns those that it could read.
func (f File) Xattrs() (xattrs map[string][]byte, err error) {
	const limit = 64 << 10 // This is the kernel's, for a list and for a value.
	size, err := f.ListXattr(nil)
	if errors.Is(err, unix.ENOTSUP) || err == nil && size == 0 {
		return nil, nil
	}
	buf := make([]byte, limit)
	size, err = f.ListXattr(buf)
	if err != nil {
		return nil, err
	}
	xattrs = map[string][]byte{}
	for name := range strings.FieldsFuncSeq(string(buf[:size]), func(r rune) bool { return r == 0 }) {
		// A label belongs to the place, not to the file.
		if name == "security.selinux" {
			continue
		}
		if size, getErr := f.GetXattr(name, buf); getErr != nil {
			err = getErr
		} else {
			xattrs[name] = bytes.Clone(buf[:size])
		}
	}
	return xattrs, err
}

func tolerate(err error) error {
	if errors.Is(err, unix.ENOTSUP) || errors.Is(err, unix.EPERM) || errors.Is(err, unix.EACCES) {
		return nil
	}
	return err
}

// RemoveAll removes name and everything beneath it.
func (d Folder) RemoveAll(name string) error {
	if err := d.Remove(name, false); !errors.Is(err, unix.EISDIR) && !errors.Is(err, unix.EPERM) {
		return err
	}
	file, err := d.Pin(name)
	if err != nil {
		return err
	}
	defer file.Close()
	_ = file.Chmod(0o700) // if this fails, so will what follows
	names, err := (&Tree{root: file}).Names(".")
	for _, below := range names {
		err = errors.Join(err, Folder{file}.RemoveAll(below))
	}
	return errors.Join(err, d.Remove(name, true))
}

// Inherit gives name what it would have got, had it been made in parent with the
// given mode: a set-gid folder's group, and a default ACL. It does what it can.
func (d Folder) Inherit(name string, parent Folder, mode uint32) {
	above, err := parent.Stat()
	if err != nil {
		return
	}
	file, err := d.Pin(name)
	if err != nil {
		return
	}
	defer file.Close()
	if above.Mode&unix.S_ISGID != 0 {
		_ = file.Chown(-1, int(above.Gid))
	}
	acl := make([]byte, 4096)
	size, err := parent.GetXattr(defaultACL, acl)
	if err != nil || file.SetXattr(AccessACL, acl[:size], 0) != nil {
		return
	}
	if stat, err := file.Stat(); err == nil {
		_ = file.Chmod(uint32(stat.Mode) & mode & 0o7777)
	}
	if mode&unix.S_IFMT == unix.S_IFDIR {
		_ = file.SetXattr(defaultACL, acl[:size], 0)
	}
}

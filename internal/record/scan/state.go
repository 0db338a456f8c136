package scan

import (
	"hash/maphash"

	"golang.org/x/sys/unix"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/realfs"
)

// An identity tells files apart, whatever their names.
type identity struct{ device, inode uint64 }

func identityOf(stat *realfs.Stat) identity { return identity{uint64(stat.Dev), stat.Ino} }

// A state is what stat says of a file, in few bytes: there is one for every name.
type state struct {
	ctime    int64
	content  uint32 // a hash of the size and mtime
	access   uint32 // a hash of the mode and owners
	fileType uint32
}

var seed = maphash.MakeSeed()

// stateOf leaves out the times of a folder or a FIFO, which move with mere use.
func stateOf(stat *realfs.Stat) state {
	s := state{
		access:   uint32(maphash.Comparable(seed, [...]uint32{uint32(stat.Mode), stat.Uid, stat.Gid})),
		fileType: stat.Type(),
	}
	if s.fileType == unix.S_IFREG || s.fileType == unix.S_IFLNK {
		s.ctime = stat.Ctim.Nano()
		s.content = uint32(maphash.Comparable(seed, [...]int64{stat.Size, stat.Mtim.Nano()}))
	}
	return s
}

// differenceTo returns "" if there is none.
func (s state) differenceTo(now state) audit.Difference {
	switch {
	case s.fileType == unix.S_IFDIR && now.fileType == unix.S_IFDIR && s.content != now.content:
		return audit.Unknown // See markIfChanged.
	case s.fileType != now.fileType, s.content != now.content:
		return audit.Modified
	case s.access != now.access:
		return audit.Metadata
	case s.ctime != now.ctime:
		return audit.Touched
	}
	return ""
}

// keepsInodes is false for the filesystems that may number a file anew when it leaves their cache.
func keepsInodes(root realfs.File) bool {
	const fuse, fat, exfat, cifs, smb2, plan9 = 0x65735546, 0x4d44, 0x2011bab0, 0xff534d42, 0xfe534d42, 0x01021997
	switch filesystemOf(root) {
	case 0, fuse, fat, exfat, cifs, smb2, plan9:
		return false
	}
	return true
}

// filesystemOf returns the type's magic number, or 0 if that cannot be told.
func filesystemOf(root realfs.File) uint32 {
	var stat unix.Statfs_t
	if unix.Fstatfs(int(root), &stat) != nil {
		return 0
	}
	return uint32(stat.Type)
}

package integration

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// A step is a line of text, "ACTOR CALL ARGUMENT...", such as "alice chmod a/b 04755".
// In its arguments:
//
//	@1     is a descriptor, or as a path leads to its file
//	^a     is a in the real folder, bypassing the mount
//	x*255  is 255 times x
type step struct {
	*side
	args []string
}

// A side is a folder that steps are applied to.
type side struct {
	root, beneath int
	slots         [4]int // -1 if closed
	mappings      [][]byte
}

func (s *side) close() {
	for _, memory := range s.mappings {
		_ = unix.Munmap(memory)
	}
	for _, fd := range append(s.slots[:], s.root, s.beneath) {
		_ = unix.Close(fd)
	}
}

func fdPath(fd int) string { return "/proc/self/fd/" + strconv.Itoa(fd) }

var repetition = regexp.MustCompile(`.\*\d+`)

func (s step) text(i int) string {
	return repetition.ReplaceAllStringFunc(s.args[i], func(match string) string {
		count, _ := strconv.Atoi(match[2:])
		return strings.Repeat(match[:1], count)
	})
}

func (s step) slot(i int) *int { return &s.slots[s.args[i][1]-'0'] }
func (s step) fd(i int) int    { return *s.slot(i) }

func (s step) path(i int) string {
	switch text := s.text(i); text[0] {
	case '@':
		return fdPath(s.fd(i)) + text[2:]
	case '^':
		return fdPath(s.beneath) + "/" + text[1:]
	default:
		return text
	}
}

var stepConstants = map[string]int{
	"rdonly": unix.O_RDONLY, "wronly": unix.O_WRONLY, "rdwr": unix.O_RDWR, "creat": unix.O_CREAT, "excl": unix.O_EXCL,
	"trunc": unix.O_TRUNC, "append": unix.O_APPEND, "nofollow": unix.O_NOFOLLOW, "directory": unix.O_DIRECTORY,
	"path": unix.O_PATH, "tmpfile": unix.O_TMPFILE, "sync": unix.O_SYNC,
	"file": unix.S_IFREG, "fifo": unix.S_IFIFO, "socket": unix.S_IFSOCK, "char": unix.S_IFCHR,
	"noreplace": unix.RENAME_NOREPLACE, "exchange": unix.RENAME_EXCHANGE, "whiteout": unix.RENAME_WHITEOUT,
	"keep": unix.FALLOC_FL_KEEP_SIZE, "punch": unix.FALLOC_FL_PUNCH_HOLE, "zero": unix.FALLOC_FL_ZERO_RANGE,
	"collapse": unix.FALLOC_FL_COLLAPSE_RANGE, "data": unix.SEEK_DATA, "hole": unix.SEEK_HOLE, "end": unix.SEEK_END,
	"create": unix.XATTR_CREATE, "replace": unix.XATTR_REPLACE, "follow": unix.AT_SYMLINK_FOLLOW,
}

// number reads numbers and constants, joined by "|".
func (s step) number(i int) (sum int) {
	for part := range strings.SplitSeq(s.args[i], "|") {
		value, isConstant := stepConstants[part]
		parsed, err := strconv.ParseInt(part, 0, 64)
		if !isConstant && err != nil {
			panic(err)
		}
		sum |= value | int(parsed)
	}
	return sum
}

func (s step) offset(i int) int64 { return int64(s.number(i)) }
func (s step) bits(i int) uint32  { return uint32(s.number(i)) }

func (s step) time(i int) unix.Timespec {
	if special, ok := map[string]int64{"now": unix.UTIME_NOW, "omit": unix.UTIME_OMIT}[s.args[i]]; ok {
		return unix.Timespec{Nsec: special}
	}
	return unix.Timespec{Sec: s.offset(i), Nsec: 123456789}
}

// outcome is an errno's name, or else the value.
func outcome[T any](value T, err error) string {
	if errno, ok := errors.AsType[unix.Errno](err); ok {
		return unix.ErrnoName(errno)
	}
	return fmt.Sprint(value)
}

func okOr(err error) string { return outcome("ok", err) }

// stepCalls holds what a step can do. Each returns what the caller would see.
var stepCalls = map[string]func(step) string{
	"umask":   func(s step) string { unix.Umask(s.number(0)); return "ok" },
	"mkdir":   func(s step) string { return okOr(unix.Mkdir(s.path(0), s.bits(1))) },
	"mknod":   func(s step) string { return okOr(unix.Mknod(s.path(0), s.bits(1), 0x103)) },
	"symlink": func(s step) string { return okOr(unix.Symlink(s.text(1), s.path(0))) },
	"link": func(s step) string {
		return okOr(unix.Linkat(unix.AT_FDCWD, s.path(0), unix.AT_FDCWD, s.path(1), s.number(2)))
	},
	"unlink": func(s step) string { return okOr(unix.Unlink(s.path(0))) },
	"rmdir":  func(s step) string { return okOr(unix.Rmdir(s.path(0))) },
	"rename": func(s step) string {
		return okOr(unix.Renameat2(unix.AT_FDCWD, s.path(0), unix.AT_FDCWD, s.path(1), uint(s.number(2))))
	},
	"bind":    func(s step) string { return s.socket(unix.Bind) },
	"connect": func(s step) string { return s.socket(unix.Connect) },
	"descend": step.descend,

	"chmod":    func(s step) string { return okOr(unix.Chmod(s.path(0), s.bits(1))) },
	"chown":    func(s step) string { return okOr(unix.Chown(s.path(0), s.number(1), s.number(2))) },
	"lchown":   func(s step) string { return okOr(unix.Lchown(s.path(0), s.number(1), s.number(2))) },
	"truncate": func(s step) string { return okOr(unix.Truncate(s.path(0), s.offset(1))) },
	"utimes":   step.utimes,
	"access":   func(s step) string { return okOr(unix.Access(s.path(0), s.bits(1))) },
	"mode": func(s step) string {
		return s.stat(func(st *unix.Stat_t) any { return fmt.Sprintf("%#o", st.Mode&0o7777) })
	},
	"blocks": func(s step) string { return s.stat(func(st *unix.Stat_t) any { return st.Blocks }) },
	"mtime": func(s step) string {
		return s.stat(func(st *unix.Stat_t) any { return stamp(st.Mtim, unix.Timespec{}) })
	},
	"list": func(s step) string { return outcome(namesIn(s.path(0))) },
	"readlink": func(s step) string {
		return filled(unix.PathMax, func(b []byte) (int, error) { return unix.Readlink(s.path(0), b) })
	},

	"setxattr":    func(s step) string { return okOr(unix.Setxattr(s.path(0), s.text(1), []byte(s.text(2)), s.number(3))) },
	"removexattr": func(s step) string { return okOr(unix.Removexattr(s.path(0), s.text(1))) },
	"getxattr": func(s step) string {
		return filled(s.number(2), func(b []byte) (int, error) { return unix.Getxattr(s.path(0), s.text(1), b) })
	},
	"listxattr": func(s step) string { return outcome(xattrsOf(s.path(0), unix.Listxattr)) },
	"setacl":    step.setACL,
	"setcap": func(s step) string {
		netRaw, _ := binary.Append(nil, binary.LittleEndian, [5]uint32{0x02000000, 1 << unix.CAP_NET_RAW})
		return okOr(unix.Setxattr(s.path(0), "security.capability", netRaw, 0))
	},

	"open": func(s step) string {
		return okOr(s.keep(unix.Open(s.path(1), s.number(2)|unix.O_NONBLOCK|unix.O_CLOEXEC, s.bits(3))))
	},
	"close":  func(s step) string { return okOr(s.keep(-1, nil)) },
	"write":  func(s step) string { return outcome(unix.Write(s.fd(0), []byte(s.text(1)))) },
	"pwrite": func(s step) string { return outcome(unix.Pwrite(s.fd(0), []byte(s.text(1)), s.offset(2))) },
	"read": func(s step) string {
		return filled(s.number(1), func(b []byte) (int, error) { return unix.Read(s.fd(0), b) })
	},
	"pread": func(s step) string {
		return filled(s.number(1), func(b []byte) (int, error) { return unix.Pread(s.fd(0), b, s.offset(2)) })
	},
	"seek":      func(s step) string { return outcome(unix.Seek(s.fd(0), s.offset(1), s.number(2))) },
	"ftruncate": func(s step) string { return okOr(unix.Ftruncate(s.fd(0), s.offset(1))) },
	"fallocate": func(s step) string { return okOr(unix.Fallocate(s.fd(0), s.bits(1), s.offset(2), s.offset(3))) },
	"fsync":     func(s step) string { return okOr(unix.Fsync(s.fd(0))) },
	"copy": func(s step) string {
		return outcome(unix.CopyFileRange(s.fd(0), new(s.offset(2)), s.fd(1), new(s.offset(3)), s.number(4), 0))
	},
	"getflags": func(s step) string { _, err := unix.IoctlGetUint32(s.fd(0), unix.FS_IOC_GETFLAGS); return okOr(err) },

	// mwrite and mread end their mapping. poke leaves its page mapped and dirty.
	"mwrite": func(s step) string {
		return s.mapped(unix.PROT_WRITE, func(memory, rest []byte) string {
			copy(rest, s.text(2))
			return okOr(errors.Join(unix.Msync(memory, unix.MS_SYNC), unix.Munmap(memory)))
		})
	},
	"mread": func(s step) string {
		return s.mapped(unix.PROT_READ, func(memory, rest []byte) string { return outcome(digest(rest), unix.Munmap(memory)) })
	},
	"poke": func(s step) string {
		return s.mapped(unix.PROT_WRITE, func(memory, rest []byte) string {
			copy(rest, s.text(2))
			s.mappings = append(s.mappings, memory)
			return "ok"
		})
	},

	"flock":   func(s step) string { return okOr(unix.Flock(s.fd(0), unix.LOCK_EX|unix.LOCK_NB)) },
	"lock":    func(s step) string { return s.lock(unix.F_SETLK) },
	"ofdlock": func(s step) string { return s.lock(unix.F_OFD_SETLK) },
	"lease": func(s step) string {
		_, err := unix.FcntlInt(uintptr(s.fd(0)), unix.F_SETLEASE, unix.F_WRLCK)
		return okOr(err)
	},
}

// keep puts a new descriptor in the slot that the first argument names.
func (s step) keep(fd int, err error) error {
	if err == nil {
		_ = unix.Close(s.fd(0)) // the slot may be empty
		*s.slot(0) = fd
	}
	return err
}

func (s step) stat(field func(*unix.Stat_t) any) string {
	var stat unix.Stat_t
	err := unix.Stat(s.path(0), &stat)
	return outcome(field(&stat), err)
}

func (s step) lock(command int) string {
	return okOr(unix.FcntlFlock(uintptr(s.fd(0)), command, &unix.Flock_t{Type: unix.F_WRLCK}))
}

// utimes also reads the access time back, which nothing else compares.
func (s step) utimes() string {
	err := unix.UtimesNanoAt(unix.AT_FDCWD, s.path(0), []unix.Timespec{s.time(1), s.time(2)}, 0)
	if err != nil || s.args[1] == "omit" {
		return okOr(err)
	}
	return s.stat(func(st *unix.Stat_t) any { return stamp(st.Atim, unix.Timespec{}) })
}

// socket puts a bound or connected socket in a slot.
func (s step) socket(attach func(int, unix.Sockaddr) error) string {
	err := s.keep(unix.Socket(unix.AF_UNIX, unix.SOCK_DGRAM|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0))
	if err == nil {
		err = attach(s.fd(0), &unix.SockaddrUnix{Name: s.path(1)})
	}
	return okOr(err)
}

// descend makes folders in a folder, to deeper than PATH_MAX, and opens the last.
func (s step) descend() string {
	name := strings.Repeat("z", 250)
	err := s.keep(unix.Open(s.path(1), unix.O_DIRECTORY|unix.O_CLOEXEC, 0))
	for depth := 0; err == nil && depth < 18; depth++ {
		if err = unix.Mkdirat(s.fd(0), name, 0o777); err == nil {
			err = s.keep(unix.Openat(s.fd(0), name, unix.O_DIRECTORY|unix.O_CLOEXEC, 0))
		}
	}
	return okOr(err)
}

// setACL takes a path, "access" or "default", a mode, a user and that user's permissions.
func (s step) setACL() string {
	type entry struct {
		Tag, Permissions uint16
		ID               uint32
	}
	const version, owner, user, group, mask, other = 2, 0x01, 0x02, 0x04, 0x10, 0x20
	mode := uint16(s.number(2))
	acl, _ := binary.Append([]byte{version, 0, 0, 0}, binary.LittleEndian, []entry{
		{owner, mode >> 6, 0}, {user, uint16(s.number(4)), s.bits(3)}, {group, mode >> 3 & 7, 0}, {mask, mode >> 3 & 7, 0}, {other, mode & 7, 0},
	})
	return okOr(unix.Setxattr(s.path(0), "system.posix_acl_"+s.args[1], acl, 0))
}

// mapped gives use a shared mapping of the whole file, and its part from an offset on.
func (s step) mapped(protection int, use func(memory, rest []byte) string) string {
	var stat unix.Stat_t
	if err := unix.Fstat(s.fd(0), &stat); err != nil {
		return okOr(err)
	}
	memory, err := unix.Mmap(s.fd(0), 0, int(stat.Size), unix.PROT_READ|protection, unix.MAP_SHARED)
	if err != nil {
		return okOr(err)
	}
	return use(memory, memory[s.number(1)%len(memory):])
}

// filled returns what read puts in a buffer, or for an empty one the size it reports.
func filled(size int, read func([]byte) (int, error)) string {
	buf := make([]byte, size)
	n, err := read(buf)
	if err != nil || size == 0 {
		return outcome(n, err)
	}
	return digest(buf[:n])
}

func digest(data []byte) string {
	if len(data) <= 16 {
		return strconv.Quote(string(data))
	}
	return fmt.Sprintf("%d bytes, crc %08x", len(data), crc32.ChecksumIEEE(data))
}

func xattrsOf(path string, list func(string, []byte) (int, error)) ([]string, error) {
	buf := make([]byte, 4096)
	n, err := list(path, buf)
	names := strings.Fields(string(bytes.ReplaceAll(buf[:max(n, 0)], []byte{0}, []byte{' '})))
	slices.Sort(names)
	return names, err
}

func namesIn(path string) (names []string, err error) {
	fd, err := unix.Open(path, unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	defer unix.Close(fd) //nolint:errcheck // only read
	for buf := make([]byte, 4096); ; {
		n, err := unix.ReadDirent(fd, buf)
		if n <= 0 {
			slices.Sort(names)
			return names, err
		}
		_, _, names = unix.ParseDirent(buf[:n], -1, names)
	}
}

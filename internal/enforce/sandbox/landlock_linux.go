package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/roguard/roguard/internal/lib/lists"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/lib/realfs"
)

// This file makes its own system calls, because go-landlock confines every thread of a process.
// Here only the one that starts the command may be confined, so that init itself is out of the command's reach.

// The versions that brought something which matters here.
const (
	abiRefer    landlockABI = 2 // Linux 5.19
	abiTruncate landlockABI = 3 // Linux 6.2
	abiScopes   landlockABI = 6 // Linux 6.12
	abiSockets  landlockABI = 9 // Linux 7.1
)

func kernelLandlock() landlockABI {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0
	}
	return landlockABI(version)
}

const (
	accessWriteFile = unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE
	accessMakeBlock = unix.LANDLOCK_ACCESS_FS_MAKE_BLOCK
	accessRead      = unix.LANDLOCK_ACCESS_FS_READ_FILE
	accessConnect   = unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX
	accessWrite     = accessWriteFile | accessMakeBlock | unix.LANDLOCK_ACCESS_FS_REFER |
		unix.LANDLOCK_ACCESS_FS_REMOVE_DIR | unix.LANDLOCK_ACCESS_FS_REMOVE_FILE |
		unix.LANDLOCK_ACCESS_FS_MAKE_DIR | unix.LANDLOCK_ACCESS_FS_MAKE_REG | unix.LANDLOCK_ACCESS_FS_MAKE_SYM |
		unix.LANDLOCK_ACCESS_FS_MAKE_SOCK | unix.LANDLOCK_ACCESS_FS_MAKE_FIFO | unix.LANDLOCK_ACCESS_FS_MAKE_CHAR
)

// restrictsFiles reports whether the shared tier has file rules, which also forbid mounting.
// A domain must restrict something, and any domain keeps the command out of others' /proc.
func (abi landlockABI) restrictsFiles(v *view) bool { return !v.isAllWritable() || abi < abiScopes }

// A ruleset keeps its first error.
type ruleset struct {
	fd      uintptr
	handled uint64
	err     error
}

// applyLandlock puts this thread and its future children in a Landlock domain.
// In the namespace tier, the mounts already do what file rules would.
func applyLandlock(p *plan) error {
	var attr unix.LandlockRulesetAttr
	if p.Landlock >= abiScopes {
		attr.Scoped = unix.LANDLOCK_SCOPE_SIGNAL
		if !p.View.isAllWritable() {
			attr.Scoped |= unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET
		}
	}
	if p.isShared() && p.Landlock.restrictsFiles(p.View) {
		attr.Handled_access_fs = p.Landlock.fileRights(p.View)
	}
	if attr == (unix.LandlockRulesetAttr{}) {
		return nil
	}
	fd, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET,
		uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0)
	if errno != 0 {
		return errno
	}
	defer realfs.File(fd).Close()
	r := ruleset{fd: fd, handled: attr.Handled_access_fs}
	r.grantView(p)
	if r.err != nil {
		return r.err
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, fd, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

func (abi landlockABI) fileRights(v *view) uint64 {
	rights := uint64(accessWrite)
	if abi < abiTruncate {
		rights &^= unix.LANDLOCK_ACCESS_FS_TRUNCATE
	}
	if abi >= abiSockets && len(v.Sockets) > 0 {
		rights |= accessConnect
	}
	if len(v.unreadable()) > 0 {
		rights |= accessRead
	}
	return rights
}

// unreadable returns what Landlock can hide. The folders above such a path get no right to read, and so nor
// does what is made in them later. That would make a writable one useless.
func (v *view) unreadable() []string {
	return lists.Without(slices.Concat(v.Hidden, v.RunFolders), v.liesInWritable)
}

func (r *ruleset) grantView(p *plan) {
	if r.handled == 0 {
		return
	}
	v := p.View
	unreadable := v.unreadable()
	for _, path := range slices.Concat(v.outermostFirst(), v.Writable) {
		r.grant(path, accessWrite&^accessMakeBlock)
		r.grantAround(path, accessRead, unreadable) // A folder above may be closed to listing.
	}
	r.grantAround("/", accessRead, unreadable)
	if v.HostRoot {
		for _, entry := range commonDevices(v) {
			if entry.mode&fs.ModeCharDevice != 0 || entry.path == "/dev/pts" {
				r.grant(entry.path, accessWriteFile)
			}
		}
	} else {
		r.grant("/dev", accessWriteFile)
		r.grant("/proc", accessWriteFile)
	}
	// So that /dev/stdout works where the user sent it to a file.
	for _, d := range p.Inherited {
		if d.Writes && d.Handling != withheld {
			r.grantTo(d.FD, accessWriteFile)
		}
	}
	r.grantAround("/", accessConnect, v.Sockets)
}

// grantAround grants rights beneath path but for the exceptions. Landlock has no
// way to take a right back, so that means granting it to all that is beside them.
func (r *ruleset) grantAround(path string, rights uint64, except []string) {
	if rights&r.handled == 0 || paths.WithinAny(path, except) {
		return
	}
	if except = beneath(path, except); len(except) == 0 {
		r.grant(path, rights)
		return
	}
	var names []string
	entries, _ := os.ReadDir(path)
	for _, entry := range entries {
		if entry.IsDir() || entry.Type() == fs.ModeSocket || rights&accessRead != 0 {
			names = append(names, entry.Name())
		}
	}
	// The way on is known even where it cannot be listed, as in a /home with mode 711.
	for _, below := range except {
		rest, _ := paths.Relative(below, path)
		name, _, _ := strings.Cut(rest, "/")
		names = append(names, name)
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		r.grantAround(filepath.Join(path, name), rights, except)
	}
}

// grant leaves out what cannot be reached, which errs on the safe side.
func (r *ruleset) grant(path string, rights uint64) {
	if fd, err := unix.Open(path, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0); err == nil {
		r.grantTo(fd, rights)
		_ = unix.Close(fd)
	}
}

func (r *ruleset) grantTo(fd int, rights uint64) {
	// The type is asked for only if it matters, since someone else's mount may never answer.
	const forFiles = accessWriteFile | accessRead | accessConnect
	if rights&^forFiles != 0 {
		var stat unix.Stat_t
		if unix.Fstat(fd, &stat) != nil {
			return
		}
		if stat.Mode&unix.S_IFMT != unix.S_IFDIR {
			rights &= forFiles
		}
	}
	rule := unix.LandlockPathBeneathAttr{Allowed_access: rights & r.handled, Parent_fd: int32(fd)}
	_, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, r.fd, unix.LANDLOCK_RULE_PATH_BENEATH,
		uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
	// Landlock neither knows nor restricts a pipe or a memory file.
	if errno != 0 && !errors.Is(errno, unix.EBADFD) && r.err == nil {
		r.err = errno
	}
}

package echo

import (
	"encoding/gob"
	"io"
	"os"
	"runtime"

	"golang.org/x/sys/unix"

	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/lib/realfs"
)

// Start starts a player for the mount that has just been made at dir, and returns the socket for its server.
// It must not be the serving process that calls it.
func Start(dir string) (*os.File, error) {
	mount, err := unix.Open(dir, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		_ = unix.Close(mount)
		return nil, err
	}
	go func() {
		runtime.LockOSThread()
		server := os.NewFile(uintptr(ends[0]), "echo")
		serve(server, mount)
		_ = server.Close()
		select {} // If the thread ended, another could get its id.
	}()
	return os.NewFile(uintptr(ends[1]), "echo"), nil
}

func serve(server io.ReadWriter, mount int) {
	encoder, decoder := gob.NewEncoder(server), gob.NewDecoder(server)
	for err := encoder.Encode(uint32(unix.Gettid())); err == nil; err = encoder.Encode(true) {
		var change Change
		if decoder.Decode(&change) != nil {
			return
		}
		if change.Kind == listed {
			list(mount, change.Path)
		} else {
			play(mount, change)
		}
	}
}

// play ignores errors. Most mean that the name has changed again, which has its own echo.
func play(mount int, change Change) {
	dir, name := paths.Split(change.Path)
	folder, err := pin(mount, dir)
	if err != nil {
		return
	}
	defer realfs.File(folder).Close()
	switch isFolder := change.Type == unix.S_IFDIR; {
	case change.Kind == Removed && isFolder:
		_ = unix.Unlinkat(folder, name, unix.AT_REMOVEDIR)
	case change.Kind == Removed:
		_ = unix.Unlinkat(folder, name, 0)
	case change.Kind == Modified:
		touch(folder, name)
	// A name that someone has found already cannot be made again. A new file's content is news in any case.
	case create(folder, name, change.Type) != nil, change.Type == unix.S_IFREG:
		touch(folder, name)
	}
}

// list ignores errors too, since whoever needs the names will ask for them.
func list(mount int, path string) {
	pinned, err := pin(mount, path)
	if err != nil {
		return
	}
	defer realfs.File(pinned).Close()
	opened, err := unix.Openat(pinned, ".", unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return
	}
	folder := realfs.Folder{File: realfs.File(opened)}
	defer folder.Close()
	_, _ = folder.Names()
	_, _ = folder.Stat() // The listing has made the kernel doubt the folder's access time.
}

// pin follows no link and enters no other mount, where the player's calls would be carried out.
func pin(folder int, path string) (int, error) {
	return unix.Openat2(folder, path, &unix.OpenHow{
		Flags:   unix.O_PATH | unix.O_NOFOLLOW | unix.O_CLOEXEC,
		Resolve: unix.RESOLVE_BENEATH | unix.RESOLVE_NO_SYMLINKS | unix.RESOLVE_NO_XDEV,
	})
}

func create(folder int, name string, fileType uint32) error {
	switch fileType {
	case unix.S_IFDIR:
		return unix.Mkdirat(folder, name, 0)
	case unix.S_IFLNK:
		return unix.Symlinkat(".", folder, name)
	}
	return unix.Mknodat(folder, name, fileType, 0)
}

// touch raises IN_MODIFY. Setting both times would raise IN_ATTRIB, which many watchers ignore.
func touch(folder int, name string) {
	file, err := pin(folder, name)
	if err != nil {
		return
	}
	defer realfs.File(file).Close()
	// The kernel drops cached content when it learns of a new time from a stat, but not from the call after it.
	var stat unix.Stat_t
	if unix.Fstat(file, &stat) == nil {
		_ = unix.UtimesNanoAt(file, "", []unix.Timespec{{Nsec: unix.UTIME_OMIT}, stat.Mtim}, unix.AT_EMPTY_PATH)
	}
}

package watch

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/roguard/roguard/internal/lib/realfs"
)

const (
	renamed = unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVED_FROM | unix.IN_MOVED_TO
	// A write through a shared mapping shows only when the file is closed.
	written = unix.IN_MODIFY | unix.IN_CLOSE_WRITE

	longestEvent = unix.SizeofInotifyEvent + unix.NAME_MAX + 1
	// maxReads is enough for a full queue, and keeps a busy writer from holding Read up for ever.
	maxReads = 32

	errRanOut Limit = "inotify watches ran out; raise the sysctl fs.inotify.max_user_watches"
	errRemote Limit = "a network or FUSE filesystem does not report changes made elsewhere"
)

var remote = []uint32{
	unix.NFS_SUPER_MAGIC, unix.SMB_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC, unix.CIFS_SUPER_MAGIC,
	unix.FUSE_SUPER_MAGIC, unix.V9FS_MAGIC, unix.CEPH_SUPER_MAGIC, unix.AFS_SUPER_MAGIC, unix.AFS_FS_MAGIC,
}

// A Watcher is an inotify instance. Wait, Read and Interrupt may be called beside any
// method but Close; the caller keeps Add and Remove apart, and one Read from another.
type Watcher struct {
	// Not an os.File: the runtime's poller would wake a thread for each event, also while nobody reads.
	fd        int
	interrupt int // an eventfd
	buffer    []byte
	watched   map[ID]bool
	limit     int
}

// New returns a Watcher for at most that many folders, or a Limit.
func New(most int) (*Watcher, error) {
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return nil, Limit(fmt.Sprintf("cannot use inotify: %v; raise the sysctl fs.inotify.max_user_instances", err))
	}
	interrupt, err := unix.Eventfd(0, unix.EFD_CLOEXEC)
	if err != nil {
		return nil, errors.Join(Limit("cannot use inotify: "+err.Error()+"; raise ulimit -n"), unix.Close(fd))
	}
	// The other half is for the user's editor, and for the command's own watchers.
	limit := min(sysctl("fs/inotify/max_user_watches")/2, sysctl("user/max_inotify_watches")/2, most)
	buffer := make([]byte, 256<<10)
	return &Watcher{fd: fd, interrupt: interrupt, buffer: buffer, watched: map[ID]bool{}, limit: limit}, nil
}

func sysctl(name string) int {
	text, _ := os.ReadFile("/proc/sys/" + name)
	value, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil {
		return math.MaxInt
	}
	return value
}

// Supports returns an error, perhaps a Limit, unless the folder's disk reports its changes. It may wait for that disk.
func Supports(folder realfs.Folder) error {
	var stat unix.Statfs_t
	if err := unix.Fstatfs(int(folder.File), &stat); err != nil {
		return err
	}
	if slices.Contains(remote, uint32(stat.Type)) {
		return errRemote
	}
	return nil
}

// Add starts watching the names directly in a folder that Supports has passed. It does not wait for the disk.
func (w *Watcher) Add(folder realfs.Folder) (ID, error) {
	if len(w.watched) >= w.limit {
		return 0, errRanOut
	}
	id, err := unix.InotifyAddWatch(w.fd, folder.Self(), renamed|written|unix.IN_ATTRIB|unix.IN_EXCL_UNLINK)
	if errors.Is(err, unix.ENOSPC) {
		return 0, errRanOut
	} else if err != nil {
		return 0, err
	}
	w.watched[ID(id)] = true
	return ID(id), nil
}

// Room returns how many folders it may watch in all.
func (w *Watcher) Room() int { return w.limit }

// Remove stops watching a folder. It is due after Ended too.
func (w *Watcher) Remove(id ID) {
	delete(w.watched, id)
	_, _ = unix.InotifyRmWatch(w.fd, uint32(id)) // fails if the folder has gone
}

// Wait returns true when there may be something to Read, and false after Interrupt.
func (w *Watcher) Wait() bool {
	ready := []unix.PollFd{{Fd: int32(w.fd), Events: unix.POLLIN}, {Fd: int32(w.interrupt), Events: unix.POLLIN}}
	_, _ = unix.Poll(ready, -1) // A failure only makes for an early Read.
	return ready[1].Revents == 0
}

// Read returns the events that have happened, without repeats. It does not wait.
func (w *Watcher) Read() (events []Event, err error) {
	seen := map[Event]bool{}
	for range maxReads {
		n, err := unix.Read(w.fd, w.buffer)
		if errors.Is(err, unix.EAGAIN) {
			return events, nil
		} else if err != nil {
			return nil, err
		}
		events = appendEvents(events, w.buffer[:n], seen)
		if len(w.buffer)-n >= longestEvent {
			break
		}
	}
	return events, nil
}

func appendEvents(events []Event, rest []byte, seen map[Event]bool) []Event {
	for len(rest) >= unix.SizeofInotifyEvent {
		word := func(i int) uint32 { return binary.NativeEndian.Uint32(rest[4*i:]) }
		end := unix.SizeofInotifyEvent + int(word(3))
		e := Event{ID(word(0)), string(bytes.TrimRight(rest[unix.SizeofInotifyEvent:end], "\x00")), kindOf(word(1))}
		rest = rest[end:]
		if !seen[e] {
			seen[e] = true
			events = append(events, e)
		}
	}
	return events
}

func kindOf(mask uint32) Kind {
	switch {
	case mask&unix.IN_Q_OVERFLOW != 0:
		return Missed
	case mask&(unix.IN_IGNORED|unix.IN_UNMOUNT) != 0:
		return Ended
	case mask&renamed != 0:
		return Renamed
	case mask&written != 0:
		return Written
	}
	return Touched
}

// Interrupt makes Wait return false from now on. Unlike Close, it does not wait for the kernel.
func (w *Watcher) Interrupt() {
	_, _ = unix.Write(w.interrupt, binary.NativeEndian.AppendUint64(nil, 1))
}

// Close ends all watches.
func (w *Watcher) Close() {
	_ = unix.Close(w.fd)
	_ = unix.Close(w.interrupt)
}

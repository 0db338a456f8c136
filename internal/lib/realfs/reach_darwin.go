package realfs

import (
	"errors"
	"io"
	"os"
	"slices"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/roguard/roguard/internal/lib/paths"
)

// macOS has no O_PATH and no /proc, so a pin is a descriptor that is open to read.
// Two things would lead into the mount, which then waits for us: an absolute path,
// and the name "." in the folder that is mounted on.

// PinsAnything is false: only a file, folder or link that may be opened can be pinned.
const PinsAnything = false

const pinFlags = unix.O_EVTONLY | unix.O_NONBLOCK

func (t *Tree) open(path string, flags int) (File, error) {
	if path == "." {
		return t.root.Dup()
	}
	if flags == pinFlags {
		folder, name, err := t.folderOf(path)
		if err != nil {
			return -1, err
		}
		defer folder.Close()
		return folder.Pin(name)
	}
	file, err := openat(t.root, path, flags|unix.O_NOFOLLOW_ANY, 0)
	if errors.Is(err, unix.ENAMETOOLONG) {
		return t.stepwise(path, flags)
	}
	return file, err
}

// Pin holds name. It leaves a FIFO or a device alone, which an open would disturb.
func (d Folder) Pin(name string) (File, error) {
	switch stat, err := d.StatOf(name); {
	case err != nil:
		return -1, err
	case stat.Type() == unix.S_IFLNK:
		return openat(d.File, name, pinFlags|unix.O_SYMLINK, 0)
	case !stat.IsRegular() && !stat.IsFolder():
		return -1, unix.EPERM
	}
	file, err := openat(d.File, name, pinFlags|unix.O_NOFOLLOW, 0)
	if errors.Is(err, unix.EACCES) {
		if file, err := openat(d.File, name, unix.O_WRONLY|unix.O_NONBLOCK|unix.O_NOFOLLOW, 0); err == nil {
			return file, nil
		}
	}
	return file, err
}

// listing guards the offset that all descriptors for a tree's root share.
var listing sync.Mutex

// Names lists a folder from OpenFolder, without "." and "..". unix.ReadDirent would open ".".
func (d Folder) Names() ([]string, error) {
	file, err := d.Dup()
	if err != nil {
		return nil, err
	}
	folder := os.NewFile(uintptr(file), "")
	defer folder.Close()
	listing.Lock()
	defer listing.Unlock()
	if _, err := unix.Seek(int(file), 0, io.SeekStart); err != nil {
		return nil, err
	}
	names, err := folder.Readdirnames(-1)
	return names, errors.Unwrap(err)
}

// Path returns where f is, or was last.
func (f File) Path() (string, error) { return paths.OfDescriptor(int(f)) }

// trees are those that are open. A File does not know which one it came from.
var trees struct {
	sync.RWMutex
	open []*Tree
}

func (t *Tree) register() {
	trees.Lock()
	defer trees.Unlock()
	trees.open = append(trees.open, t)
}

func (t *Tree) unregister() {
	trees.Lock()
	defer trees.Unlock()
	trees.open = slices.DeleteFunc(trees.open, func(other *Tree) bool { return other == t })
}

// byName is for the system calls that take no descriptor. It calls use with a name that f still has.
func (f File) byName(use func(in Folder, name string) error) error {
	in, name, err := f.locate()
	if err != nil {
		return err
	}
	defer in.Close()
	named, err := in.StatOf(name)
	if err != nil {
		return err
	}
	if held, err := f.Stat(); err != nil || held.ID() != named.ID() {
		return unix.ESTALE
	}
	return use(in, name)
}

// locate starts from the innermost tree: from any other, the way may cross the mount.
func (f File) locate() (in Folder, name string, err error) {
	path, err := f.Path()
	if err != nil {
		return in, "", err
	}
	trees.RLock()
	defer trees.RUnlock()
	var innermost *Tree
	for _, t := range trees.open {
		root, err := t.root.Path()
		below, inside := paths.Relative(path, root)
		if err == nil && inside && (innermost == nil || len(below) < len(name)) {
			innermost = t
			name = below
		}
	}
	if innermost == nil || name == "." {
		return in, "", unix.ESTALE
	}
	return innermost.folderOf(name)
}

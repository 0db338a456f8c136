// Package realfs reaches the real tree beneath the mount. Everything starts from
// a descriptor that was opened before mounting, and no symbolic link is ever
// followed, so the path that was judged is the path that is acted on.
//
// Paths are clean and relative to the root, which is ".". No name may be "..",
// which can lead into the mount itself. Errors are bare errnos.
package realfs

import (
	"errors"
	"iter"
	"path"
	"strings"

	"golang.org/x/sys/unix"
)

// A Tree is the root of the real tree. It is safe for concurrent use.
type Tree struct {
	root File
	id   ID
}

// Open opens the tree at dir.
func Open(dir string) (*Tree, error) {
	root, err := openat(unix.AT_FDCWD, dir, unix.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	stat, err := root.Stat()
	if err != nil {
		root.Close()
		return nil, err
	}
	t := &Tree{root, stat.ID()}
	t.register()
	return t, nil
}

// ID returns the root's identity.
func (t *Tree) ID() ID { return t.id }

// Inode returns a file's own inode number, unless it is on another filesystem
// than the root. Through the mount all share one device, and equal numbers would
// make diff and cp take two files for one.
func (t *Tree) Inode(id ID) uint64 {
	const spread = 0x9e3779b97f4a7c15 // odd, so that no two devices give one product
	return id.inode ^ (id.device^t.id.device)*spread
}

// Close releases the root.
func (t *Tree) Close() {
	t.unregister()
	t.root.Close()
}

// Pin returns a descriptor that only identifies what is at path. Getting one
// has no side effect, whatever the file is.
func (t *Tree) Pin(path string) (File, error) { return t.open(path, pinFlags) }

// OpenToRead opens path for reading, without waiting if it turns out to be a FIFO.
func (t *Tree) OpenToRead(path string) (File, error) {
	return t.open(path, unix.O_RDONLY|unix.O_NONBLOCK|unix.O_NOCTTY)
}

// Folder pins the folder at path.
func (t *Tree) Folder(path string) (Folder, error) {
	file, err := t.open(path, pinFlags|unix.O_DIRECTORY)
	return Folder{file}, err
}

// MakeFolders is Folder, but first makes those on the way that are missing. They are private.
func (t *Tree) MakeFolders(name string) (Folder, error) {
	folder, err := t.Folder(name)
	if !errors.Is(err, unix.ENOENT) || name == "." {
		return folder, err
	}
	above, err := t.MakeFolders(path.Dir(name))
	if err != nil {
		return above, err
	}
	defer above.Close()
	if err := above.Mkdir(path.Base(name), 0o700); err != nil && !errors.Is(err, unix.EEXIST) {
		return folder, err
	}
	return t.Folder(name)
}

// Stat describes what is at path.
func (t *Tree) Stat(path string) (Stat, error) {
	if !PinsAnything && path != "." {
		folder, name, err := t.folderOf(path)
		if err != nil {
			return Stat{}, err
		}
		defer folder.Close()
		return folder.StatOf(name)
	}
	file, err := t.Pin(path)
	if err != nil {
		return Stat{}, err
	}
	defer file.Close()
	return file.Stat()
}

// folderOf pins the folder that holds file.
func (t *Tree) folderOf(file string) (in Folder, name string, err error) {
	in, err = t.Folder(path.Dir(file))
	return in, path.Base(file), err
}

// stepwise opens path one name at a time. It is the fallback for kernels and
// sandboxes without openat2, and on macOS for paths longer than PATH_MAX.
func (t *Tree) stepwise(path string, flags int) (File, error) {
	at := t.root
	for {
		name, rest, more := strings.Cut(path, "/")
		step := flags
		if more {
			step = pinFlags | unix.O_DIRECTORY
		}
		next, err := openat(at, name, step|unix.O_NOFOLLOW, 0)
		if at != t.root {
			at.Close()
		}
		if err != nil || !more {
			return next, err
		}
		at = next
		path = rest
	}
}

// Along yields each path on the way to the given one, that one last, and ends before the first that cannot be reached.
func (t *Tree) Along(path string) iter.Seq2[string, Stat] {
	return func(yield func(string, Stat) bool) {
		in, end := Folder{t.root}, -1
		leave := func() {
			if in.File != t.root {
				in.Close()
			}
		}
		defer leave()
		for name := range strings.SplitSeq(path, "/") {
			end += 1 + len(name)
			stat, err := in.StatOf(name)
			if err != nil || !yield(path[:end], stat) || end == len(path) {
				return
			}
			next, err := openat(in.File, name, pinFlags|unix.O_DIRECTORY|unix.O_NOFOLLOW, 0)
			if err != nil {
				return
			}
			leave()
			in = Folder{next}
		}
	}
}

// An Entry is one name found by Walk.
type Entry struct {
	Path string
	Stat Stat
}

// Walk yields everything below the folder at dir. A folder that cannot be read
// is yielded a second time, with the error.
func (t *Tree) Walk(dir string) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		for todo := []Entry{{Path: dir}}; len(todo) > 0; {
			folder := todo[len(todo)-1]
			todo = todo[:len(todo)-1]
			entries, err := t.entries(folder.Path)
			if err != nil && !IsGone(err) && !yield(folder, err) {
				return
			}
			for _, entry := range entries {
				if !yield(entry, nil) {
					return
				}
				if entry.Stat.IsFolder() {
					todo = append(todo, entry)
				}
			}
		}
	}
}

func (t *Tree) entries(dir string) ([]Entry, error) {
	names, err := t.Names(dir)
	if err != nil || len(names) == 0 {
		return nil, err
	}
	folder, err := t.Folder(dir)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	entries := make([]Entry, 0, len(names))
	for _, name := range names {
		switch stat, err := folder.StatOf(name); {
		case err == nil:
			entries = append(entries, Entry{path.Join(dir, name), stat})
		case !IsGone(err):
			return nil, err
		}
	}
	return entries, nil
}

// Names lists the folder at dir, without "." and "..".
func (t *Tree) Names(dir string) ([]string, error) {
	folder, err := t.OpenFolder(dir)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	return folder.Names()
}

// OpenFolder is Folder, but lets it be listed once too.
func (t *Tree) OpenFolder(path string) (Folder, error) {
	file, err := t.open(path, unix.O_RDONLY|unix.O_DIRECTORY)
	return Folder{file}, err
}

// IsGone reports whether err means that a path no longer leads to what it did.
func IsGone(err error) bool {
	return errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR) || errors.Is(err, unix.ELOOP)
}

func openat(at File, name string, flags int, mode uint32) (File, error) {
	fd, err := retry(func() (int, error) { return unix.Openat(int(at), name, flags|unix.O_CLOEXEC, mode) })
	return File(fd), err
}

// retry hides EINTR, which the runtime's own signals cause on network filesystems.
func retry[T any](call func() (T, error)) (T, error) {
	for {
		if value, err := call(); !errors.Is(err, unix.EINTR) {
			return value, err
		}
	}
}

func do(call func() error) error {
	_, err := retry(func() (struct{}, error) { return struct{}{}, call() })
	return err
}

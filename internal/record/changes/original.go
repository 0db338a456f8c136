package changes

import (
	"sync"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/realfs"
)

// A note is what a path stood for before its first change.
type note struct {
	// file is nil for a folder, and if nothing had the name.
	file *original
	// folder is nil unless it was one.
	folder *originalFolder
	// altered says that a request has changed more than its times or extended attributes.
	altered bool
}

func (n *note) fileType() audit.FileType {
	switch {
	case n.file != nil:
		return n.file.before[0].Type
	case n.folder != nil:
		return audit.Folder
	}
	return audit.Absent
}

type originalFolder struct {
	before audit.State
	id     realfs.ID
}

// An original is a file from before the run's changes. It is kept only once its content is in danger.
type original struct {
	id realfs.ID
	// before has a state for each name under which it was noted. The first logged are in the log as they are.
	before []audit.State
	logged int
	// copy is its number in the store, or 0. isShared says that the store has the file itself.
	copy     uint64
	isShared bool
	secret   bool
	// isWritten says that a request has set out to write to it, if only at its end.
	isWritten bool
	// hash is set at the end.
	hash string
}

func (f *original) size() int64 { return f.before[0].Size }

// describe logs what the log does not have of f. A later record for a path overrides an earlier.
func (j *Journal) describe(f *original) {
	for _, s := range f.before[f.logged:] {
		s.Content, s.Copy, s.Secret = f.hash, f.copy, f.secret
		_ = j.log.Describe(s)
	}
	f.logged = len(f.before)
}

// makeCopy gives the store a copy that no write to the file can reach.
func (j *Journal) makeCopy(f *original, pin realfs.File) error {
	if f.copy != 0 && !f.isShared {
		return nil
	}
	stat, err := pin.Stat()
	if err != nil {
		return err
	}
	number, err := j.store.copy(pin, &stat, min(f.size(), stat.Size))
	if err != nil {
		return err
	}
	if f.isShared {
		if err := j.store.unshare(f.copy, number, f.id); err != nil {
			j.store.discard(number)
			return err
		}
	} else {
		f.copy, f.logged = number, 0
	}
	f.isShared = false
	j.exposed.remove(f.id)
	return nil
}

// unlink takes a file that stays in the tree out of the store. The log must not promise a copy
// that is gone, so if neither it nor a mark can be written the link stays, for undo to remove.
func (j *Journal) unlink(f *original) {
	number := f.copy
	f.copy, f.isShared, f.logged = 0, false, 0
	j.describe(f)
	if j.log.Flush() == nil || markReturned(j.store.run, copyName(number)) == nil {
		_ = j.store.unlink(number, f.id) // A write to a file with a name outside the folder is refused.
	}
}

// exposedSet has the size of each original whose content is in the file itself alone.
// Every write consults it, so it has a lock of its own.
type exposedSet struct {
	mu    sync.RWMutex
	sizes map[realfs.ID]int64
}

func (x *exposedSet) add(id realfs.ID, size int64) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.sizes[id] = size
}

func (x *exposedSet) remove(id realfs.ID) {
	x.mu.Lock()
	defer x.mu.Unlock()
	delete(x.sizes, id)
}

func (x *exposedSet) sizeOf(id realfs.ID) int64 {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return x.sizes[id]
}

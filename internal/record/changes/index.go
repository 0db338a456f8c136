package changes

import (
	"sync"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/lib/realfs"
)

// An index is what the journal knows of the tree as it was. No I/O happens under its lock.
// Finish and PutBack read it without the lock, since no request is under way then.
type index struct {
	isDisposable func(path string) bool // immutable

	mu sync.RWMutex // guards the rest
	// noted has each path as it was before its first change. It leaves out what is
	// beneath a path that was no folder: all of that is new.
	noted map[string]*note
	// files has the originals that still exist, and folders the identities of the noted folders.
	files   map[realfs.ID]*original
	folders map[realfs.ID]bool
	// exposed has the size of each original whose content is in the file itself alone.
	exposed map[realfs.ID]int64
	// carried are both ends of each move of something old. A move may lead into a
	// disposable folder or out of one, and is no use unless it is known whole.
	carried map[string]bool
}

// A note is what a path stood for before its first change.
type note struct {
	// Immutable. file is nil for a folder and for an absent name, and folder is nil but for a folder.
	fileType audit.FileType
	file     *original
	folder   *originalFolder

	// altered says that a request has changed more than its times or extended attributes. Guarded by index.mu.
	altered bool
}

func newIndex(isDisposable func(string) bool) index {
	return index{
		isDisposable: isDisposable, noted: map[string]*note{}, carried: map[string]bool{},
		files: map[realfs.ID]*original{}, folders: map[realfs.ID]bool{}, exposed: map[realfs.ID]int64{},
	}
}

func (x *index) update(change func()) {
	x.mu.Lock()
	defer x.mu.Unlock()
	change()
}

// Endangers reports whether a write at offset, to a file whose first change has been
// through Before, needs to go through it again.
func (x *index) Endangers(file realfs.ID, offset int64) bool {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return offset < x.exposed[file]
}

func (x *index) noteAt(name string) *note {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return x.noted[name]
}

// originalOf returns nil for a file that the run has made, or has not touched.
func (x *index) originalOf(file realfs.ID) *original {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return x.files[file]
}

// isNew reports whether nothing had the name before the run.
func (x *index) isNew(name string) bool {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return isNew(name, func(name string) (audit.FileType, bool) {
		if n := x.noted[name]; n != nil {
			return n.fileType, true
		}
		return audit.Absent, false
	})
}

// covers reports whether changes to the name are saved.
func (x *index) covers(name string) bool {
	if !x.isDisposable(name) {
		return true
	}
	x.mu.RLock()
	defer x.mu.RUnlock()
	for ; name != "." && len(x.carried) > 0; name = paths.Dir(name) {
		if x.carried[name] {
			return true
		}
	}
	return false
}

func (x *index) isUnnoted(name string) bool {
	return x.noteAt(name) == nil && !x.isNew(name) && x.covers(name)
}

// mayBeOld is false where the run's own files are, which spares them even a stat.
func (x *index) mayBeOld(name string) bool {
	x.mu.RLock()
	anyMoved := len(x.carried) > 0
	x.mu.RUnlock()
	return x.covers(name) && (anyMoved || !x.isNew(name))
}

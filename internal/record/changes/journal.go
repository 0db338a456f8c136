package changes

import (
	"math"
	"path"
	"sync"
	"syscall"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/realfs"
	"github.com/roguard/roguard/policy"
)

// AtEnd is the offset of a change that overwrites none of a file's content.
const AtEnd = math.MaxInt64

// A Journal saves what a run is about to change. The log keeps its own errors, so the
// journal passes over those. It is safe for concurrent use.
type Journal struct {
	// Immutable.
	rules                     *policy.Scope
	isDisposable, isGenerated func(path string) bool
	takeEdited                func(*realfs.Stat) bool
	log                       audit.RootWriter
	tree                      *realfs.Tree
	store                     *Store
	secrets                   *secrets

	exposed exposedSet

	mu sync.Mutex
	// noted has each path as it was before its first change. It leaves out what is
	// beneath a path that was no folder: all of that is new.
	noted map[string]*note
	// files has the originals that still exist, and folders the identities of the noted folders.
	files   map[realfs.ID]*original
	folders map[realfs.ID]bool
	// carried are both ends of each move of something old. A move may lead into a
	// disposable folder or out of one, and is no use unless it is known whole.
	carried map[string]bool
	refused map[syscall.Errno]bool
}

// Start opens one root. Call it before anything is mounted there. takeEdited tells,
// once, that a file which a request is about has been written from outside.
func Start(scope *policy.Scope, log audit.RootWriter, store *Store, takeEdited func(*realfs.Stat) bool) (*Journal, error) {
	// What is taken from these rules here is the same for any that follow them.
	rules := scope.Now()
	tree, err := realfs.Open(rules.Dir())
	if err != nil {
		return nil, err
	}
	return &Journal{
		rules: scope, isDisposable: rules.Disposable(), isGenerated: rules.Generated(), takeEdited: takeEdited,
		log: log, tree: tree, store: store, secrets: newSecrets(rules, tree), exposed: exposedSet{sizes: map[realfs.ID]int64{}},
		noted: map[string]*note{}, files: map[realfs.ID]*original{}, folders: map[realfs.ID]bool{}, carried: map[string]bool{},
		refused: map[syscall.Errno]bool{},
	}, nil
}

// Close releases the root.
func (j *Journal) Close() { j.tree.Close() }

// Stat describes a file as if the run's folder had no link to it.
func (j *Journal) Stat(file realfs.File) (realfs.Stat, error) { return j.store.stat(file) }

// Endangers reports whether a write at offset, to a file whose first change has been
// through Before, needs to go through it again.
func (j *Journal) Endangers(file realfs.ID, offset int64) bool {
	return offset < j.exposed.sizeOf(file)
}

// PrepareWrite takes hold of a file that a request is about to overwrite from offset on. The
// caller then calls save, without a lock, so that Before finds the copy made and holds up nobody.
func (j *Journal) PrepareWrite(name string, offset int64) (save func()) {
	return j.prepare(name, func(_ *realfs.Stat, size int64) bool { return offset < size })
}

// PrepareRemoval is PrepareWrite for a file that is about to lose its name.
func (j *Journal) PrepareRemoval(name string) (save func()) {
	return j.prepare(name, func(stat *realfs.Stat, _ int64) bool { return !j.store.mayLink(stat) })
}

func (j *Journal) prepare(name string, needsCopy func(stat *realfs.Stat, size int64) bool) (save func()) {
	nothing := func() {}
	j.mu.Lock()
	defer j.mu.Unlock()
	if !j.mayBeOld(name) || !j.rules.Now().Observe() && !j.rules.Now().DecideRemoval(policy.Write, name, ".").Allowed {
		return nothing
	}
	pin, err := j.tree.Pin(name)
	if err != nil {
		return nothing
	}
	stat, err := pin.Stat()
	size, isUnsaved := stat.Size, j.isUnnoted(name)
	if f := j.files[stat.ID()]; f != nil && !isUnsaved {
		size, isUnsaved = f.size(), f.copy == 0
	}
	if err != nil || !stat.IsRegular() || !isUnsaved || !needsCopy(&stat, size) || j.isOutOfBounds(StateOf(j.tree, name, &stat)) {
		pin.Close()
		return nothing
	}
	return func() {
		defer pin.Close()
		j.store.copyAhead(pin, &stat, min(size, stat.Size))
	}
}

// isOutOfBounds is true of a secret that the command cannot destroy, but could read in a copy.
func (j *Journal) isOutOfBounds(file audit.State) bool {
	return !j.rules.Now().Observe() && j.secrets.cover(file)
}

// An Edit is what a request does to a file that it holds.
type Edit struct {
	File realfs.File
	// Offset is the first that it overwrites or cuts off, or AtEnd.
	Offset int64
}

// Before saves and logs what e is about to change. edit is nil unless e is about a file
// rather than about names. Call it before e is recorded, which puts it all in the log's file.
// Unless it refuses, the caller must tell the Change how e ended.
func (j *Journal) Before(e *audit.Event, edit *Edit) (*Change, *Refusal) {
	j.mu.Lock()
	defer j.mu.Unlock()
	c := &Change{journal: j, event: e, current: e.Path}
	if err := c.begin(edit); err != nil {
		c.endLocked(false)
		return nil, j.refuse(c.current, err)
	}
	return c, nil
}

func (j *Journal) isNew(name string) bool {
	return isNew(name, func(name string) (audit.FileType, bool) {
		if n := j.noted[name]; n != nil {
			return n.fileType(), true
		}
		return audit.Absent, false
	})
}

func (j *Journal) covers(name string) bool {
	if !j.isDisposable(name) {
		return true
	}
	for ; name != "." && len(j.carried) > 0; name = path.Dir(name) {
		if j.carried[name] {
			return true
		}
	}
	return false
}

func (j *Journal) isUnnoted(name string) bool {
	return j.noted[name] == nil && !j.isNew(name) && j.covers(name)
}

// mayBeOld is false where the run's own files are, which spares them even a stat.
func (j *Journal) mayBeOld(name string) bool {
	return j.covers(name) && (len(j.carried) > 0 || !j.isNew(name))
}

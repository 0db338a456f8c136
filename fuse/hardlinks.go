package fuse

import (
	"errors"
	"os"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/lib/realfs"
)

// linkIndex knows the names of the files that have several. Only a walk of the
// whole tree can find them, so it is a cache: filled on first need, kept up as
// names change, and checked against the disk at every use.
type linkIndex struct {
	tree *realfs.Tree // immutable

	// walks run in the background, so that a caller can give up. walking lets one run at a time.
	walks   sync.WaitGroup
	walking sync.Mutex
	// moving is shared by each move: a link, a removal or a rename that could hide a name from a walk.
	moving sync.RWMutex

	mu                     sync.Mutex // guards the rest
	files                  map[realfs.ID]*linkSet
	movesBegun, movesEnded uint64
}

// A linkSet is names of one file. In the index it is immutable, but for settled.
type linkSet struct {
	inside []string // sorted
	// unseen counts the links that the last walk did not find. blind says that they may be inside the tree after all.
	unseen int
	blind  bool
	// settled has each folder as it was when all of the names in it were last found, by the place of the first.
	// Guarded by linkIndex.mu.
	settled map[int]folderStamp
}

// aliases are a file's names besides the one in use, as far as a request needs them.
type aliases struct {
	// inside is left empty for a change that the number of names rules out.
	inside []string
	// count is the number of all its names in the tree. unseen and blind are as in a linkSet.
	count, unseen int
	blind         bool
}

// lockedLinks are the names of a file that a request has asked to lock.
type lockedLinks struct {
	set  *linkSet
	mode pathMode
}

// findAliases sets and locks a file's other names, if they bear on e.
func (fs *filesystem) findAliases(req *request, e *audit.Event, file *pinnedFile) error {
	if err := req.awaitHiddenNames(e, file); err != nil {
		return err
	}
	// A root without a scan may be as large as a home folder. It is never walked, so only new links are known in it.
	mayWalk := fs.tracker.IsWhole()
	matters := !file.role.isStaged() && (!e.Op.Reads() || mayWalk && req.policy.DeniesReads())
	mode := toUse
	if e.Change {
		mode = toChange
	}
	for walks := 0; matters && !file.hasAliases && file.hasOtherNames(); {
		known := fs.links.get(file.stat.ID())
		if known.rulesOut(e, file) {
			return fs.countAliases(req, file, known)
		}
		names, err := fs.lockNamesOf(req, file, known, mode)
		if err != nil {
			return err
		}
		unseen := max(int(file.stat.Nlink)-len(names), 0)
		// An entry that lacks the very name in use may be that of an earlier file with the same number.
		fits := unseen == known.unseen && (!file.named || known.blind || walks > 0 || slices.Contains(names, file.path))
		switch {
		case !file.hasOtherNames(), fs.links.get(file.stat.ID()) != known: // It has just changed.
		case unseen == 0, fits, walks == 2, !mayWalk:
			others := slices.DeleteFunc(names, func(name string) bool { return file.named && name == file.path })
			file.aliases = aliases{inside: others, count: len(names), unseen: unseen, blind: known.blind}
			file.hasAliases = true
		default:
			// The first walk holds up nobody. A second is needed only if a move got in its way.
			if err := req.wait(fs.links.startWalk(file.stat, known, walks > 0), nil); err != nil {
				return err
			}
			walks++
		}
	}
	return nil
}

// rulesOut reports whether the set has too many names for e, and agrees with what the file itself tells of them.
func (set *linkSet) rulesOut(e *audit.Event, file *pinnedFile) bool {
	if e.Op.Reads() || !hasTooManyLinks(e, len(set.inside)) {
		return false
	}
	_, hasName := slices.BinarySearch(set.inside, file.path)
	return len(set.inside)+set.unseen == int(file.stat.Nlink) && (hasName || !file.named)
}

// countAliases is findAliases for a change that will be refused. The name may still get a copy, if all can be read.
func (fs *filesystem) countAliases(req *request, file *pinnedFile, known *linkSet) error {
	if err := fs.findAliases(req, &audit.Event{Op: audit.OpRead}, file); err != nil {
		return err
	}
	if !file.hasAliases {
		file.aliases = aliases{unseen: known.unseen, blind: known.blind}
	}
	file.aliases.count = len(known.inside)
	file.hasAliases = true
	return nil
}

// lockNamesOf returns those of the names that the file has, and renews its stat.
// While they are locked, no request can give the file another name by way of them, or take one away.
func (fs *filesystem) lockNamesOf(req *request, file *pinnedFile, set *linkSet, mode pathMode) ([]string, error) {
	names := set.inside
	// A request that starts again has these locks already, and there may be thousands.
	if wanted := (lockedLinks{set, mode}); req.lockedLinks != wanted {
		req.lockedLinks = wanted
		locks := make([]pathLock, len(names))
		for i, name := range names {
			locks[i] = pathLock{node: fs.nodes.root, name: name, mode: mode}
		}
		if err := req.lockAll(locks...); err != nil {
			return nil, err
		}
	}
	stat, err := fs.journal.Stat(file.File)
	if err != nil {
		return nil, err
	}
	file.stat = stat
	return fs.links.check(set, stat.ID(), time.Now()), nil
}

// get gives a file an entry if it has none, so that its moves are noted from now on.
func (x *linkIndex) get(file realfs.ID) *linkSet {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.files[file] == nil {
		x.files[file] = &linkSet{}
	}
	return x.files[file]
}

// startWalk replaces the entry of wanted, and of every linked file. If stopsMoves is true, the result is exact.
func (x *linkIndex) startWalk(wanted realfs.Stat, outdated *linkSet, stopsMoves bool) (done chan struct{}) {
	done = make(chan struct{})
	x.walks.Go(func() {
		defer close(done)
		x.walking.Lock()
		defer x.walking.Unlock()
		if stopsMoves {
			x.moving.Lock()
			defer x.moving.Unlock()
		} else if x.get(wanted.ID()) != outdated {
			return // The walk that this one has waited for may do.
		}
		x.walkLocked(&wanted)
	})
	return done
}

func (x *linkIndex) walkLocked(wanted *realfs.Stat) {
	x.mu.Lock()
	movesBefore := x.movesEnded
	x.mu.Unlock()
	found := map[realfs.ID]*linkSet{wanted.ID(): {unseen: int(wanted.Nlink)}}
	blind := false
	for entry, err := range x.tree.Walk(".") {
		id := entry.Stat.ID()
		if err != nil {
			// The command can hide a name in a folder of ours, but not in another user's.
			isOurs := int(entry.Stat.Uid) == os.Geteuid() || entry.Path == "."
			blind = blind || isOurs || !errors.Is(err, syscall.EACCES)
			continue
		}
		if found[id] == nil && entry.Stat.IsLinked() {
			found[id] = &linkSet{unseen: int(entry.Stat.Nlink)}
		}
		if set := found[id]; set != nil {
			set.inside = append(set.inside, entry.Path)
			set.unseen = max(set.unseen-1, 0)
		}
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	for id, set := range found {
		slices.Sort(set.inside)
		set.blind = blind
		if x.movesBegun != movesBefore {
			set.unseen = 0 // The walk may have missed a name, so the entry counts only if it has them all.
		}
		x.files[id] = set
	}
}

// move runs act, and if that succeeds noteLocked.
func (x *linkIndex) move(act func() error, noteLocked func()) error {
	x.moving.RLock()
	defer x.moving.RUnlock()
	x.mu.Lock()
	x.movesBegun++
	x.mu.Unlock()
	err := act()
	x.mu.Lock()
	defer x.mu.Unlock()
	x.movesEnded++
	if err == nil {
		noteLocked()
	}
	return err
}

// link runs act, which gives file a new name.
func (x *linkIndex) link(file *pinnedFile, name string, act func() error) error {
	return x.move(act, func() {
		id := file.stat.ID()
		if !file.hasOtherNames() {
			x.files[id] = &linkSet{inside: []string{file.path}}
		}
		if set := x.files[id]; set != nil {
			names := set.inside
			if at, found := slices.BinarySearch(names, name); !found {
				names = slices.Concat(names[:at], []string{name}, names[at:])
			}
			x.files[id] = set.with(names)
		}
	})
}

// unlink runs act, which takes a name from a file. A walk that misses the name must not take it for one outside.
func (x *linkIndex) unlink(stat *realfs.Stat, act func() error) error {
	if !stat.IsLinked() {
		return act()
	}
	return x.move(act, func() {})
}

// rename runs act, which carries out m. A change that is not noted costs a walk, never a wrong answer.
func (x *linkIndex) rename(m *move, act func() error) error {
	if !x.concerns(&m.moved.stat) && (m.replaced == nil || !x.concerns(&m.replaced.stat)) {
		return act()
	}
	var moved map[realfs.ID]bool
	if m.event.Change {
		moved = x.filesAt(m.from.path, &m.moved.stat)
	}
	return x.move(act, func() {
		for id := range moved {
			x.renameLocked(id, m.from.path, m.to.path)
		}
	})
}

// filesAt returns the linked files at or beneath a name. A package manager moves a folder for
// each package, so this must not cost a look at every file in the index.
func (x *linkIndex) filesAt(name string, stat *realfs.Stat) map[realfs.ID]bool {
	if !stat.IsFolder() {
		return map[realfs.ID]bool{stat.ID(): true}
	}
	x.mu.Lock()
	isEmpty := len(x.files) == 0
	x.mu.Unlock()
	if isEmpty {
		return nil
	}
	files := map[realfs.ID]bool{}
	for below, err := range x.tree.Walk(name) {
		if err == nil && below.Stat.IsLinked() {
			files[below.Stat.ID()] = true
		}
	}
	return files
}

func (x *linkIndex) renameLocked(file realfs.ID, from, to string) {
	set := x.files[file]
	if set == nil {
		return
	}
	names := slices.Clone(set.inside)
	for i, name := range names {
		if paths.Within(name, from) {
			names[i] = to + name[len(from):]
		}
	}
	// A name that was counted twice would hide one that is missing.
	slices.Sort(names)
	x.files[file] = set.with(slices.Compact(names))
}

func (x *linkIndex) concerns(stat *realfs.Stat) bool {
	x.mu.Lock()
	defer x.mu.Unlock()
	return stat.IsFolder() || stat.IsLinked() || x.files[stat.ID()] != nil
}

// unlinked notes that a file, described as it was before, has lost a name.
func (x *linkIndex) unlinked(stat *realfs.Stat, name string) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if stat.Nlink <= 1 {
		delete(x.files, stat.ID())
	}
	if set := x.files[stat.ID()]; set != nil {
		names := set.inside
		if at, found := slices.BinarySearch(names, name); found {
			names = slices.Concat(names[:at], names[at+1:])
		}
		x.files[stat.ID()] = set.with(names)
	}
}

func (set *linkSet) with(names []string) *linkSet {
	return &linkSet{inside: names, unseen: set.unseen, blind: set.blind}
}

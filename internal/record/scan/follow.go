package scan

import (
	"cmp"
	"errors"
	"slices"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/lib/realfs"
)

// This file keeps the tracker up with the gate. It looks just before each change
// and just after, so that a change explains itself and nothing else.

var errMovedIn = errors.New("it was moved out of a folder that was not scanned")

// A file is one that a request has set out to change.
type file struct {
	state state
	// busy counts the changes under way. While there are any, state is behind.
	busy int
	// lost says that state is behind for good: the file was changed where we could not see it.
	lost bool
	// unguarded is how it was found changed earlier, or "".
	unguarded audit.Difference
	// ended is the tracker's clock at the end of its last change.
	ended uint64
}

// A pending is one of the real names that a request is about, from before the request until after it.
type pending struct {
	path string
	// held is its folder, or nil.
	held *realfs.Folder
	// The rest is about the file that had the name before the request, if any.
	file     *file
	id       identity
	isLinked bool
	// pin is -1 unless it is linked, and so may last longer than this name.
	pin realfs.File
}

// Follow runs act, which carries out e. The caller keeps a request that moves or
// removes a name apart from all others at or beneath that name. held is the folder of e.Path, or else nil.
func (t *Tracker) Follow(e *audit.Event, held *realfs.Folder, act func() error) error {
	if e.Op.Reads() {
		return act()
	}
	<-t.Noted()
	names := make([]pending, 0, 2)
	if !e.Staged {
		names = append(names, t.before(e.Path, held))
	}
	if e.To != "" && !e.ToStaged {
		names = append(names, t.before(e.To, nil))
	}
	moves := e.Change && e.Op == audit.OpRename
	for i := range names {
		t.pinIfLinked(&names[i])
		if moves && !t.isWhole {
			t.learnBeneath(names[i].path)
		}
	}
	defer func() {
		for _, p := range names {
			if p.pin >= 0 {
				p.pin.Close()
			}
		}
	}()

	err := act()

	t.mu.Lock()
	defer t.mu.Unlock()
	if err == nil && moves && len(names) == 2 {
		t.moveLocked(e.Path, e.To, e.Exchange)
	}
	isNew := err == nil && e.Change && makesFile(e)
	named := make([]identity, 0, 2)
	for _, p := range names {
		named = append(named, t.afterLocked(p.path, p.held, isNew))
	}
	for _, p := range names {
		t.releaseLocked(p, slices.Contains(named, p.id))
	}
	return err
}

func makesFile(e *audit.Event) bool {
	return e.Op == audit.OpCreate || e.Op == audit.OpMknod || e.Op == audit.OpSymlink || e.Staged
}

// FollowFile is Follow for a change to the content or metadata of the file that
// is held. If the tracker has followed that before, it need not find it by name.
func (t *Tracker) FollowFile(e *audit.Event, held realfs.File, act func() error) error {
	if e.Op.Reads() {
		return act()
	}
	f := t.beginKnown(held)
	if f == nil {
		return t.Follow(e, nil, act)
	}
	defer t.end(f, held)
	return act()
}

// FollowWrite runs write, a further change to an open file whose first was followed.
func (t *Tracker) FollowWrite(open realfs.File, write func() error) error {
	// It is unknown if it is staged, or has been removed.
	if f := t.beginKnown(open); f != nil {
		defer t.end(f, open)
	}
	return write()
}

// statLocked gives the lock up while stat runs, since a disk may be slow. If a change to that file has ended
// meanwhile, the result may be from before it, and stat runs again. So the result fits what the tracker knows.
func (t *Tracker) statLocked(stat func() (realfs.Stat, error)) (realfs.Stat, error) {
	for {
		began := t.clock
		t.mu.Unlock()
		result, err := stat()
		t.mu.Lock()
		if f := t.files[identityOf(&result)]; err != nil || f == nil || f.ended <= began {
			return result, err
		}
	}
}

func (t *Tracker) beginKnown(held realfs.File) *file {
	t.mu.Lock()
	defer t.mu.Unlock()
	stat, err := t.statLocked(held.Stat)
	f := t.files[identityOf(&stat)]
	if err != nil || f == nil || stat.IsFolder() {
		return nil
	}
	t.beginLocked(f, identityOf(&stat), stateOf(&stat))
	return f
}

func (t *Tracker) end(f *file, held realfs.File) {
	t.mu.Lock()
	defer t.mu.Unlock()
	f.update(t.statLocked(held.Stat))
	t.endLocked(f)
}

func (t *Tracker) endLocked(f *file) {
	f.busy--
	t.clock++
	f.ended = t.clock
}

func (f *file) differenceTo(now state) audit.Difference {
	if f.busy > 0 || f.lost {
		return f.unguarded
	}
	return cmp.Or(f.unguarded, f.state.differenceTo(now))
}

func (t *Tracker) beginLocked(f *file, id identity, now state) {
	if f.busy == 0 && !f.lost && f.state.differenceTo(now) == audit.Modified {
		t.edited[id] = true
	}
	f.unguarded = f.differenceTo(now)
	f.busy++
}

// TakeEdited reports whether a file that a request is following has content from
// outside the gate, and then forgets that.
func (t *Tracker) TakeEdited(stat *realfs.Stat) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	edited := t.edited[identityOf(stat)]
	delete(t.edited, identityOf(stat))
	return edited
}

func (f *file) update(stat realfs.Stat, err error) {
	f.state = stateOf(&stat)
	f.lost = err != nil
}

// folderOfLocked returns the folder that holds name. It is nil if that was not read at the start.
func (t *Tracker) folderOfLocked(name string) (in *folder, base string) {
	if name == "." {
		return &t.top, name
	}
	dir, base := paths.Split(name)
	above, dirName := t.folderOfLocked(dir)
	if above == nil {
		return nil, ""
	}
	e := above.get(dirName)
	if e == nil || e.inside == nil {
		t.checkLocked(dir, nil)
		e = above.get(dirName)
	}
	if e == nil || e.inside == nil || e.inside.unread != "" {
		return nil, ""
	}
	return e.inside, base
}

// lookLocked returns what has the name now, which is nil if nothing does.
// If its folder is held, that spares the way there.
func (t *Tracker) lookLocked(name string, held *realfs.Folder) (*entry, realfs.Stat, error) {
	look := func() (realfs.Stat, error) {
		if held == nil {
			return t.tree.Stat(name)
		}
		_, base := paths.Split(name)
		return held.StatOf(base)
	}
	switch stat, err := t.statLocked(look); {
	case realfs.IsGone(err):
		return nil, stat, nil
	case err != nil:
		return nil, stat, err
	case t.isWhole && stat.IsFolder() && stat.Dev != t.rootStat.Dev:
		return new(opaque("", errElsewhere)), stat, nil
	default:
		return new(entryOf("", &stat)), stat, nil
	}
}

// checkLocked notes how name differs from what is expected, and from then on expects what it found.
func (t *Tracker) checkLocked(name string, held *realfs.Folder) (now *entry, stat realfs.Stat) {
	in, base := t.folderOfLocked(name)
	now, stat, err := t.lookLocked(name, held)
	var was *entry
	if in != nil {
		if err == nil && !in.knows(base) {
			in.learn(base, now)
		}
		was = in.get(base)
	}
	if err != nil {
		if was != nil && was.inside == nil {
			t.fileOfLocked(was).lost = true
		}
		return nil, stat
	}
	isOldFile := was != nil && now != nil && was.inside == nil && was.id == now.id
	if isOldFile {
		t.fileOfLocked(was) // so that a difference sticks to all of its names
	}
	if in != nil {
		found := t.compareLocked(name, was, now)
		if found.difference != "" && (t.busy[name] == 0 || isOldFile) {
			t.noteEarlyLocked(found)
			if !isOldFile && now != nil && now.inside == nil {
				t.edited[now.id] = true
			}
		}
		t.expectLocked(name, in, base, now)
	}
	return now, stat
}

func (t *Tracker) noteEarlyLocked(found finding) {
	if _, known := t.early[found.path]; !known {
		t.early[found.path] = found
	}
}

func (t *Tracker) fileOfLocked(e *entry) *file {
	if t.files[e.id] == nil {
		t.files[e.id] = &file{state: e.state}
	}
	return t.files[e.id]
}

// expectLocked gives name to now. A folder that stays one keeps its contents.
func (t *Tracker) expectLocked(name string, in *folder, base string, now *entry) {
	was := in.get(base)
	if was != nil && was.inside != nil && now != nil && now.inside != nil {
		now.inside = was.inside
	} else if was != nil {
		// The gate removes only empty folders.
		beneath(name, was, t.noteEarlyLocked)
	}
	if was == nil || now == nil || was.id != now.id || was.state != now.state {
		in.set(base, now)
	}
}

func (t *Tracker) before(name string, held *realfs.Folder) pending {
	t.mu.Lock()
	defer t.mu.Unlock()
	p := pending{path: name, held: held, pin: -1}
	now, stat := t.checkLocked(name, held)
	t.busy[name]++
	if now == nil || now.inside != nil {
		return p
	}
	p.id = now.id
	p.file = t.fileOfLocked(now)
	p.isLinked = stat.IsLinked()
	t.beginLocked(p.file, now.id, now.state)
	if !p.isLinked {
		p.file.unguarded = "" // Its only name has been noted.
	}
	return p
}

func (t *Tracker) pinIfLinked(p *pending) {
	if !p.isLinked {
		return
	}
	if pin, err := t.tree.Pin(p.path); err == nil {
		p.pin = pin
	}
}

func (t *Tracker) moveLocked(from, to string, exchange bool) {
	source, oldName := t.folderOfLocked(from)
	target, newName := t.folderOfLocked(to)
	var moved, replaced *entry
	if source != nil {
		moved = source.get(oldName)
	}
	if target != nil {
		replaced = target.get(newName)
	}
	if moved != nil && t.edited[moved.id] {
		t.received[to] = true
	}
	// What comes out of a folder that was not read is not known either.
	unknown := new(opaque("", errMovedIn))
	if source == nil {
		moved = unknown
	}
	if target == nil {
		replaced = unknown
	} else {
		target.set(newName, moved)
	}
	if !exchange && replaced != nil {
		beneath(to, replaced, t.noteEarlyLocked)
		replaced = nil
	}
	if source != nil {
		source.set(oldName, replaced)
	}
}

// afterLocked expects what the request has left at name, and returns its identity.
// isNew says that the request has made that file.
func (t *Tracker) afterLocked(name string, held *realfs.Folder, isNew bool) (id identity) {
	in, base := t.folderOfLocked(name)
	now, stat, err := t.lookLocked(name, held)
	t.busy[name]--
	if t.busy[name] == 0 {
		delete(t.busy, name)
	}
	if err != nil {
		now = new(opaque("", err))
	}
	if in != nil {
		t.expectLocked(name, in, base, now)
	}
	if now == nil || now.inside != nil {
		return id
	}
	if isNew {
		// It may have the number of a file that was removed: from outside, or by a request that has yet to end.
		delete(t.files, now.id)
		delete(t.edited, now.id)
	}
	f := t.fileOfLocked(now)
	if f.busy == 0 {
		f.unguarded = ""
	}
	f.update(stat, nil)
	return now.id
}

// releaseLocked ends the change to a name. isNamed says that after has seen its file again.
func (t *Tracker) releaseLocked(p pending, isNamed bool) {
	if p.file == nil {
		return
	}
	switch {
	case p.pin >= 0:
		p.file.update(t.statLocked(p.pin.Stat))
	case p.isLinked:
		p.file.lost = p.file.lost || !isNamed
	case !isNamed && !p.file.lost && t.files[p.id] == p.file:
		delete(t.files, p.id)
		delete(t.edited, p.id)
	}
	t.endLocked(p.file)
}

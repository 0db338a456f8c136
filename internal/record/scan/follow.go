package scan

import (
	"cmp"
	"errors"
	"slices"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/lib/realfs"
)

// This file keeps the ledger up with the gate. It looks just before each change
// and just after, so that a change explains itself and nothing else.

var errMovedIn = errors.New("it was moved out of a folder that was not scanned")

// A file is one that a request has set out to change.
type file struct {
	state state
	// busy counts the changes under way. While there are any, state is behind.
	busy int
	// lost says that state is behind for good: the file was changed where we could not see it.
	lost bool
	// stray is how it was found changed earlier, or "".
	stray audit.Difference
}

// A hold is one of the real names that a request is about.
type hold struct {
	path string
	// The rest is about the file that had the name before the request, if any.
	file *file
	id   identity
	// pin is -1 unless it has other names, and so outlives this one.
	pin realfs.File
}

// Follow runs act, which carries out e.
func (l *Ledger) Follow(e *audit.Event, act func() error) error {
	if l == nil || e.Op.Reads() {
		return act()
	}
	var holds []hold
	l.mu.Lock()
	if !e.Staged {
		holds = append(holds, l.before(e.Path))
	}
	if e.To != "" && !e.ToStaged {
		holds = append(holds, l.before(e.To))
	}
	l.mu.Unlock()

	err := act()

	l.mu.Lock()
	defer l.mu.Unlock()
	if err == nil && e.Change && e.Op == audit.OpRename && len(holds) == 2 {
		l.move(e.Path, e.To, e.Exchange)
	}
	var named []identity
	for _, h := range holds {
		named = append(named, l.after(h.path))
	}
	for _, h := range holds {
		l.release(h, slices.Contains(named, h.id))
	}
	return err
}

// FollowFile is Follow for a change to the content or metadata of the file that
// is held. If the ledger has followed that before, it need not find it by name.
func (l *Ledger) FollowFile(e *audit.Event, held realfs.File, act func() error) error {
	if l == nil || e.Op.Reads() {
		return act()
	}
	f := l.beginKnown(held)
	if f == nil {
		return l.Follow(e, act)
	}
	defer l.end(f, held)
	return act()
}

// FollowWrite runs write, a further change to an open file whose first was followed.
func (l *Ledger) FollowWrite(open realfs.File, write func() error) error {
	if l == nil {
		return write()
	}
	// It is unknown if it is staged, or has been removed.
	if f := l.beginKnown(open); f != nil {
		defer l.end(f, open)
	}
	return write()
}

func (l *Ledger) beginKnown(held realfs.File) *file {
	l.mu.Lock()
	defer l.mu.Unlock()
	stat, err := held.Stat()
	f := l.files[identityOf(&stat)]
	if err != nil || f == nil || stat.IsFolder() {
		return nil
	}
	l.begin(f, identityOf(&stat), stateOf(&stat))
	return f
}

func (l *Ledger) end(f *file, held realfs.File) {
	l.mu.Lock()
	defer l.mu.Unlock()
	f.busy--
	f.update(held.Stat())
}

func (f *file) differenceTo(now state) audit.Difference {
	if f.busy > 0 || f.lost {
		return f.stray
	}
	return cmp.Or(f.stray, f.state.differenceTo(now))
}

func (l *Ledger) begin(f *file, id identity, now state) {
	if f.busy == 0 && !f.lost && f.state.differenceTo(now) == audit.Modified {
		l.edited[id] = true
	}
	f.stray = f.differenceTo(now)
	f.busy++
}

// TakeEdited reports whether a file that a request is following has content from
// outside the gate, and then forgets that.
func (l *Ledger) TakeEdited(stat *realfs.Stat) bool {
	if l == nil {
		return false
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	edited := l.edited[identityOf(stat)]
	delete(l.edited, identityOf(stat))
	return edited
}

func (f *file) update(stat realfs.Stat, err error) { f.state, f.lost = stateOf(&stat), err != nil }

// folderOf returns the folder that holds name. It is nil if that was not read at the start.
func (l *Ledger) folderOf(name string) (in *folder, base string) {
	if name == "." {
		return &l.top, name
	}
	dir, base := paths.Split(name)
	above, dirName := l.folderOf(dir)
	if above == nil {
		return nil, ""
	}
	e := above.get(dirName)
	if e == nil || e.inside == nil {
		l.check(dir)
		e = above.get(dirName)
	}
	if e == nil || e.inside == nil || e.inside.unread != "" {
		return nil, ""
	}
	return e.inside, base
}

// look returns what has the name now, which is nil if nothing does.
func (l *Ledger) look(name string) (*entry, realfs.Stat, error) {
	switch stat, err := l.tree.Stat(name); {
	case realfs.IsGone(err):
		return nil, stat, nil
	case err != nil:
		return nil, stat, err
	case stat.IsFolder() && stat.Dev != l.rootStat.Dev:
		return new(opaque("", errElsewhere)), stat, nil
	default:
		return new(entryOf("", &stat)), stat, nil
	}
}

// check notes how name differs from what is expected, and from then on expects what it found.
func (l *Ledger) check(name string) (now *entry, stat realfs.Stat) {
	in, base := l.folderOf(name)
	var was *entry
	if in != nil {
		was = in.get(base)
	}
	now, stat, err := l.look(name)
	if err != nil {
		if was != nil && was.inside == nil {
			l.fileOf(was).lost = true
		}
		return nil, stat
	}
	isOldFile := was != nil && now != nil && was.inside == nil && was.id == now.id
	if isOldFile {
		l.fileOf(was) // so that a difference sticks to all of its names
	}
	if in != nil {
		if found := l.compare(name, was, now); found.difference != "" && (l.busy[name] == 0 || isOldFile) {
			l.noteEarly(found)
			if !isOldFile && now != nil && now.inside == nil {
				l.edited[now.id] = true
			}
		}
		l.expect(name, in, base, now)
	}
	return now, stat
}

func (l *Ledger) noteEarly(found finding) {
	if _, known := l.early[found.path]; !known {
		l.early[found.path] = found
	}
}

func (l *Ledger) fileOf(e *entry) *file {
	if l.files[e.id] == nil {
		l.files[e.id] = &file{state: e.state}
	}
	return l.files[e.id]
}

// expect gives name to now. A folder that stays one keeps its contents.
func (l *Ledger) expect(name string, in *folder, base string, now *entry) {
	was := in.get(base)
	if was != nil && was.inside != nil && now != nil && now.inside != nil {
		now.inside = was.inside
	} else if was != nil {
		// The gate removes only empty folders.
		beneath(name, was, l.noteEarly)
	}
	if was == nil || now == nil || was.id != now.id || was.state != now.state {
		in.set(base, now)
	}
}

func (l *Ledger) before(name string) hold {
	h := hold{path: name, pin: -1}
	now, stat := l.check(name)
	l.busy[name]++
	if now == nil || now.inside != nil {
		return h
	}
	h.id, h.file = now.id, l.fileOf(now)
	l.begin(h.file, now.id, now.state)
	if !stat.IsLinked() {
		h.file.stray = "" // its only name has been noted
	} else if pin, err := l.tree.Pin(name); err == nil {
		h.pin = pin
	} else {
		h.file.lost = true
	}
	return h
}

func (l *Ledger) move(from, to string, exchange bool) {
	source, oldName := l.folderOf(from)
	target, newName := l.folderOf(to)
	var moved, replaced *entry
	if source != nil {
		moved = source.get(oldName)
	}
	if target != nil {
		replaced = target.get(newName)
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
		beneath(to, replaced, l.noteEarly)
		replaced = nil
	}
	if source != nil {
		source.set(oldName, replaced)
	}
}

// after expects what the request has left at name, and returns its identity.
func (l *Ledger) after(name string) (id identity) {
	in, base := l.folderOf(name)
	if l.busy[name]--; l.busy[name] == 0 {
		delete(l.busy, name)
	}
	now, stat, err := l.look(name)
	if err != nil {
		now = new(opaque("", err))
	}
	if in != nil {
		l.expect(name, in, base, now)
	}
	if now == nil || now.inside != nil {
		return id
	}
	f := l.fileOf(now)
	if f.busy == 0 {
		f.stray = "" // a new file may have the number of one that was removed from outside
	}
	f.update(stat, nil)
	return now.id
}

// release ends a hold. isNamed says that after has seen its file again.
func (l *Ledger) release(h hold, isNamed bool) {
	if h.file == nil {
		return
	}
	h.file.busy--
	switch {
	case h.pin >= 0:
		h.file.update(h.pin.Stat())
		h.pin.Close()
	case !isNamed && !h.file.lost:
		delete(l.files, h.id)
		delete(l.edited, h.id)
	}
}

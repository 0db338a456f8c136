package scan

import (
	"cmp"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/realfs"
)

// A finding is a difference that no request explains.
type finding struct {
	path       string
	difference audit.Difference
	fileType   uint32
	// changed is when it happened, or zero if that cannot be told.
	changed time.Time
}

// Compare holds the tree against the tracker, and judges each difference by the rules.
// No request may be under way.
func (t *Tracker) Compare() audit.Scan {
	<-t.Noted()
	t.mu.Lock()
	defer t.mu.Unlock()
	r := comparison{t.newWalker(), t, &results{rules: t.rules, differing: map[string]bool{}}}
	for _, found := range t.early {
		r.results.add(found)
	}
	now, _, err := t.lookLocked(".", nil)
	if err != nil {
		now = new(opaque(".", err))
	}
	r.name(".", t.top.get("."), now)
	r.running.Wait()
	t.differing = r.results.differing
	return r.results.scan()
}

// ChangedOutside reports whether the last Compare found more than new times at a path, whether or not it had room
// to list that, or whether a request has moved content from outside there.
func (t *Tracker) ChangedOutside(name string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.differing[name] || t.received[name]
}

// A comparison is the walk at the end. It only reads the tracker, whose lock Compare holds for it.
type comparison struct {
	*walker
	tracker *Tracker
	results *results
}

func (r *comparison) report(found finding) {
	if _, known := r.tracker.early[found.path]; found.difference != "" && !known {
		r.results.add(found)
	}
}

func (r *comparison) name(name string, was, now *entry) {
	r.report(r.tracker.compareLocked(name, was, now))
	expected := &folder{}
	if was != nil && was.inside != nil {
		expected = was.inside
	}
	switch {
	case now != nil && now.isOpaque():
		r.results.skip(name, now.inside.unread)
	case now != nil && now.inside == nil && expected.unread != "" && was.isOpaque():
		r.results.skip(name, expected.unread)
	case now == nil || now.inside == nil:
		if was != nil {
			beneath(name, was, r.report)
		}
	case expected.unread != "":
		r.results.skip(name, expected.unread)
	case expected.isPartial:
		r.knownNames(name, expected)
	default:
		r.start(func() { r.folder(name, expected) })
	}
}

func (r *comparison) folder(dir string, expected *folder) {
	entries, err := r.read(dir)
	if err != nil && !realfs.IsGone(err) {
		r.results.skip(dir, err.Error())
		return
	}
	found := make(map[string]bool, len(entries))
	for i := range entries {
		now := &entries[i]
		found[now.name] = true
		if was := expected.get(now.name); was == nil || *was != *now || r.tracker.files[now.id] != nil {
			r.name(join(dir, now.name), was, now)
		}
	}
	for was := range expected.all() {
		if !found[was.name] {
			r.name(join(dir, was.name), was, nil)
		}
	}
}

// compareLocked says how what has a name differs from what should. Either may be nil.
func (t *Tracker) compareLocked(name string, was, now *entry) finding {
	found := t.differenceOfLocked(name, was, now)
	if now != nil && now.state.ctime != 0 {
		found.changed = time.Unix(0, now.state.ctime)
	}
	return found
}

func (t *Tracker) differenceOfLocked(name string, was, now *entry) finding {
	switch {
	case was == nil && now == nil:
		return finding{}
	case was == nil:
		return finding{path: name, difference: audit.Created, fileType: now.typeOrFolder()}
	case now == nil:
		return finding{path: name, difference: audit.Deleted, fileType: was.typeOrFolder()}
	case was.isOpaque() || now.isOpaque():
		return finding{}
	case was.state.fileType != now.state.fileType:
		return finding{path: name, difference: audit.Modified, fileType: unix.S_IFREG}
	}
	found := finding{path: name, difference: was.state.differenceTo(now.state), fileType: now.state.fileType}
	switch f := t.files[was.id]; {
	case now.inside != nil: // overlay filesystems do not keep folders' inode numbers
	case was.id != now.id && t.keepsInode:
		found.difference = audit.Modified
	case was.id != now.id && f != nil:
		found.difference = "" // its writes went unseen once it had another number
	case slices.Contains(t.streams, now.id):
		found.difference = ""
	case f != nil:
		found.difference = f.differenceTo(now.state)
	}
	return found
}

func (e *entry) typeOrFolder() uint32 { return cmp.Or(e.state.fileType, unix.S_IFDIR) }

// beneath reports all that e, at name, was expected to hold as deleted.
func beneath(name string, e *entry, report func(finding)) {
	if e.inside == nil {
		return
	}
	for child := range e.inside.all() {
		below := join(name, child.name)
		report(finding{path: below, difference: audit.Deleted, fileType: child.typeOrFolder()})
		beneath(below, child, report)
	}
}

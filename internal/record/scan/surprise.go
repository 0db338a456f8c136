package scan

import "github.com/roguard/roguard/internal/lib/paths"

// Surprise reports whether a name is not as the gate left it. was and now are the types of the file that should have
// the name and of the one that has, or 0 for none. The caller keeps changes to the name away. Nothing is noted.
func (t *Tracker) Surprise(name string) (was, now uint32, differs bool) {
	<-t.Noted()
	t.mu.Lock()
	defer t.mu.Unlock()
	found, _, err := t.lookLocked(name, nil)
	expected, isKnown := t.expectedLocked(name)
	if found != nil {
		now = found.typeOrFolder()
	}
	if expected != nil {
		was = expected.typeOrFolder()
	}
	switch {
	case err != nil:
		return 0, 0, false
	case !isKnown:
		return was, now, false
	case expected != nil && found != nil && expected.id == found.id && t.files[found.id] != nil:
		// A difference that an earlier change through the gate has covered up is no news.
		f := t.files[found.id]
		return was, now, f.busy == 0 && !f.lost && f.state != found.state
	}
	return was, now, t.differenceOfLocked(name, expected, found).difference != ""
}

// expectedLocked returns what should have the name, which is nil if nothing should.
func (t *Tracker) expectedLocked(name string) (e *entry, isKnown bool) {
	if name == "." {
		return t.top.get(name), true
	}
	dir, base := paths.Split(name)
	above, isKnown := t.expectedLocked(dir)
	if above == nil || above.inside == nil {
		return nil, isKnown
	}
	return above.inside.get(base), above.inside.unread == ""
}

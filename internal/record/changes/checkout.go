package changes

import (
	"maps"
	"path"
	"slices"
	"sync"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/paths"
)

// A worktree that the run makes is new as a whole, and that is how undo takes it back. But the run's work in it is only
// what differs from the checkout. So the journal also keeps each checked-out file as it was before its first edit.

// checkedOut has the names that a checkout has made, and that nothing has changed since. It is safe for concurrent use.
type checkedOut struct {
	mu    sync.Mutex
	names map[string]bool
}

// follow takes each change that has landed.
func (c *checkedOut) follow(e *audit.Event) {
	if !e.IsCheckout() {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	switch e.Op {
	case audit.OpRemove:
		delete(c.names, e.Path)
	case audit.OpRename:
		moveNames(c.names, e.Path, e.To)
	default:
		c.names[e.Path] = true
	}
}

// moveNames has a set follow the renaming of a folder.
func moveNames(names map[string]bool, from, to string) {
	for _, name := range slices.Collect(maps.Keys(names)) {
		if paths.Within(name, from) {
			delete(names, name)
			names[to+name[len(from):]] = true
		}
	}
}

// take forgets and returns those that e is about to change.
func (c *checkedOut) take(e *audit.Event) (taken []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.names) == 0 || e.IsCheckout() || !e.Change || e.Detail == audit.DetailTimes {
		return nil
	}
	for _, name := range append([]string{e.Path, e.To}, e.Aliases...) {
		if c.names[name] {
			taken = append(taken, name)
			delete(c.names, name)
		}
	}
	if e.Op == audit.OpRename && e.Folder {
		for name := range c.names {
			if paths.Within(name, e.Path) {
				taken = append(taken, name)
				delete(c.names, name)
			}
		}
	}
	return taken
}

// keepCheckedOut logs the state of what e is about to change. git has the content too, so a failure refuses nothing.
func (j *Journal) keepCheckedOut(e *audit.Event) {
	for _, name := range j.checkedOut.take(e) {
		state := Look(j.tree, name)
		state.CheckedOut = true
		switch {
		case !HasContent(state):
		case j.secrets.cover(state):
			state.Unsaved = audit.UnsavedSecret
		case state.Size > maxEndFile:
			state.Unsaved = audit.UnsavedLarge
		default:
			state.Content, state.Unsaved = j.keepContent(name)
		}
		_ = j.log.Describe(state)
	}
}

func (j *Journal) keepContent(name string) (hash string, why audit.Unsaved) {
	content, err := ReadFile(j.tree, name)
	if err != nil {
		return "", audit.UnsavedUnreadable
	}
	if hash, err = j.store.put(content); err != nil {
		return "", audit.UnsavedFailed
	}
	return hash, ""
}

// AsEdits returns the entries with the worktrees' checkouts taken for granted. What a checkout made or removed
// is left out, and a file that was changed after it begins as it was checked out.
func (r *Run) AsEdits(entries []*Entry) (edits []*Entry) {
	for _, e := range entries {
		top, inner := r.InWorktree(r.Name(e.Path))
		_, top = r.locate(top)
		link := r.At(path.Join(top, ".git"))
		isUnlinked := link == nil || link.After.Type == audit.Absent
		isGone := e.checkedOut != nil && e.After.Type == audit.Absent && isUnlinked
		isCheckout := r.Checkouts[e.Path] && (e.Before.Type == audit.Absent || e.After.Type == audit.Absent)
		if !isCheckout && !isGone && (inner != "." || top == "") {
			edits = append(edits, e.asEdit())
		}
	}
	return edits
}

func (e *Entry) asEdit() *Entry {
	if e == nil || e.checkedOut == nil {
		return e
	}
	edit := *e
	edit.Before, edit.From, edit.To = *e.checkedOut, nil, nil
	return &edit
}

// ToUndo returns the entries as undo is to take them. In a worktree that stays, it goes back to the checkout.
func (r *Run) ToUndo(entries []*Entry) (chosen []*Entry) {
	goesWhole := map[string]bool{"": true}
	for _, e := range entries {
		if top, inner := r.InWorktree(r.Name(e.Path)); inner == ".git" {
			goesWhole[top] = true
		}
	}
	for _, e := range entries {
		top, _ := r.InWorktree(r.Name(e.Path))
		if goesWhole[top] || e.Before.Type != audit.Absent {
			chosen = append(chosen, e)
		} else {
			chosen = append(chosen, r.AsEdits([]*Entry{e})...)
		}
	}
	return chosen
}

// CheckedOut returns what a checkout had put at the entry's path before the run changed it, if that was kept.
func (r *Run) CheckedOut(e *Entry) (content []byte, isKept bool) {
	if e.checkedOut == nil || !HasCopy(*e.checkedOut) {
		return nil, false
	}
	content, err := r.Content(e, *e.checkedOut)
	return content, err == nil
}

package changes

import (
	"errors"
	"io/fs"
	"path"
	"sync"

	"github.com/roguard/roguard/audit"
)

// ErrTooLarge says that a file has more bytes than were asked for.
var ErrTooLarge = errors.New("the file is too large")

// Versions returns what any file of the root held at the start of the run, and at its end. A file that the run left
// alone is read from the tree. Their errors include fs.ErrNotExist, and fs.ErrPermission for what the run hid.
func (r *Run) Versions(maxSize int64) (before, after func(name string) ([]byte, error)) {
	hidden := sync.OnceValues(func() (*secrets, error) { return r.secrets(nil) })
	read := func(name string, isAfter bool) ([]byte, error) {
		e := r.At(name).asEdit()
		isUntouched := (e == nil || r.Checkouts[name]) && r.tree != nil
		if isUntouched {
			e = &Entry{Path: name, After: Look(r.tree, name)}
			e.After.After = true
			e.Before = e.After
		}
		if e == nil {
			return nil, fs.ErrNotExist
		}
		state := e.Before
		if isAfter {
			state = e.After
		}
		switch {
		case !HasContent(state):
			return nil, fs.ErrNotExist
		case IsSecret(state):
			return nil, fs.ErrPermission
		case state.Size > maxSize:
			return nil, ErrTooLarge
		case isUntouched:
			if secrets, err := hidden(); err != nil || secrets.cover(state) {
				return nil, fs.ErrPermission
			}
		}
		return r.Content(e, state)
	}
	return func(name string) ([]byte, error) { return read(name, false) },
		func(name string) ([]byte, error) { return read(name, true) }
}

// HadNothingIn reports whether the run made all that a folder holds, or the folder itself. Hidden names do not count.
func (r *Run) HadNothingIn(folder string) bool {
	if r.tree == nil {
		return false
	}
	names, _ := r.tree.Names(folder) // What cannot be listed is gone.
	for _, base := range names {
		e := r.At(path.Join(folder, base)).asEdit()
		if base[0] != '.' && (e == nil || e.Before.Type != audit.Absent || r.Checkouts[e.Path]) {
			return false
		}
	}
	return true
}

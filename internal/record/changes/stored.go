package changes

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/realfs"
)

// This file reads the content that a run's states stand for.

// UndoneFolder, in a run's, has what undo overwrote or removed. In ReturnedFolder an empty
// file stands for each original that undo had to move back into the tree, for want of room to copy it.
const (
	UndoneFolder   = "undone"
	ReturnedFolder = UndoneFolder + "/returned"
)

// UndoneFolderOf returns the folder, in the run's, in which each undo of the root at that index gets a numbered
// folder. Roots are undone independently, so each further root has its own, such as undone/root-2.
func UndoneFolderOf(root int) string {
	if root > 0 {
		return fmt.Sprintf("%s/root-%d", UndoneFolder, root+1)
	}
	return UndoneFolder
}

// A DamageError says that a run's evidence cannot be trusted.
type DamageError struct{ audit.Damage }

func (e *DamageError) Error() string { return "the run is damaged: " + e.String() }

func damage(file, problem string) *DamageError {
	return &DamageError{audit.Damage{File: file, Problem: problem}}
}

// ErrGone says that some content was in the tree alone, and is no longer.
var ErrGone = errors.New("the run's folder has no copy, and the file has changed since")

// StoredName returns where the run's folder has a state's content, if HasCopy.
func StoredName(s audit.State) string {
	if s.Copy != 0 {
		return contentPath(copyName(s.Copy))
	}
	return contentPath(s.Content)
}

// Stores reports whether the run's folder should have a state's content.
func (r *Run) Stores(s audit.State) bool {
	if s.Copy == 0 {
		return HasCopy(s)
	}
	_, err := r.folder.Stat(ReturnedFolder + "/" + copyName(s.Copy))
	return err != nil
}

// PinStored holds the file that has a state's content.
// In a run that did not end cleanly, more may follow that in the file.
func (r *Run) PinStored(s audit.State) (realfs.File, error) { return r.folder.Pin(StoredName(s)) }

// OpenStored is Open for the file that PinStored holds.
func (r *Run) OpenStored(s audit.State) (io.ReadCloser, error) {
	return OpenAt(r.folder, StoredName(s))
}

// Check returns a *DamageError unless the run's folder has what the log says of a state.
func (r *Run) Check(s audit.State) error {
	if s.Xattrs != "" && !s.After {
		if _, err := r.Xattrs(s); err != nil {
			return err
		}
	}
	if !r.Stores(s) {
		return nil
	}
	return r.readStored(s, io.Discard)
}

func (r *Run) readStored(s audit.State, into io.Writer) error {
	name := StoredName(s)
	stat, err := r.folder.Stat(name)
	if err != nil || !stat.IsRegular() {
		return damage(name, "the saved content of "+s.Path+" is missing")
	}
	if s.Content == "" && (stat.Size < s.Size || stat.Size > s.Size && !r.Unfinished) {
		return damage(name, "the saved content of "+s.Path+" is not of the size in the log")
	}
	if s.Content == "" && into == io.Discard {
		return nil
	}
	content, err := OpenAt(r.folder, name)
	var hash string
	if err == nil {
		defer content.Close() //nolint:errcheck // only read
		hash, err = hashOf(io.TeeReader(content, into))
	}
	switch {
	case err != nil:
		return damage(name, "the saved content of "+s.Path+" is unreadable")
	case s.Content != "" && hash != s.Content:
		return damage(name, "the saved content of "+s.Path+" does not match its hash in the log")
	}
	return nil
}

// Content returns what a state of an entry held. What the run's folder does not have is read
// from the tree, as long as that is as the run left it. The error is ErrGone or a *DamageError.
func (r *Run) Content(e *Entry, s audit.State) ([]byte, error) {
	if r.Stores(s) {
		var content bytes.Buffer
		err := r.readStored(s, &content)
		if s.Content == "" && err == nil {
			content.Truncate(int(s.Size))
		}
		return content.Bytes(), err
	}
	left := e.After
	if !s.After && e.To != nil {
		left = e.To.After
	}
	isInTree := s.After || IsIntact(s) && left.Old && left.Inode == s.Inode
	if !isInTree || r.tree == nil || !LooksSame(left, Look(r.tree, left.Path)) {
		return nil, ErrGone
	}
	content, err := ReadFile(r.tree, left.Path)
	if err != nil || int64(len(content)) < s.Size {
		return nil, ErrGone
	}
	return content[:s.Size], nil
}

// Matches reports whether a file, as it is now, has the stored content of a state.
func (r *Run) Matches(s, now audit.State) bool {
	switch {
	case s.Type != now.Type || s.Size != now.Size:
		return false
	case s.Content != "":
		return s.Content == cmp.Or(now.Content, Hash(r.tree, now.Path))
	case !r.Stores(s):
		return s.Modified == now.Modified
	}
	return sameBytes(r.folder, StoredName(s), r.tree, now.Path, s.Size)
}

// ReadFile returns the content at a path.
func ReadFile(tree *realfs.Tree, name string) ([]byte, error) {
	pin, err := tree.Pin(name)
	if err != nil {
		return nil, err
	}
	defer pin.Close()
	return readPinned(pin)
}

// Verify is audit.Read, and also holds the saved content against the log.
func Verify(folder string) (audit.Run, error) {
	type moment struct {
		path  string
		after bool
	}
	latest := map[moment]audit.State{}
	run, err := audit.ReadStates(folder, nil, func(s audit.State) {
		delete(latest, moment{s.Path, s.After})
		if HasCopy(s) || s.Xattrs != "" {
			latest[moment{s.Path, s.After}] = s
		}
	})
	if err != nil || run.Damage != nil {
		return run, err
	}
	r := &Run{Unfinished: run.Scan == nil}
	r.folder, err = realfs.Open(folder)
	if err != nil {
		return run, &os.PathError{Op: "open", Path: folder, Err: err}
	}
	defer r.Close()
	checked := map[[2]string]bool{}
	byPath := func(a, b audit.State) int { return ComparePaths(a.Path, b.Path) }
	for _, s := range slices.SortedFunc(maps.Values(latest), byPath) {
		files := [2]string{StoredName(s), s.Xattrs}
		if checked[files] {
			continue
		}
		checked[files] = !s.After || s.Xattrs == ""
		if found, isDamaged := errors.AsType[*DamageError](r.Check(s)); isDamaged {
			run.Damage = &found.Damage
			break
		}
	}
	return run, nil
}

// Explain says why some content was not saved.
func Explain(s audit.State) string {
	if IsSecret(s) {
		return "a deny-read rule covers it"
	}
	return cmp.Or(map[audit.Unsaved]string{
		audit.UnsavedLarge:      fmt.Sprintf("it is large (%s)", humanize.Bytes(uint64(s.Size))),
		audit.UnsavedPastCap:    "the run was past its cap on saved content",
		audit.UnsavedUnreadable: "it could not be read",
		audit.UnsavedFailed:     "copying it to the run's folder failed",
		audit.UnsavedGenerated:  "it is in a build folder",
		audit.UnsavedCheckout:   "git checked it out",
	}[s.Unsaved], "the run destroyed none of it")
}

package changes

import (
	"cmp"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/sourcegraph/conc/iter"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/realfs"
)

// Nothing that undo needs depends on these. They keep the end of a run short.
const (
	// maxEndFile and maxEndBytes bound the copies of what the run wrote, which only diff reads.
	maxEndFile  = 4 << 20
	maxEndBytes = 512 << 20
	// maxHashed bounds the originals that the log vouches for by their hash, rather than by their size.
	maxHashed = 1 << 30
)

// A finalState is a path that exists at the end, or that has changed from outside.
type finalState struct {
	audit.State
	// file is nil unless it is from before.
	file *original
	// needsCopy is false where the content is known, or no diff would show it.
	needsCopy bool
}

// Finish logs the state at the end of each path that has changed, and saves its
// content, so that a diff needs only the run's folder. No request may come any more.
func (j *Journal) Finish() {
	finals := j.finalStates()
	j.chooseCopies(finals)
	iter.ForEach(finals, func(e **finalState) { j.saveFinalState(*e) })
	for _, e := range finals {
		j.keepMovedOrAppended(e)
	}
	j.finishOriginals()
	for _, e := range finals {
		if f := e.file; f != nil && IsIntact(e.State) && !f.isWritten {
			// It may have been copied under another of its names.
			f.complete(&e.State)
		}
		_ = j.log.Describe(e.State)
	}
}

func (j *Journal) finalStates() (finals []*finalState) {
	add := func(name string) (isFolder bool) {
		now, stat := look(j.tree, name)
		now.Outside = j.tracker.ChangedOutside(name)
		if now.Type != audit.Absent || now.Outside {
			finals = append(finals, j.finalStateOf(now, &stat))
		}
		return now.Type == audit.Folder
	}
	for _, name := range slices.Sorted(maps.Keys(j.noted)) {
		if add(name) && j.noted[name].folder == nil {
			walkWanted(j.tree, name, func(below string) bool {
				return j.noted[below] == nil && j.covers(below) && add(below)
			})
		}
	}
	return finals
}

func (j *Journal) finalStateOf(now audit.State, stat *realfs.Stat) *finalState {
	f := j.files[stat.ID()]
	e := &finalState{State: now, file: f, needsCopy: HasContent(now)}
	e.After = true
	e.Old = f != nil
	if f != nil && e.needsCopy && !f.isWritten && f.size() == now.Size {
		first := f.before[0]
		isRenamed := !now.Linked && j.isNew(now.Path) && Look(j.tree, first.Path).Type == audit.Absent
		e.needsCopy = first.Path != now.Path && !isRenamed
		if f.copy != 0 {
			e.needsCopy = first.Modified != now.Modified
		}
	}
	return e
}

// chooseCopies keeps to the limits, and takes the smallest files first.
func (j *Journal) chooseCopies(finals []*finalState) {
	const block = 4 << 10 // The smallest file takes this much of the disk.
	left := int64(maxEndBytes)
	bySize := func(a, b *finalState) int { return cmp.Compare(a.Size, b.Size) }
	for _, e := range slices.SortedStableFunc(slices.Values(finals), bySize) {
		switch isRecord := isGitRecord(j.root.Local(e.Path)); {
		case !e.needsCopy:
			continue
		case j.secrets.cover(e.State):
			e.Unsaved = audit.UnsavedSecret
		case j.checkedOut.names[e.Path] && !isRecord:
			e.Unsaved = audit.UnsavedCheckout
		case isRecord && !e.Old:
			// Undo compares these with what git has made of them since.
		case j.isGenerated(e.Path) && j.isNew(e.Path) && !isRecord:
			e.Unsaved = audit.UnsavedGenerated
		case e.Size > maxEndFile:
			e.Unsaved = audit.UnsavedLarge
		case e.Size > left:
			e.Unsaved = audit.UnsavedPastCap
		default:
			left -= max(e.Size, block)
		}
		e.needsCopy = e.Unsaved == ""
	}
}

// InGit reports whether a path is a folder called .git, or in one.
func InGit(name string) bool { return strings.Contains("/"+strings.ToLower(name)+"/", "/.git/") }

// isGitRecord is true of git's refs, reflogs and index, but not of its objects.
func isGitRecord(name string) bool {
	return InGit(name) && (strings.Contains(name, "/refs/") || !strings.Contains(name, "/objects/"))
}

func (j *Journal) saveFinalState(e *finalState) {
	// Undo needs to know whether the extended attributes of a path from before have changed.
	n := j.noted[e.Path]
	isOldPath := n != nil && n.fileType != audit.Absent && e.Type != audit.Absent
	if !e.needsCopy && !isOldPath {
		return
	}
	pin, err := j.tree.Pin(e.Path)
	if err != nil {
		e.fail(audit.UnsavedUnreadable)
		return
	}
	defer pin.Close()
	if isOldPath {
		e.Xattrs = xattrsHash(pin)
	}
	if !e.needsCopy {
		return
	}
	content, err := readPinned(pin)
	if err != nil {
		e.fail(audit.UnsavedUnreadable)
		return
	}
	e.Content, err = j.store.put(content)
	if err != nil {
		e.fail(audit.UnsavedFailed)
	}
}

func (e *finalState) fail(why audit.Unsaved) {
	if e.needsCopy {
		e.Unsaved = why
	}
}

// keepMovedOrAppended gives an original that is still in its file a copy, if a diff has to show that file.
func (j *Journal) keepMovedOrAppended(e *finalState) {
	f := e.file
	switch {
	case f == nil || f.copy != 0 || f.hash != "" || e.Content == "":
	case f.size() == e.Size && !f.isWritten:
		f.setHash(e.Content)
		j.describeLocked(f)
	case f.size() <= e.Size:
		if pin, err := j.tree.Pin(e.Path); err == nil {
			defer pin.Close()
			_ = j.makeCopyLocked(nil, f, pin) // Undo can still cut off what was appended.
		}
	}
}

// finishOriginals completes what the store holds, and has the log vouch for it.
func (j *Journal) finishOriginals() {
	distinct := map[*original]bool{}
	for _, n := range j.noted {
		if n.file != nil && n.file.copy != 0 {
			distinct[n.file] = true
		}
	}
	kept := slices.SortedFunc(maps.Keys(distinct), func(a, b *original) int {
		return cmp.Or(cmp.Compare(a.size(), b.size()), cmp.Compare(a.copy, b.copy))
	})
	hashed := map[*original]bool{}
	left := int64(maxHashed)
	for _, f := range kept {
		left -= f.size()
		// The hash of a short secret would let it be guessed.
		hashed[f] = left >= 0 && !f.secret
	}
	iter.ForEach(kept, func(item **original) {
		f := *item
		j.finishCopy(f)
		if hashed[f] {
			f.setHash(Hash(j.store.run, contentPath(copyName(f.copy))))
		}
	})
	for _, f := range kept {
		j.describeLocked(f)
	}
}

// finishCopy makes what the store has of f private, readable, and of the size in the log.
// If a step fails, the content is still there, and verifying the run tells what is wrong.
func (j *Journal) finishCopy(f *original) {
	name := contentPath(copyName(f.copy))
	pin, err := j.store.run.Pin(name)
	if err != nil {
		return
	}
	defer pin.Close()
	stat, err := pin.Stat()
	if err != nil {
		return
	}
	if stat.Size != f.size() && (!f.isWritten || stat.Size < f.size()) {
		// Someone outside has written to it since it was noted. Their data is not to be cut off.
		for i := range f.before {
			f.before[i].Size = stat.Size
		}
		f.logged = 0
	}
	if f.isShared {
		// It may have been given another name from outside, or be open there.
		if (stat.IsLinked() || hasWriter(pin)) && j.makeCopyLocked(nil, f, pin) == nil {
			j.finishCopy(f)
			return
		}
		_ = pin.Chmod(0o600)
	}
	if stat.Size > f.size() {
		_ = truncate(j.store.opened, copyName(f.copy), f.size())
	}
}

func hasWriter(pin realfs.File) bool {
	file, err := Peek(pin)
	if err != nil {
		return false
	}
	defer file.Close()
	return file.HasWriter()
}

func readPinned(pin realfs.File) ([]byte, error) {
	content, err := Open(pin)
	if err != nil {
		return nil, err
	}
	defer content.Close() //nolint:errcheck // only read
	return io.ReadAll(content)
}

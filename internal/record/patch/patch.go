// Package patch turns a run's saved changes into a patch that git applies.
// It knows nothing of terminals.
package patch

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"path"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/record/changes"
)

// A File is the run's change to one path, or its move from one to another.
type File struct {
	// Path is the log's name for it. From is set if the file was renamed.
	Path, From string
	Kind       Kind
	// Patch is in git's format, and empty if git cannot express the change or its content is not known.
	Patch string
	// Hunks is the unified diff in Patch, without headers. Added and Removed count its lines.
	Hunks          string
	Added, Removed int
	// Binary says that Patch has the content encoded, in the place of Hunks.
	Binary bool
	// Notes say in words what Patch leaves out.
	Notes []string
}

// Kind is the sort of change.
type Kind string

// The kinds.
const (
	Created  Kind = "created"
	Deleted  Kind = "deleted"
	Modified Kind = "modified"
	Renamed  Kind = "renamed"
)

// A Source is one root's part in a patch.
type Source struct {
	*changes.Run
	// Base is the folder in which the patch is to be applied.
	Base string
	// MaxSize is that of the largest file whose content is compared.
	MaxSize int64
}

// Files returns the changes to some of the root's entries, one at a time. It leaves out what LeavesOut is true of.
func (src Source) Files(entries []*changes.Entry) iter.Seq2[File, error] {
	return func(yield func(File, error) bool) {
		filled := filledFolders(entries)
		for _, e := range src.AsEdits(entries) {
			if !e.Changed() || e.To != nil && src.isRename(e.To) || src.LeavesOut(e) {
				continue
			}
			f, err := src.fileOf(e, filled[e.Path])
			if err == nil && f.Patch == "" && f.Notes == nil {
				continue
			}
			if !yield(f, err) {
				return
			}
		}
	}
}

// LeavesOut is true of git's data, in which git patches nothing, and of what tools made in a build folder.
func (src Source) LeavesOut(e *changes.Entry) bool {
	return changes.InGit(src.Root.Local(e.Path)) || e.After.Unsaved == audit.UnsavedGenerated
}

// isRename is true of a moved file's new name, if that was free before the run and the old name is free after it.
func (src Source) isRename(e *changes.Entry) bool {
	return e.From != nil && !src.LeavesOut(e) && !src.LeavesOut(e.From) && changes.HasContent(e.After) &&
		e.Before.Type == audit.Absent && e.From.After.Type == audit.Absent
}

// filledFolders returns the folders that hold a changed path. Making or removing one of those needs no note.
func filledFolders(entries []*changes.Entry) map[string]bool {
	filled := map[string]bool{}
	for _, e := range entries {
		if e.Changed() {
			filled[path.Dir(e.Path)] = true
		}
	}
	return filled
}

func (src Source) fileOf(e *changes.Entry, isFilled bool) (File, error) {
	f := File{Path: src.Name(e.Path), Kind: Modified}
	origin := e
	switch {
	case src.isRename(e):
		origin = e.From
		f.Kind = Renamed
		f.From = src.Name(origin.Path)
		e = &changes.Entry{Before: e.From.Before, After: e.After, Outside: e.Outside || e.From.Outside}
	case e.Before.Type == audit.Absent:
		f.Kind = Created
	case e.After.Type == audit.Absent:
		f.Kind = Deleted
	}
	f.Notes = notesOn(e, isFilled)
	was, now := e.Before, e.After
	switch {
	case now.Type == audit.Unreadable:
		f.Notes = []string{"its folder could not be read at the end"}
	case !changes.HasContent(was) && !changes.HasContent(now):
	case e.SameContent():
		f.Patch = header(src.versionOf(was, nil), src.versionOf(now, nil))
	case changes.IsSecret(was) || changes.IsSecret(now):
		f.Notes = append(f.Notes, "its content is not shown: a deny-read rule covers it")
	case was.Unsaved != "":
		f.Notes = append(f.Notes, "its content was not saved: "+changes.Explain(was))
	case max(was.Size, now.Size) > src.MaxSize:
		from, to := humanize.Bytes(uint64(was.Size)), humanize.Bytes(uint64(now.Size))
		f.Notes = append(f.Notes, "too large to show: "+from+" became "+to)
	default:
		err := f.compare(src, origin, was, now)
		if !errors.Is(err, changes.ErrGone) {
			return f, err
		}
		f.Notes = append(f.Notes, "its content is not shown: "+err.Error())
	}
	return f, nil
}

// notesOn describes the changes that a patch cannot express.
func notesOn(e *changes.Entry, isFilled bool) (notes []string) {
	was, now := e.Before, e.After
	isTold := func(s audit.State) bool {
		return s.Type == audit.Absent || changes.HasContent(s) || s.Type == audit.Folder && isFilled
	}
	if was.Type != now.Type && !isTold(was) {
		notes = append(notes, "was a "+string(was.Type))
	}
	if was.Type != now.Type && !isTold(now) {
		notes = append(notes, "is now a "+string(now.Type))
	}
	isPlain := func(s audit.State) bool { return s.Type == audit.Regular && (s.Mode == 0o644 || s.Mode == 0o755) }
	if was.Type == now.Type && was.Mode != now.Mode && (!isPlain(was) || !isPlain(now)) {
		notes = append(notes, fmt.Sprintf("mode %04o became %04o", was.Mode, now.Mode))
	}
	if was.Type == now.Type && (was.UID != now.UID || was.GID != now.GID) {
		notes = append(notes, fmt.Sprintf("owner %d:%d became %d:%d", was.UID, was.GID, now.UID, now.GID))
	}
	if was.Type == now.Type && was.Xattrs != now.Xattrs {
		notes = append(notes, "its extended attributes changed")
	}
	if e.Outside {
		notes = append(notes, "it also changed from outside during the run")
	}
	return notes
}

func (f *File) compare(src Source, origin *changes.Entry, before, after audit.State) error {
	var versions [2]version
	for i, s := range []audit.State{before, after} {
		if changes.HasContent(s) {
			content, err := src.Content(origin, s)
			if err != nil {
				return err
			}
			versions[i] = src.versionOf(s, content)
		}
	}
	was, now := versions[0], versions[1]
	if was.exists() && now.exists() && before.Type != after.Type {
		f.add(was, version{})
		was = version{}
	}
	f.add(was, now)
	return nil
}

// add appends one of git's sections.
func (f *File) add(was, now version) {
	f.Patch += header(was, now)
	switch {
	case bytes.Equal(was.content, now.content):
	case was.isBinary() || now.isBinary():
		f.Binary = true
		f.Patch += binaryBody(was, now)
	default:
		hunks := hunksOf(was, now)
		f.Patch += textHeader(was, now) + hunks
		f.Hunks += hunks
		f.Added += strings.Count(hunks, "\n+")
		f.Removed += strings.Count(hunks, "\n-")
	}
}

package undo

import (
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/lib/realfs"
	"github.com/roguard/roguard/internal/record/changes"
)

// Every file is made in a work folder before any is put in place, so that each appears whole, and
// files that traded places are safe. A rename cannot leave its mount, so each folder gets its own.

func (p *Plan) workFolderIn(folder string) string {
	return path.Join(folder, changes.StrayPrefix+"undo-"+path.Base(p.run.ID))
}

// stayingFolder returns the nearest folder, from name upwards, that is there both now and afterwards.
func (p *Plan) stayingFolder(name string) string {
	for name := range paths.Upward(name) {
		if s := p.byPath[name]; s == nil || s.Action != Restore && s.Action != Remove {
			return name
		}
	}
	return "."
}

// earlierWorkFolders returns those that an unfinished undo has left.
func (p *Plan) earlierWorkFolders() (found []string) {
	if !p.Resumes {
		return nil
	}
	seen := map[string]bool{}
	for _, e := range p.run.Entries {
		for folder := path.Dir(e.Path); !seen[folder]; folder = paths.Dir(folder) {
			seen[folder] = true
			if work := p.workFolderIn(folder); changes.Look(p.tree, work).Type == audit.Folder {
				found = append(found, work)
			}
		}
	}
	return found
}

// An original identifies a file from before the run, whatever names it had.
type original struct {
	inode, copy uint64
	content     string
}

func (a *applier) prepare(s *Step) error {
	work := a.workFolderIn(a.stayingFolder(path.Dir(s.Path)))
	if !a.folders[work] {
		err := a.in(work, func(parent realfs.Folder, name string) error { return parent.Mkdir(name, ownerAccess) })
		if err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
		a.folders[work] = true
	}
	a.prepared[s] = path.Join(work, rand.Text())
	return a.in(a.prepared[s], func(folder realfs.Folder, name string) error { return a.make(s, folder, name) })
}

func (a *applier) make(s *Step, folder realfs.Folder, name string) error {
	if s.content != nil {
		return folder.WriteFile(name, s.content)
	}
	file := original{inode: s.Before.Inode, copy: s.Before.Copy, content: s.Before.Content}
	if twin := a.linked[file]; twin != "" && a.wasLinked[file.inode] {
		if err := a.link(folder, name, twin); err == nil {
			return nil
		}
	}
	a.linked[file] = a.prepared[s]
	if s.source != "" {
		if err := a.link(folder, name, s.source); err == nil {
			a.returning[s.Before.Inode] = true
			return nil
		}
	}
	switch s.Before.Type {
	case audit.FIFO:
		return folder.Mknod(name, unix.S_IFIFO|0o600, 0)
	case audit.Socket:
		return folder.Mknod(name, unix.S_IFSOCK|0o600, 0)
	default:
		return a.recreate(s, folder, name)
	}
}

func (a *applier) link(folder realfs.Folder, name, source string) error {
	file, err := a.tree.Pin(source)
	if err != nil {
		return err
	}
	defer file.Close()
	return folder.Link(name, file)
}

// recreate copies the content from the run's folder, or else from a source to which no hard link can be made.
func (a *applier) recreate(s *Step, folder realfs.Folder, name string) error {
	was := s.Before
	source, err := a.pinContent(s)
	if err != nil {
		return err
	}
	defer source.Close()
	if was.Type == audit.Symlink {
		return symlinkTo(source, folder, name)
	}
	err = changes.Copy(source, folder, name, was.Size)
	if !errors.Is(err, unix.ENOSPC) {
		return err
	}
	// With no room for a second copy, the stored one moves back into the tree. ReleaseReturned completes that.
	if was.Copy != 0 {
		if err := folder.Link(name, source); err == nil {
			return nil
		}
	}
	return changes.CopyRegardless(source, folder, name, was.Size)
}

func (a *applier) pinContent(s *Step) (realfs.File, error) {
	if changes.HasCopy(s.Before) {
		return a.run.PinStored(s.Before)
	}
	return a.tree.Pin(s.source)
}

func symlinkTo(source realfs.File, folder realfs.Folder, name string) error {
	content, err := changes.Open(source)
	if err != nil {
		return err
	}
	defer content.Close() //nolint:errcheck // It was only read.
	target, err := io.ReadAll(content)
	if err != nil {
		return err
	}
	return folder.Symlink(name, string(target))
}

// removeWorkFolders leaves one that holds the only name of a file that has no copy.
func (a *applier) removeWorkFolders() {
	uncopied := map[uint64]bool{}
	for _, e := range a.run.Entries {
		if changes.IsIntact(e.Before) {
			uncopied[e.Before.Inode] = true
		}
	}
	for _, work := range slices.Sorted(maps.Keys(a.folders)) {
		names, _ := a.tree.Names(work) // If anything goes wrong here, removing the folder says so.
		for _, name := range names {
			if left := changes.Look(a.tree, path.Join(work, name)); left.Linked || !uncopied[left.Inode] {
				_ = a.in(left.Path, func(folder realfs.Folder, name string) error { return folder.Remove(name, false) })
			}
		}
		a.fail(work, a.in(work, func(parent realfs.Folder, name string) error { return parent.Remove(name, true) }))
	}
}

package changes

import (
	"errors"
	"io/fs"
	"strconv"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/realfs"
)

// ReleaseReturned gives up each stored original that is also in the tree, as the very same file. Undo
// does that for want of room, and a crash can do it too. A later run could not write to such a file.
func (r *Run) ReleaseReturned() error {
	content, err := r.folder.Folder(contentFolder)
	if realfs.IsGone(err) {
		return nil
	} else if err != nil {
		return err
	}
	defer content.Close()
	isLogged := map[string]bool{}
	var failures []error
	for _, e := range r.Entries {
		if e.Before.Copy == 0 {
			continue
		}
		name := copyName(e.Before.Copy)
		isLogged[name] = true
		stored, err := content.StatOf(name)
		if err != nil || !stored.IsLinked() {
			continue
		}
		if present, err := r.tree.Stat(e.Path); err == nil && present.ID() == stored.ID() {
			failures = append(failures, r.release(content, name))
		}
	}
	if !r.Unfinished {
		return errors.Join(failures...)
	}
	if err := r.noteCopiesOfOtherRoots(isLogged); err != nil {
		return errors.Join(append(failures, err)...)
	}
	// The run may have been killed after it made a link, but before the log told of it or the file lost its name.
	names, err := r.folder.Names(contentFolder)
	for _, name := range names {
		if _, err := strconv.ParseUint(name, 10, 64); err != nil || isLogged[name] {
			continue
		}
		if stored, err := content.StatOf(name); err == nil && stored.IsLinked() {
			failures = append(failures, content.Remove(name, false))
		}
	}
	return errors.Join(append(failures, err)...)
}

// noteCopiesOfOtherRoots is needed because all the roots of a run share one store.
func (r *Run) noteCopiesOfOtherRoots(isLogged map[string]bool) error {
	for _, root := range r.Roots {
		if root.Path == r.Dir {
			continue
		}
		ignore := func(audit.Event) error { return nil }
		_, err := audit.ReadRoot(r.Folder, root.Path, ignore, func(s audit.State) { isLogged[copyName(s.Copy)] = true })
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *Run) release(content realfs.Folder, name string) error {
	if err := markReturned(r.folder, name); err != nil {
		return err
	}
	return content.Remove(name, false)
}

func markReturned(run *realfs.Tree, name string) error {
	returned, err := run.MakeFolders(ReturnedFolder)
	if err != nil {
		return err
	}
	defer returned.Close()
	if err := returned.WriteFile(name, nil); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

package changes

import (
	"errors"
	"io/fs"
	"strconv"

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
	var failures []error
	for _, e := range r.Entries {
		if e.Before.Copy == 0 {
			continue
		}
		name := copyName(e.Before.Copy)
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
	isLogged := map[string]bool{}
	for _, root := range r.all { // They share one store.
		for _, e := range root.Entries {
			isLogged[copyName(e.Before.Copy)] = true
		}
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

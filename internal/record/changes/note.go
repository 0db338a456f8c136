package changes

import (
	"path"
	"strings"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/realfs"
)

// This file logs each path's state ahead of its first change. It saves no content that is not in danger.

// noteName is note for a name that is about to be made or moved.
func (c *Change) noteName(name string) error {
	if err := c.noteParent(name); err != nil {
		return err
	}
	return c.note(name)
}

// noteParent comes before a name is made or removed, which moves its folder's times.
func (c *Change) noteParent(name string) error {
	j := c.journal
	if !j.covers(name) || j.isNew(name) {
		return nil
	}
	aside := Change{journal: j}
	if err := aside.note(path.Dir(name)); err != nil {
		return err
	}
	return c.notePackedRefs(name)
}

// notePackedRefs copies git's list of refs once the run starts on one. A ref without a
// file of its own has its value there, and git may rewrite the list before the run is undone.
func (c *Change) notePackedRefs(name string) error {
	j := c.journal
	repository, _, isRef := strings.Cut(name, "/refs/")
	if !isRef {
		return nil
	}
	packed := repository + "/packed-refs"
	if !j.isUnnoted(packed) || Look(j.tree, repository+"/objects").Type != audit.Folder {
		return nil
	}
	aside := Change{journal: j}
	pin, stat, err := j.pin(packed)
	if err != nil {
		return aside.noteMissing(packed, err)
	}
	defer pin.Close()
	f, err := aside.noteAs(packed, pin, &stat)
	if err != nil || f == nil {
		return err
	}
	defer j.describe(f)
	if !stat.IsRegular() || f.secret {
		return nil
	}
	return j.makeCopy(f, pin)
}

// note logs the state of a path, unless it has been or need not be.
func (c *Change) note(name string) error {
	j := c.journal
	if !j.isUnnoted(name) {
		c.alter(name)
		return nil
	}
	c.current = name
	pin, stat, err := j.pin(name)
	if err != nil {
		return c.noteMissing(name, err)
	}
	defer pin.Close()
	f, err := c.noteAs(name, pin, &stat)
	if f != nil {
		j.describe(f)
	}
	return err
}

func (c *Change) alter(name string) {
	if n := c.journal.noted[name]; n != nil && n.fileType() != audit.Absent {
		c.altered = append(c.altered, n)
	}
}

// noteMissing is for a path that could not be pinned.
func (c *Change) noteMissing(name string, cause error) error {
	j := c.journal
	switch now, stat := look(j.tree, name); {
	case now.Type == audit.Unreadable, !j.isUnnoted(name) && now.Type == audit.Absent:
		return nil // The request cannot reach anything there either.
	case now.Type == audit.Absent:
		j.noted[name] = &note{}
		_ = j.log.Describe(now)
		return nil
	case !HasContent(now):
		// On macOS some types of file cannot be pinned.
		f, err := c.noteAs(name, -1, &stat)
		if f != nil {
			j.describe(f)
		}
		return err
	}
	return cause
}

// noteAs is note for a path that exists. It returns the original that has the name, if
// one does, and leaves it to the caller to describe.
func (c *Change) noteAs(name string, pin realfs.File, stat *realfs.Stat) (f *original, err error) {
	j := c.journal
	defer c.alter(name)
	f = j.files[stat.ID()]
	if !j.isUnnoted(name) {
		return f, nil
	}
	now := StateOf(j.tree, name, stat)
	if pin >= 0 {
		if now.Xattrs, err = j.store.putXattrs(pin); err != nil {
			return nil, err
		}
	}
	if stat.IsFolder() {
		j.noted[name] = &note{folder: &originalFolder{now, stat.ID()}}
		j.folders[stat.ID()] = true
		_ = j.log.Describe(now)
		return nil, nil
	}
	// A file that was removed from outside may have left its number to this one.
	if f == nil || !LooksSame(f.before[0], now) {
		f = &original{id: stat.ID()}
		j.files[f.id] = f
		j.exposed.add(f.id, now.Size)
	}
	j.takeEdited(stat) // Whoever wrote it, this is now the original.
	f.before = append(f.before, now)
	f.secret = f.secret || HasContent(now) && j.secrets.cover(now)
	j.noted[name] = &note{file: f}
	return f, nil
}

func (j *Journal) pin(name string) (realfs.File, realfs.Stat, error) {
	pin, err := j.tree.Pin(name)
	if err != nil {
		return -1, realfs.Stat{}, err
	}
	stat, err := pin.Stat()
	if err != nil {
		pin.Close()
	}
	return pin, stat, err
}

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
	// What is noted on the side is not altered by this request.
	aside := Change{journal: j, interrupt: c.interrupt}
	if err := aside.note(path.Dir(name)); err != nil {
		return err
	}
	return aside.notePackedRefs(name)
}

// notePackedRefs copies git's list of refs once the run starts on one. A ref without a
// file of its own has its value there, and git may rewrite the list before the run is undone.
func (c *Change) notePackedRefs(name string) error {
	j := c.journal
	repository, _, isRef := strings.Cut("./"+name, "/refs/")
	if !isRef {
		return nil
	}
	packed := path.Join(repository, "packed-refs")
	if !j.isUnnoted(packed) || Look(j.tree, path.Join(repository, "objects")).Type != audit.Folder {
		return nil
	}
	j.tracker.Expect(packed)
	return c.noteAndSave(packed, func(file pinned, f *original) error {
		if f == nil || !file.stat.IsRegular() || f.secret {
			return nil
		}
		return j.makeCopyLocked(c.interrupt, f, file.File)
	})
}

// note logs the state of a path, unless it has been or need not be.
func (c *Change) note(name string) error {
	if !c.journal.isUnnoted(name) {
		c.alter(name)
		return nil
	}
	return c.noteAndSave(name, nil)
}

func (c *Change) alter(name string) {
	if n := c.journal.noteAt(name); n != nil && n.fileType != audit.Absent {
		c.altered = append(c.altered, n)
	}
}

// A pinned is a file that is being noted or saved.
type pinned struct {
	realfs.File
	stat realfs.Stat
}

// A saveFunc runs with the file's lock held. f is nil unless the file is an original.
type saveFunc func(file pinned, f *original) error

// noteAndSave notes a path if that is due. If something has the name, it then calls save, which may be nil.
func (c *Change) noteAndSave(name string, save saveFunc) error {
	c.current = name
	pin, err := c.journal.tree.Pin(name)
	if err != nil {
		return c.noteMissing(name, err)
	}
	defer pin.Close()
	stat, err := pin.Stat()
	if err != nil {
		return c.noteMissing(name, err)
	}
	return c.noteExisting(name, pinned{pin, stat}, save)
}

// noteMissing is for a path that could not be pinned.
func (c *Change) noteMissing(name string, cause error) error {
	j := c.journal
	switch now, stat := look(j.tree, name); {
	case now.Type == audit.Unreadable, !j.isUnnoted(name) && now.Type == audit.Absent:
		return nil // The request cannot reach anything there either.
	case now.Type == audit.Absent:
		j.update(func() {
			if j.noted[name] == nil {
				j.noted[name] = &note{fileType: audit.Absent}
				_ = j.log.Describe(now)
			}
		})
		return nil
	case !HasContent(now):
		return c.noteExisting(name, pinned{-1, stat}, nil) // On macOS some types of file cannot be pinned.
	}
	if !j.isUnnoted(name) && realfs.IsGone(cause) {
		return nil // Another request has just made it, as git may packed-refs.
	}
	return cause
}

func (c *Change) noteExisting(name string, file pinned, save saveFunc) error {
	j := c.journal
	if err := j.saving.lock(c.interrupt, file.stat.ID()); err != nil {
		return err
	}
	defer j.saving.unlock(file.stat.ID())
	defer c.alter(name)
	if j.isUnnoted(name) {
		n, err := j.newNoteLocked(name, file)
		if err != nil {
			return err
		}
		// A request that finds the note goes ahead, so it is entered only once the log has it.
		defer j.update(func() { j.noted[name] = n })
	}
	var f *original
	if !file.stat.IsFolder() {
		f = j.originalOf(file.stat.ID())
	}
	if f != nil {
		defer j.describeLocked(f)
	}
	if save == nil {
		return nil
	}
	return save(file, f)
}

// newNoteLocked logs a folder's state. It leaves a file's to the caller, who may first save its content.
func (j *Journal) newNoteLocked(name string, file pinned) (n *note, err error) {
	if file.File >= 0 && file.stat.IsLinked() {
		// Until now, a save under another name may have had the file's mode lifted.
		if file.stat, err = file.Stat(); err != nil {
			return nil, err
		}
	}
	id := file.stat.ID()
	now := StateOf(j.tree, name, &file.stat)
	if file.File >= 0 {
		now.Xattrs, err = j.store.putXattrs(file.File)
		if err != nil {
			return nil, err
		}
	}
	if file.stat.IsFolder() {
		j.update(func() { j.folders[id] = true })
		_ = j.log.Describe(now)
		return &note{fileType: now.Type, folder: &originalFolder{now, id}}, nil
	}
	// A file that was removed from outside may have left its number to this one.
	f := j.originalOf(id)
	if f == nil || !LooksSame(f.before[0], now) {
		f = &original{id: id}
		j.update(func() {
			j.files[id] = f
			j.exposed[id] = now.Size
		})
	}
	j.tracker.TakeEdited(&file.stat) // Whoever wrote it, this is now the original.
	f.before = append(f.before, now)
	f.secret = f.secret || HasContent(now) && j.secrets.cover(now)
	return &note{fileType: now.Type, file: f}, nil
}

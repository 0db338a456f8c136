package changes

import (
	"fmt"
	"path/filepath"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/lib/realfs"
	"github.com/roguard/roguard/internal/toolchain"
)

// A Change is one request's way through the journal. But for End, its methods need the journal's lock.
type Change struct {
	journal *Journal
	event   *audit.Event
	// current is the path that is being saved.
	current string
	// altered are the noted paths that the request is about.
	altered []*note
	// The rest is about what loses a name. linked is the original that was given to the
	// store for that, and last is the identity of what loses its last name.
	linked *original
	last   *realfs.ID
}

func (c *Change) begin(edit *Edit) error {
	switch e := c.event; {
	case e.Op == audit.OpRename && !e.Staged && !e.ToStaged:
		return c.move()
	case e.Op == audit.OpRemove, e.ToStaged:
		return c.remove(e.Path)
	case e.To != "":
		return c.remove(e.To)
	case edit == nil:
		return c.noteName(e.Path)
	}
	return c.edit(edit)
}

// End takes how the request ended.
func (c *Change) End(landed bool) {
	if landed {
		c.journal.secrets.follow(c.event)
	}
	c.journal.mu.Lock()
	defer c.journal.mu.Unlock()
	c.endLocked(landed)
}

func (c *Change) endLocked(landed bool) {
	j, e := c.journal, c.event
	if !landed {
		if f := c.linked; f != nil {
			j.unlink(f)
		}
		return
	}
	if e.Op != audit.OpXattr && e.Op != audit.OpLink && e.Detail != audit.DetailTimes {
		for _, n := range c.altered {
			n.altered = true
		}
	}
	if c.last != nil && c.linked == nil {
		// A new file may get its number.
		delete(j.files, *c.last)
		delete(j.folders, *c.last)
		j.exposed.remove(*c.last)
	}
	if e.Op == audit.OpRemove || e.Op == audit.OpRename && !e.Staged && !e.Exchange {
		if n := j.noted[e.Path]; n != nil && n.fileType() == audit.Absent {
			delete(j.noted, e.Path) // Temporaries come and go without end.
		}
	}
}

// edit saves a file's content only if the request reaches into what it had at first.
func (c *Change) edit(edit *Edit) error {
	j, e := c.journal, c.event
	stat, err := edit.File.Stat()
	if err != nil {
		return err
	}
	empties := e.Change && e.Open == 0 && edit.Offset == 0 && stat.Size > 0
	isEdited := empties && j.takeEdited(&stat)
	if e.Change {
		for _, name := range append([]string{e.Path}, e.Aliases...) {
			isEdited = isEdited && !j.isUnnoted(name)
			if err := c.note(name); err != nil {
				return err
			}
		}
	}
	c.current = e.Path
	if isEdited && j.covers(e.Path) {
		if err := c.keepEdited(edit.File, &stat); err != nil {
			return err
		}
	}
	f := j.files[stat.ID()]
	if f == nil {
		return nil
	}
	defer j.describe(f)
	if (e.Op == audit.OpWrite || e.Op == audit.OpTruncate) && e.Detail != audit.DetailTimes {
		f.isWritten = true
	}
	if edit.Offset >= f.size() {
		return nil
	}
	return j.makeCopy(f, edit.File)
}

// remove saves what has a name that is about to go, or to be given to another file.
func (c *Change) remove(name string) error {
	j := c.journal
	c.current = name
	isFirst := j.isUnnoted(name)
	if !j.covers(name) {
		return nil
	}
	if err := c.noteParent(name); err != nil {
		return err
	}
	pin, stat, err := j.pin(name)
	if err != nil {
		return c.noteMissing(name, err)
	}
	defer pin.Close()
	f, err := c.noteAs(name, pin, &stat)
	if err != nil {
		return err
	}
	if !stat.IsLinked() {
		c.last = new(stat.ID())
	}
	if j.takeEdited(&stat) && !isFirst && stat.IsRegular() {
		if err := c.keepEdited(pin, &stat); err != nil {
			return err
		}
	}
	if f == nil {
		return nil
	}
	defer j.describe(f)
	if stat.IsRegular() && j.isOfLiveDatabase(name) {
		return errDatabaseInUse
	}
	if f.copy != 0 || !HasContent(f.before[0]) || f.secret && !j.rules.Now().Observe() {
		return nil // A secret is still there under the name that is denied.
	}
	if j.store.mayLink(&stat) {
		if number, err := j.store.link(pin, f.id); err == nil {
			f.copy, f.isShared, f.logged = number, true, 0
			c.linked = f
			return nil
		}
	}
	return j.makeCopy(f, pin)
}

// keepEdited saves a version that someone wrote from outside after the run had begun to
// change the path. Undo can give the path only one content, so this one is named in a warning.
func (c *Change) keepEdited(pin realfs.File, stat *realfs.Stat) error {
	j, name := c.journal, c.current
	_, isSideFile := paths.SQLiteDatabase(name)
	isHousekeeping := isSideFile || toolchain.IsRoutineUnguarded(audit.Unguarded{Path: name}) || j.isGenerated(name)
	if isHousekeeping || j.isOutOfBounds(StateOf(j.tree, name, stat)) {
		return nil
	}
	number, err := j.store.copy(pin, stat, stat.Size)
	if err != nil {
		return err
	}
	kept, err := j.store.setAside(number)
	if err != nil {
		return err
	}
	kept = filepath.Join(j.log.Folder(), kept)
	_ = j.log.Warn(fmt.Sprintf("%s was edited from outside, and the run then overwrote or removed it; that edit is kept as %s", j.log.Name(name), kept))
	return nil
}

func (c *Change) move() error {
	e := c.event
	moved := c.carry(e.Path, e.To)
	if e.Exchange {
		moved = append(moved, c.carry(e.To, e.Path)...)
	} else if err := c.remove(e.To); err != nil {
		return err
	}
	for _, below := range moved {
		for _, name := range []string{e.Path + below, e.To + below} {
			if err := c.noteName(name); err != nil {
				return err
			}
		}
	}
	return nil
}

// carry returns what moves, as suffixes for both paths, if that concerns the journal.
func (c *Change) carry(from, to string) []string {
	j := c.journal
	if !j.covers(from) && !j.covers(to) || !j.mayBeOld(from) && j.isNew(to) && j.covers(from) {
		return nil
	}
	moved := []string{""}
	top, stat := look(j.tree, from)
	// A file out of a disposable folder is taken for a new one: tools build there.
	isOld := j.isUnnoted(from) || j.files[stat.ID()] != nil || top.Type == audit.Folder && !j.isNew(from)
	if top.Type == audit.Folder {
		for below, err := range j.tree.Walk(from) {
			if err == nil {
				moved = append(moved, below.Path[len(from):])
				isOld = isOld || j.files[below.Stat.ID()] != nil
			}
		}
	}
	if isOld {
		j.carried[from], j.carried[to] = true, true
	}
	return moved
}

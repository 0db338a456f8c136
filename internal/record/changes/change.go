package changes

import (
	"fmt"
	"path/filepath"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/lib/realfs"
	"github.com/roguard/roguard/internal/toolchain"
)

// A Change is one request's way through the journal. Only that request uses it.
type Change struct {
	journal   *Journal
	interrupt realfs.Interrupt
	event     *audit.Event
	// current is the path that is being saved.
	current string
	// altered are the noted paths that the request is about.
	altered []*note
	// The rest is about what loses a name. linked is an original that was given to the store
	// for that. last is an original or a folder that ceases to exist.
	linked *original
	last   *pinned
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
	j, e := c.journal, c.event
	if c.last != nil {
		defer c.last.Close()
	}
	if !landed {
		if c.linked != nil {
			j.unlink(c.linked)
		}
		return
	}
	j.secrets.follow(e)
	j.checkedOut.follow(e)
	j.mu.Lock()
	defer j.mu.Unlock()
	if e.Op != audit.OpXattr && e.Op != audit.OpLink && e.Detail != audit.DetailTimes {
		for _, n := range c.altered {
			n.altered = true
		}
	}
	if c.last != nil {
		id := c.last.stat.ID()
		delete(j.files, id)
		delete(j.folders, id)
		delete(j.exposed, id)
	}
	if freesName(e) {
		if n := j.noted[e.Path]; n != nil && n.fileType == audit.Absent {
			delete(j.noted, e.Path) // Temporaries come and go without end.
		}
	}
}

// freesName reports whether nothing has e.Path once e has landed.
func freesName(e *audit.Event) bool {
	return e.Op == audit.OpRemove || e.Op == audit.OpRename && !e.Staged && !e.Exchange
}

// edit saves a file's content only if the request reaches into what it had at first.
func (c *Change) edit(edit *Edit) error {
	j, e := c.journal, c.event
	stat, err := edit.File.Stat()
	if err != nil {
		return err
	}
	empties := e.Change && e.Open == 0 && edit.Offset == 0 && stat.Size > 0
	isEdited := empties && j.tracker.TakeEdited(&stat)
	if e.Change {
		for _, name := range append([]string{e.Path}, e.Aliases...) {
			isEdited = isEdited && !j.isUnnoted(name)
			if err := c.note(name); err != nil {
				return err
			}
		}
	}
	c.current = e.Path
	if err := j.saving.lock(c.interrupt, stat.ID()); err != nil {
		return err
	}
	defer j.saving.unlock(stat.ID())
	if isEdited && j.covers(e.Path) {
		if err := c.keepEditedLocked(pinned{edit.File, stat}); err != nil {
			return err
		}
	}
	f := j.originalOf(stat.ID())
	if f == nil {
		return nil
	}
	defer j.describeLocked(f)
	if (e.Op == audit.OpWrite || e.Op == audit.OpTruncate) && e.Detail != audit.DetailTimes {
		f.isWritten = true
	}
	if edit.Offset >= f.size() {
		return nil
	}
	return j.makeCopyLocked(c.interrupt, f, edit.File)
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
	return c.noteAndSave(name, func(file pinned, f *original) error {
		if j.tracker.TakeEdited(&file.stat) && !isFirst && file.stat.IsRegular() {
			if err := c.keepEditedLocked(file); err != nil {
				return err
			}
		}
		if f != nil {
			if err := c.keepRemovedLocked(file, f); err != nil {
				return err
			}
		}
		if file.stat.IsLinked() || c.linked != nil || f == nil && !file.stat.IsFolder() {
			return nil
		}
		// The pin keeps its number from going to another request's new file before End has forgotten it.
		pin, err := file.Dup()
		if err == nil {
			c.last = &pinned{pin, file.stat}
		}
		return err
	})
}

func (c *Change) keepRemovedLocked(file pinned, f *original) error {
	j := c.journal
	if file.stat.IsRegular() && j.isOfLiveDatabase(c.current) {
		return errDatabaseInUse
	}
	if f.copy != 0 || !HasContent(f.before[0]) || f.secret && !j.rules.Observe() {
		return nil // A secret is still there under the name that is denied.
	}
	if j.store.mayLink(&file.stat) {
		if number, err := j.store.link(file.File, f.id); err == nil {
			f.setCopy(number)
			f.isShared = true
			c.linked = f
			return nil
		}
	}
	return j.makeCopyLocked(c.interrupt, f, file.File)
}

// keepEditedLocked saves a version that someone wrote from outside after the run had begun to
// change the path. Undo can give the path only one content, so this one is named in a warning.
func (c *Change) keepEditedLocked(file pinned) error {
	j, name := c.journal, c.current
	_, isSideFile := paths.SQLiteDatabase(name)
	isHousekeeping := isSideFile || isRoutineOutside(j.root, name) || j.isGenerated(name)
	// The command cannot destroy a secret, but could read it in a copy.
	if isHousekeeping || !j.rules.Observe() && j.secrets.cover(StateOf(j.tree, name, &file.stat)) {
		return nil
	}
	// It is never interrupted, since TakeEdited would not tell the next request of this version.
	number, err := j.store.copy(nil, file.File, file.stat.Size)
	if err != nil {
		return err
	}
	kept, err := j.store.setAside(number)
	if err != nil {
		return err
	}
	kept = filepath.Join(j.log.Folder(), kept)
	const warning = "%s was edited from outside, and the run then overwrote or removed it; that edit is kept as %s"
	_ = j.log.Warn(fmt.Sprintf(warning, j.log.Name(name), kept))
	return nil
}

// isRoutineOutside reports whether tools write the file unasked, as an editor's `git status` does the index.
func isRoutineOutside(root audit.Root, name string) bool {
	return toolchain.IsRoutineUnguarded(audit.Unguarded{Path: root.Local(name)})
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
	isOld := j.isUnnoted(from) || j.originalOf(stat.ID()) != nil || top.Type == audit.Folder && !j.isNew(from)
	if top.Type == audit.Folder {
		for below, err := range j.tree.Walk(from) {
			if err == nil {
				moved = append(moved, below.Path[len(from):])
				isOld = isOld || j.originalOf(below.Stat.ID()) != nil
			}
		}
	}
	if isOld {
		j.update(func() {
			j.carried[from] = true
			j.carried[to] = true
		})
	}
	return moved
}

package undo

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/realfs"
	"github.com/roguard/roguard/internal/record/changes"
)

// An Outcome is how applying a Plan went.
type Outcome struct {
	// Kept is the folder that has what was overwritten or removed, or "" if nothing was.
	Kept     string
	Failures []Failure
}

// A Failure is a step that was not completed.
type Failure struct {
	Path string
	Err  error
}

// An applier carries out a Plan.
type applier struct {
	*Plan
	backup *backup
	steps  []*Step
	// visited has the folders that it works in, as it found them.
	visited map[string]audit.State
	failed  map[string]error
	// folders are the work folders, and prepared has the path in one at which each step's file waits.
	folders  map[string]bool
	prepared map[*Step]string
	// linked has a path for each original, to join its other names to.
	linked    map[original]string
	wasLinked map[uint64]bool
	// returning are the files that live on under their original names, and so need no keeping.
	returning map[uint64]bool
}

// Apply carries the plan out, and tells progress of each share of the work that is done.
// After an error, only what had to make room has changed. A step that fails does not stop the others.
func (p *Plan) Apply(progress func(done, total int)) (Outcome, error) {
	backup, err := p.openBackup()
	if err != nil {
		return Outcome{}, fmt.Errorf("%w; nothing was changed", p.cannotKeep(err))
	}
	defer backup.close()
	a := &applier{
		Plan: p, backup: backup, steps: acting(p.Steps), visited: map[string]audit.State{}, failed: map[string]error{},
		folders: setOf(p.earlierWorkFolders()), prepared: map[*Step]string{},
		linked: map[original]string{}, wasLinked: p.linkedInodes(), returning: map[uint64]bool{},
	}
	a.openFolders()
	err = a.prepareAll(func(done int) { progress(done/2, len(a.steps)) })
	switch {
	case err == nil:
		a.replaceAll(func(done int) { progress((len(a.steps)+done)/2, len(a.steps)) })
	case slices.ContainsFunc(a.steps, func(s *Step) bool { return s.makesRoom }):
		err = fmt.Errorf("%w; nothing was changed but to make room", err)
	default:
		err = fmt.Errorf("%w; nothing was changed", err)
	}
	a.removeWorkFolders()
	a.fail(p.run.Folder, p.run.ReleaseReturned())
	a.closeFolders(err == nil)
	if len(a.failed) == 0 && (err == nil || !p.Resumes) {
		if err := backup.markFinished(); !realfs.IsGone(err) {
			a.fail(unfinishedMark, err)
		}
	}
	var outcome Outcome
	if backup.folder != "" {
		outcome.Kept = filepath.Join(p.run.Folder, backup.folder)
	}
	for _, name := range slices.Sorted(maps.Keys(a.failed)) {
		outcome.Failures = append(outcome.Failures, Failure{Path: name, Err: a.failed[name]})
	}
	return outcome, err
}

func (p *Plan) cannotKeep(err error) error {
	return fmt.Errorf("cannot keep what undo overwrites in %s: %w", p.run.Folder, err)
}

func (a *applier) fail(name string, err error) {
	if err != nil && a.failed[name] == nil {
		a.failed[name] = err
	}
}

var errChanged = errors.New("it changed after the plan was made, so run undo again")

func (a *applier) prepareAll(progress func(done int)) error {
	for _, s := range a.steps {
		if !s.isAsPlanned(changes.Look(a.tree, s.Path)) {
			return fmt.Errorf("%s: %w", s.Path, errChanged)
		}
	}
	a.makeRoom(func(s *Step) bool { return s.Unkept })
	if err := a.backup.markUnfinished(); err != nil {
		return a.cannotKeep(err)
	}
	a.makeRoom(func(s *Step) bool { return !s.Unkept })
	for i, s := range a.steps {
		progress(i)
		if s.Action == Restore && s.Before.Type != audit.Folder {
			if err := a.prepare(s); err != nil {
				return fmt.Errorf("cannot prepare %s in %s: %w", s.Path, a.run.Dir, err)
			}
		}
	}
	return a.keepGrouped()
}

func (s *Step) isAsPlanned(now audit.State) bool {
	return sameContent(s.now, now) && s.now.Inode == now.Inode
}

func (a *applier) makeRoom(isDue func(*Step) bool) {
	for _, s := range a.steps {
		switch {
		case !s.makesRoom || !isDue(s):
		case s.Action == Reset:
			a.fail(s.Path, a.truncate(s))
		default:
			a.remove(s)
		}
	}
}

// keepGrouped copies ahead of time what the groups replace on another disk. That is what
// is likeliest to fail, and it would leave a group half done.
func (a *applier) keepGrouped() error {
	for _, s := range slices.Concat(a.groups...) {
		if s.Action != Restore && s.Action != Remove {
			continue
		}
		stat, err := a.tree.Stat(s.Path)
		if err != nil || stat.ID().Device() == a.backup.run.ID().Device() {
			continue
		}
		err = a.in(s.Path, func(folder realfs.Folder, name string) error { return a.keep(s, folder, name) })
		if err != nil {
			return fmt.Errorf("%s: %w", s.Path, err)
		}
	}
	return nil
}

// replaceAll puts every name in place before it truncates a file or sets its times. Until then a file that
// moves back also has the name that the run gave it, under which it must stay as it was planned.
func (a *applier) replaceAll(progress func(done int)) {
	halves := 0 // Each step is visited twice.
	visit := func() {
		halves++
		progress(halves / 2)
	}
	for _, s := range slices.Backward(a.steps) {
		// A rename replaces a file with a file. All else has to make way first.
		if s.Action == Remove || s.Action == Restore && (s.now.Type == audit.Folder || s.Before.Type == audit.Folder) {
			a.remove(s)
		}
		if s.Action == Remove {
			visit()
		}
	}
	for _, s := range a.steps {
		if s.Action == Restore && a.failed[s.Path] == nil {
			a.fail(s.Path, a.restore(s))
		}
		if s.Action != Remove {
			visit()
		}
	}
	for _, s := range a.steps {
		// A folder's metadata is left to closeFolders.
		if s.Action != Remove && s.Before.Type != audit.Folder && a.failed[s.Path] == nil {
			a.fail(s.Path, a.reset(s))
		}
		visit()
	}
}

func (a *applier) remove(s *Step) {
	if s.now.Type == audit.Absent {
		return
	}
	a.fail(s.Path, a.in(s.Path, func(folder realfs.Folder, name string) error {
		if err := a.keep(s, folder, name); err != nil {
			return err
		}
		if err := folder.Remove(name, s.now.Type == audit.Folder); err != nil {
			return err
		}
		s.now = audit.State{}
		delete(a.visited, s.Path)
		return nil
	}))
}

func (a *applier) restore(s *Step) error {
	return a.in(s.Path, func(folder realfs.Folder, name string) error {
		if s.Before.Type == audit.Folder {
			return folder.Mkdir(name, ownerAccess)
		}
		if err := a.keep(s, folder, name); err != nil {
			return err
		}
		return a.in(a.prepared[s], func(work realfs.Folder, prepared string) error {
			return work.Rename(prepared, folder, name, 0)
		})
	})
}

// reset gives a file that is in its place its original size and metadata.
func (a *applier) reset(s *Step) error {
	if s.Before.Type == audit.Regular && (s.Truncates() || s.Action == Restore && s.content == nil) {
		if err := a.truncate(s); err != nil {
			return err
		}
	}
	return a.setMetadata(s.Before, a.restoresXattrs(s))
}

// truncate cuts a file back to its original size, if it has grown.
func (a *applier) truncate(s *Step) error {
	now := changes.Look(a.tree, s.Path)
	if now.Size <= s.Before.Size {
		return nil
	}
	if s.Truncates() && now.Size != s.leftAs().Size {
		return errChanged
	}
	pin, err := a.tree.Pin(s.Path)
	if err != nil {
		return err
	}
	defer pin.Close()
	_ = pin.Chmod(now.Mode | 0o600) // The run may have made it read-only, and it gets its original mode next.
	file, err := pin.Reopen(unix.O_RDWR)
	if err != nil {
		return err
	}
	defer file.Close()
	if s.Truncates() {
		// The backup is laid out as the run left the tree, in which a file may stand where this path needs a folder.
		now.Path = s.leftAs().Path
	}
	if !s.Unkept {
		if err := a.backup.keepAppended(file, now, s.Before.Size); err != nil {
			return fmt.Errorf("cannot keep what was appended: %w", err)
		}
	}
	return file.Truncate(s.Before.Size)
}

// keep backs up what is about to lose its name, unless it has changed since the plan was made.
func (a *applier) keep(s *Step, folder realfs.Folder, name string) error {
	file, err := folder.Pin(name)
	if realfs.IsGone(err) {
		return nil
	} else if err != nil {
		return err
	}
	defer file.Close()
	stat, err := file.Stat()
	if err != nil {
		return err
	}
	now := changes.StateOf(a.tree, s.Path, &stat)
	if !s.isAsPlanned(now) {
		return errChanged
	}
	isAsLeft := s.After.Inode == now.Inode || changes.LooksSame(s.After, now)
	isReturning := s.After.Old && a.returning[s.After.Inode] && isAsLeft
	if !changes.HasContent(now) || isReturning || s.Unkept || s.isKept {
		return nil
	}
	if err := a.backup.keep(file, now); err != nil {
		return fmt.Errorf("cannot keep a copy: %w", err)
	}
	s.isKept = true
	return nil
}

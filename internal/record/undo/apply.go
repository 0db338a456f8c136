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

// An undoing is a Plan being applied.
type undoing struct {
	*workspace
	keeper *keeper
	steps  []*Step
	// visited has the folders that it works in, as it found them.
	visited map[string]audit.State
	failed  map[string]error
}

// Apply carries the plan out, and tells progress of each share of the work that is done.
// After an error, only what had to make room has changed. A step that fails does not stop the others.
func (p *Plan) Apply(progress func(done, total int)) (Outcome, error) {
	keeper, err := openKeeper(p.run.Folder, p.tree)
	if err != nil {
		return Outcome{}, fmt.Errorf("cannot keep what undo overwrites in %s: %w; nothing was changed", p.run.Folder, err)
	}
	defer keeper.close()
	u := &undoing{workspace: p.newWorkspace(), keeper: keeper, visited: map[string]audit.State{}, failed: map[string]error{}}
	u.steps = slices.DeleteFunc(slices.Clone(p.Steps), func(s *Step) bool { return !s.Acts() })
	u.openFolders()
	err = u.prepareAll(func(done int) { progress(done/2, len(u.steps)) })
	switch {
	case err == nil:
		u.replaceAll(func(done int) { progress((len(u.steps)+done)/2, len(u.steps)) })
	case slices.ContainsFunc(u.steps, func(s *Step) bool { return s.makesRoom }):
		err = fmt.Errorf("%w; nothing was changed but to make room", err)
	default:
		err = fmt.Errorf("%w; nothing was changed", err)
	}
	u.clear(u.fail)
	u.fail(p.run.Folder, p.run.ReleaseReturned())
	u.closeFolders(err == nil)
	if len(u.failed) == 0 && (err == nil || !p.Resumes) {
		if err := keeper.finish(); !realfs.IsGone(err) {
			u.fail(unfinishedMark, err)
		}
	}
	var outcome Outcome
	if keeper.folder != "" {
		outcome.Kept = filepath.Join(p.run.Folder, keeper.folder)
	}
	for _, name := range slices.Sorted(maps.Keys(u.failed)) {
		outcome.Failures = append(outcome.Failures, Failure{name, u.failed[name]})
	}
	return outcome, err
}

func (u *undoing) fail(name string, err error) {
	if err != nil && u.failed[name] == nil {
		u.failed[name] = err
	}
}

var errChanged = errors.New("it changed after the plan was made, so run undo again")

func (u *undoing) prepareAll(progress func(done int)) error {
	for _, s := range u.steps {
		if !s.isAsPlanned(changes.Look(u.tree, s.Path)) {
			return fmt.Errorf("%s: %w", s.Path, errChanged)
		}
	}
	u.makeRoom(func(s *Step) bool { return s.Unkept })
	if err := u.keeper.begin(); err != nil {
		return fmt.Errorf("cannot keep what undo overwrites in %s: %w", u.run.Folder, err)
	}
	u.makeRoom(func(s *Step) bool { return !s.Unkept })
	for i, s := range u.steps {
		progress(i)
		if s.Action == Restore && s.Before.Type != audit.Folder {
			if err := u.prepare(s); err != nil {
				return fmt.Errorf("cannot prepare %s in %s: %w", s.Path, u.run.Dir, err)
			}
		}
	}
	return u.keepGrouped()
}

func (s *Step) isAsPlanned(now audit.State) bool {
	return sameContent(s.now, now) && s.now.Inode == now.Inode
}

func (u *undoing) makeRoom(isDue func(*Step) bool) {
	for _, s := range u.steps {
		switch {
		case !s.makesRoom || !isDue(s):
		case s.Action == Reset:
			u.fail(s.Path, u.truncate(s))
		default:
			u.remove(s)
		}
	}
}

// keepGrouped copies ahead of time what the groups replace on another disk. That is what
// is likeliest to fail, and it would leave a group half done.
func (u *undoing) keepGrouped() error {
	for _, s := range slices.Concat(u.groups...) {
		if s.Action != Restore && s.Action != Remove {
			continue
		}
		stat, err := u.tree.Stat(s.Path)
		if err != nil || stat.ID().Device() == u.keeper.run.ID().Device() {
			continue
		}
		if err := u.in(s.Path, func(folder realfs.Folder, name string) error { return u.keep(s, folder, name) }); err != nil {
			return fmt.Errorf("%s: %w", s.Path, err)
		}
	}
	return nil
}

func (u *undoing) replaceAll(progress func(done int)) {
	done := 0
	for _, s := range slices.Backward(u.steps) {
		// A rename replaces a file with a file. All else has to make way first.
		if s.Action == Remove || s.Action == Restore && (s.now.Type == audit.Folder || s.Before.Type == audit.Folder) {
			u.remove(s)
		}
		if s.Action == Remove {
			done++
			progress(done)
		}
	}
	for _, s := range u.steps {
		if s.Action == Remove || u.failed[s.Path] != nil {
			continue
		}
		u.fail(s.Path, u.putBack(s))
		done++
		progress(done)
	}
}

func (u *undoing) remove(s *Step) {
	if s.now.Type == audit.Absent {
		return
	}
	u.fail(s.Path, u.in(s.Path, func(folder realfs.Folder, name string) error {
		if err := u.keep(s, folder, name); err != nil {
			return err
		}
		if err := folder.Remove(name, s.now.Type == audit.Folder); err != nil {
			return err
		}
		s.now = audit.State{}
		delete(u.visited, s.Path)
		return nil
	}))
}

// putBack leaves a folder's metadata to closeFolders.
func (u *undoing) putBack(s *Step) error {
	if s.Action == Restore {
		if err := u.in(s.Path, func(folder realfs.Folder, name string) error { return u.restore(s, folder, name) }); err != nil {
			return err
		}
	}
	if s.Before.Type == audit.Folder {
		return nil
	}
	if s.Before.Type == audit.Regular && (s.Truncates() || s.Action == Restore && s.content == nil) {
		if err := u.truncate(s); err != nil {
			return err
		}
	}
	return u.setMetadata(s.Before, u.restoresXattrs(s))
}

func (u *undoing) restore(s *Step, folder realfs.Folder, name string) error {
	if s.Before.Type == audit.Folder {
		return folder.Mkdir(name, ownerAccess)
	}
	if err := u.keep(s, folder, name); err != nil {
		return err
	}
	return u.in(u.prepared[s], func(work realfs.Folder, prepared string) error { return work.Rename(prepared, folder, name, 0) })
}

// truncate cuts a file back to its first size, if it has grown.
func (u *undoing) truncate(s *Step) error {
	now := changes.Look(u.tree, s.Path)
	if now.Size <= s.Before.Size {
		return nil
	}
	if s.Truncates() && now.Size != s.leftAs().Size {
		return errChanged
	}
	pin, err := u.tree.Pin(s.Path)
	if err != nil {
		return err
	}
	defer pin.Close()
	_ = pin.Chmod(now.Mode | 0o600) // The run may have made it read-only, and it gets its first mode next.
	file, err := pin.Reopen(unix.O_RDWR)
	if err != nil {
		return err
	}
	defer file.Close()
	if !s.Unkept {
		if err := u.keeper.keepAppended(file, now, s.Before.Size); err != nil {
			return fmt.Errorf("cannot keep what was appended: %w", err)
		}
	}
	return file.Truncate(s.Before.Size)
}

// keep takes a last look at what is about to lose its name, and holds on to it.
func (u *undoing) keep(s *Step, folder realfs.Folder, name string) error {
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
	now := changes.StateOf(u.tree, s.Path, &stat)
	if !s.isAsPlanned(now) {
		return errChanged
	}
	isReturning := s.After.Old && u.returning[s.After.Inode] && (s.After.Inode == now.Inode || changes.LooksSame(s.After, now))
	if !changes.HasContent(now) || isReturning || s.Unkept || s.isKept {
		return nil
	}
	if err := u.keeper.keep(file, now); err != nil {
		return fmt.Errorf("cannot keep a copy: %w", err)
	}
	s.isKept = true
	return nil
}

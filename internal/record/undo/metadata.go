package undo

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/realfs"
	"github.com/roguard/roguard/internal/record/changes"
)

// ownerAccess is what undo needs of a folder to work in it.
const ownerAccess = 0o700

// setMetadata does as much as it can. It sets the mode even if the owner cannot be, but then without set-id bits.
func (a *applier) setMetadata(want audit.State, withXattrs bool) error {
	file, err := a.tree.Pin(want.Path)
	if err != nil {
		return err
	}
	defer file.Close()
	stat, err := file.Stat()
	if err != nil {
		return err
	}
	now := changes.StateOf(a.tree, want.Path, &stat)
	if now.Type != want.Type {
		return errChanged
	}
	var failures []error
	if now.UID != want.UID || now.GID != want.GID {
		if err := file.Chown(want.UID, want.GID); err != nil {
			want.Mode &^= 0o6000
			failures = append(failures, fmt.Errorf("it is back, but not its owner %d:%d: %w", want.UID, want.GID, err))
		}
	}
	// A change of owner clears capabilities, and an ACL changes the mode, so the order matters.
	setsXattrs := withXattrs && changes.XattrsAt(a.tree, want.Path) != want.Xattrs
	if setsXattrs {
		if want.Type != audit.Symlink {
			_ = file.Chmod(now.Mode | 0o600) // The owner needs that to read and write them.
		}
		failures = append(failures, a.setXattrs(file, want))
	}
	if want.Type != audit.Symlink && (setsXattrs || !changes.SameAccess(want, now)) {
		failures = append(failures, file.Chmod(want.Mode))
	}
	if want.Modified != 0 && want.Modified != now.Modified {
		// Only its owner may set a file's times, and others who may write it move them anyway.
		if err := file.SetTimes(timeOf(want.Accessed), timeOf(want.Modified)); !errors.Is(err, unix.EPERM) {
			failures = append(failures, err)
		}
	}
	return errors.Join(failures...)
}

// timeOf leaves a time that was not recorded as it is.
func timeOf(nanoseconds int64) realfs.Time {
	if nanoseconds == 0 {
		return realfs.Time{}
	}
	return realfs.TimeOf(unix.NsecToTimespec(nanoseconds))
}

func (a *applier) setXattrs(file realfs.File, want audit.State) error {
	wanted, err := a.run.Xattrs(want)
	if err != nil {
		return err
	}
	present, _ := file.Xattrs() // One that cannot be read is written again.
	var failures []error
	note := func(name string, err error) {
		if err != nil {
			failures = append(failures, fmt.Errorf("it is back, but not its attribute %s: %w", name, err))
		}
	}
	for name := range present {
		if _, isWanted := wanted[name]; !isWanted {
			note(name, file.RemoveXattr(name))
		}
	}
	// An ACL may take away the right to write, so it comes after the user's attributes.
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(wanted))) {
		if value, has := present[name]; !has || !slices.Equal(value, wanted[name]) {
			note(name, file.SetXattr(name, wanted[name], 0))
		}
	}
	return errors.Join(failures...)
}

// openFolders notes the folders that it will work in, and lets an ordinary user work in read-only ones of their own.
func (a *applier) openFolders() {
	open := func(name string) {
		if _, seen := a.visited[name]; seen {
			return
		}
		now := changes.Look(a.tree, name)
		if now.Type != audit.Folder {
			return
		}
		a.visited[name] = now
		if now.UID == os.Geteuid() && now.UID != 0 && now.Mode&ownerAccess != ownerAccess {
			now.Mode |= ownerAccess
			_ = a.setMetadata(now, false) // The steps in it say what is wrong.
		}
	}
	for _, s := range a.steps {
		open(path.Dir(s.Path))
	}
	for work := range a.folders {
		open(path.Dir(work))
	}
}

// closeFolders goes from the deepest up, because a mode may bar the way.
func (a *applier) closeFolders(isApplied bool) {
	wanted := maps.Clone(a.visited)
	withXattrs := map[string]bool{}
	if isApplied {
		a.wantOriginalTimes(wanted)
		for _, s := range a.steps {
			if s.Before.Type == audit.Folder && a.failed[s.Path] == nil {
				folder := s.Before
				if s.Action == Reset {
					folder.Modified = wanted[s.Path].Modified
				}
				wanted[s.Path] = folder
				withXattrs[s.Path] = a.restoresXattrs(s)
			}
		}
	}
	for _, name := range slices.Backward(slices.SortedFunc(maps.Keys(wanted), changes.ComparePaths)) {
		a.fail(name, a.setMetadata(wanted[name], withXattrs[name]))
	}
}

// wantOriginalTimes gives a folder its original time only if it holds its original names too, because tools
// take an unchanged time to mean unchanged names. A folder whose names stay the same keeps its time.
func (a *applier) wantOriginalTimes(wanted map[string]audit.State) {
	hasOtherNames := a.foldersWithOtherNames()
	for _, s := range a.steps {
		changesNames := s.Action == Remove || s.Action == Restore && s.now.Type == audit.Absent
		if folder, isVisited := wanted[path.Dir(s.Path)]; isVisited && changesNames {
			folder.Modified = 0
			wanted[path.Dir(s.Path)] = folder
		}
	}
	for name, s := range a.byPath {
		// The step has the folder as it was before undo began to work in it.
		isAsLeft := s.now.Type == audit.Folder && (s.now.Modified == s.After.Modified || a.Resumes)
		if isAsLeft && s.Before.Type == audit.Folder && s.Touched() && !hasOtherNames[name] {
			folder := s.now
			folder.Accessed, folder.Modified = s.Before.Accessed, s.Before.Modified
			wanted[name] = folder
		}
	}
}

// foldersWithOtherNames returns those that will not hold what they did before the run.
func (a *applier) foldersWithOtherNames() map[string]bool {
	folders := map[string]bool{}
	for _, e := range a.run.Entries {
		s := a.byPath[e.Path]
		isUndone := s != nil && s.Acts() && s.content == nil && a.failed[e.Path] == nil
		if e.Path == "." || isUndone {
			continue
		}
		if (e.Before.Type == audit.Absent) != (changes.Look(a.tree, e.Path).Type == audit.Absent) {
			folders[path.Dir(e.Path)] = true
		}
	}
	for _, s := range a.steps {
		if s.content != nil {
			folders[path.Dir(s.Path)] = true
		}
	}
	return folders
}

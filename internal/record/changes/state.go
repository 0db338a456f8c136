// Package changes is the record of a run's originals. A Journal logs each path's state
// before its first change and at the end, and keeps what a change would destroy in the
// run's folder. Load gives both back. docs/undo.md describes what is covered.
package changes

import (
	"errors"
	"path"

	"golang.org/x/sys/unix"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/lib/realfs"
)

var fileTypes = map[uint32]audit.FileType{
	unix.S_IFREG: audit.Regular, unix.S_IFDIR: audit.Folder, unix.S_IFLNK: audit.Symlink,
	unix.S_IFIFO: audit.FIFO, unix.S_IFSOCK: audit.Socket, unix.S_IFBLK: audit.Device, unix.S_IFCHR: audit.Device,
}

// Look returns the state that a path is in now, without its content.
func Look(tree *realfs.Tree, name string) audit.State {
	state, _ := look(tree, name)
	return state
}

func look(tree *realfs.Tree, name string) (audit.State, realfs.Stat) {
	switch stat, err := tree.Stat(name); {
	case realfs.IsGone(err), errors.Is(err, unix.ENAMETOOLONG):
		return audit.State{Path: name}, stat
	case err != nil:
		return audit.State{Path: name, Type: audit.Unreadable}, stat
	default:
		return StateOf(tree, name, &stat), stat
	}
}

// StateOf is Look for a file that has been described already.
func StateOf(tree *realfs.Tree, name string, stat *realfs.Stat) audit.State {
	s := audit.State{
		Path: name, Type: fileTypes[stat.Type()], Mode: uint32(stat.Mode) & 0o7777,
		UID: int(stat.Uid), GID: int(stat.Gid), Modified: stat.Mtim.Nano(), Accessed: stat.Atim.Nano(),
	}
	if !stat.IsFolder() {
		s.Inode = tree.Inode(stat.ID())
		s.Size = stat.Size
		s.Linked = stat.IsLinked()
	}
	return s
}

// HasContent is true of files and symbolic links.
func HasContent(s audit.State) bool { return s.Type == audit.Regular || s.Type == audit.Symlink }

// HasCopy reports whether the run's folder has the content.
func HasCopy(s audit.State) bool { return s.Content != "" || s.Copy != 0 }

// IsSecret reports whether a deny-read rule covered the content.
func IsSecret(s audit.State) bool { return s.Secret || s.Unsaved == audit.UnsavedSecret }

// IsIntact reports whether s, from before, is of a file that the run at most appended to.
// There is no copy of it, and the file is still somewhere in the tree.
func IsIntact(s audit.State) bool { return HasContent(s) && !HasCopy(s) && s.Unsaved == "" }

// LooksSame reports whether a file seems not to have been written between two states. It
// leaves out the inode, which is another once a later run has been undone.
func LooksSame(a, b audit.State) bool {
	return a.Type == b.Type && a.Size == b.Size && a.Modified == b.Modified
}

// SameAccess compares mode and owner.
func SameAccess(a, b audit.State) bool { return a.Mode == b.Mode && a.UID == b.UID && a.GID == b.GID }

// isNew reports whether nothing had the name before the run, going by the first states known.
func isNew(name string, typeBefore func(string) (audit.FileType, bool)) bool {
	if was, known := typeBefore(name); known {
		return was == audit.Absent
	}
	for name != "." {
		name, _ = paths.Split(name)
		if was, known := typeBefore(name); known {
			return was != audit.Folder // All that lay above a folder was one too.
		}
	}
	return false
}

// walkWanted visits what is beneath a folder, but does not enter what visit declines.
func walkWanted(tree *realfs.Tree, dir string, visit func(name string) (enter bool)) {
	names, _ := tree.Names(dir) // what cannot be listed stays unknown
	for _, base := range names {
		if name := path.Join(dir, base); visit(name) {
			walkWanted(tree, name, visit)
		}
	}
}

package undo

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/realfs"
	"github.com/roguard/roguard/internal/record/changes"
)

// unfinishedMark is a file in a root's undoneFolder for as long as an undo of that root has not finished.
const unfinishedMark = "unfinished"

func undoneFolder(run *changes.Run) string {
	return changes.UndoneFolderOf(slices.Index(run.Roots, run.Root))
}

// A backup keeps what one undo overwrites or removes. Only one can be open for a root at a time.
type backup struct {
	run *realfs.Tree
	// locked is the root. A lock on the run's folder would say that the run is live.
	locked realfs.Folder
	// undone is the root's undoneFolder. folder is this undo's own in there, or "" until something is kept.
	undone, folder string
}

var errBusy = errors.New("another undo is under way in the folder")

// openBackup writes nothing, since the disk may be full.
func (p *Plan) openBackup() (*backup, error) {
	run, err := realfs.Open(p.run.Folder)
	if err != nil {
		return nil, err
	}
	b := &backup{run: run, undone: undoneFolder(p.run)}
	b.locked, err = p.tree.OpenFolder(".")
	if err != nil {
		run.Close()
		return nil, err
	}
	if err := unix.Flock(int(b.locked.File), unix.LOCK_EX|unix.LOCK_NB); errors.Is(err, unix.EWOULDBLOCK) {
		b.close()
		return nil, errBusy
	}
	return b, nil
}

func (b *backup) markUnfinished() error {
	undone, err := b.run.MakeFolders(b.undone)
	if err != nil {
		return err
	}
	defer undone.Close()
	if err := undone.WriteFile(unfinishedMark, nil); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

func (b *backup) markFinished() error {
	undone, err := b.run.Folder(b.undone)
	if err != nil {
		return err
	}
	defer undone.Close()
	return undone.Remove(unfinishedMark, false)
}

func (b *backup) close() {
	b.locked.Close()
	b.run.Close()
}

// folderFor pins the folder in which a path of the tree is kept.
func (b *backup) folderFor(name string) (realfs.Folder, error) {
	for n := 1; b.folder == ""; n++ {
		numbered := path.Join(b.undone, strconv.Itoa(n))
		if changes.Look(b.run, numbered).Type != audit.Folder {
			b.folder = numbered
		}
	}
	return b.run.MakeFolders(path.Join(b.folder, path.Dir(name)))
}

// keep stores a symbolic link as a file that holds its target, since nothing in a run's folder may lead out of it.
func (b *backup) keep(file realfs.File, now audit.State) error {
	into, err := b.folderFor(now.Path)
	if err != nil {
		return err
	}
	defer into.Close()
	name := path.Base(now.Path)
	// A file with other names could still change under them, so a link to it is only the last resort.
	if now.Type == audit.Regular && !now.Linked {
		if err := into.Link(name, file); err == nil {
			return nil
		}
	}
	err = changes.CopyRegardless(file, into, name, now.Size)
	if err != nil && now.Type == audit.Regular {
		if err := into.Link(name, file); err == nil {
			return nil
		}
	}
	return err
}

// keepAppended keeps what follows the first size bytes of a file.
func (b *backup) keepAppended(file realfs.File, now audit.State, size int64) error {
	into, err := b.folderFor(now.Path)
	if err != nil {
		return err
	}
	defer into.Close()
	kept, err := into.CopyRange(path.Base(now.Path)+".appended", file, size, now.Size-size)
	kept.Close()
	return err
}

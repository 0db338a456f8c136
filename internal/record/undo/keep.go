package undo

import (
	"errors"
	"io/fs"
	"path"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/realfs"
	"github.com/roguard/roguard/internal/record/changes"
)

// unfinishedMark is in changes.UndoneFolder while an undo is not through. Beside it, each undo has a numbered folder.
const unfinishedMark = "unfinished"

// A keeper holds on to what one undo overwrites or removes. There is one at a time for a guarded folder.
type keeper struct {
	run *realfs.Tree
	// locked is the guarded folder. A lock on the run's would say that the run is live.
	locked realfs.Folder
	// folder is "" until something is kept.
	folder string
}

var errBusy = errors.New("another undo is under way in the folder")

// openKeeper writes nothing, since the disk may be full.
func openKeeper(runFolder string, tree *realfs.Tree) (*keeper, error) {
	run, err := realfs.Open(runFolder)
	if err != nil {
		return nil, err
	}
	k := &keeper{run: run}
	k.locked, err = tree.OpenFolder(".")
	if err == nil && errors.Is(unix.Flock(int(k.locked.File), unix.LOCK_EX|unix.LOCK_NB), unix.EWOULDBLOCK) {
		err = errBusy
	}
	if err != nil {
		k.close()
		return nil, err
	}
	return k, nil
}

func (k *keeper) begin() error {
	undone, err := k.run.MakeFolders(changes.UndoneFolder)
	if err != nil {
		return err
	}
	defer undone.Close()
	if err := undone.WriteFile(unfinishedMark, nil); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

func (k *keeper) finish() error {
	undone, err := k.run.Folder(changes.UndoneFolder)
	if err != nil {
		return err
	}
	defer undone.Close()
	return undone.Remove(unfinishedMark, false)
}

func (k *keeper) close() {
	k.locked.Close()
	k.run.Close()
}

// folderFor pins the folder in which a path of the tree is kept.
func (k *keeper) folderFor(name string) (realfs.Folder, error) {
	for n := 1; k.folder == ""; n++ {
		numbered := path.Join(changes.UndoneFolder, strconv.Itoa(n))
		if changes.Look(k.run, numbered).Type != audit.Folder {
			k.folder = numbered
		}
	}
	return k.run.MakeFolders(path.Join(k.folder, path.Dir(name)))
}

// keep holds a symbolic link as a file with its target, since a run's folder must lead nowhere.
func (k *keeper) keep(file realfs.File, now audit.State) error {
	into, err := k.folderFor(now.Path)
	if err != nil {
		return err
	}
	defer into.Close()
	name := path.Base(now.Path)
	link := func() bool { return now.Type == audit.Regular && into.Link(name, file) == nil }
	// A file with other names could still change under them.
	if !now.Linked && link() {
		return nil
	}
	if err := changes.CopyRegardless(file, into, name, now.Size); err != nil && !link() {
		return err
	}
	return nil
}

// keepAppended keeps what follows the first size bytes of a file.
func (k *keeper) keepAppended(file realfs.File, now audit.State, size int64) error {
	into, err := k.folderFor(now.Path)
	if err != nil {
		return err
	}
	defer into.Close()
	kept, err := into.CopyRange(path.Base(now.Path)+".appended", file, size, now.Size-size)
	kept.Close()
	return err
}

package fuse

import (
	"os"
	"path"
	"sync/atomic"

	"github.com/roguard/roguard/internal/lib/casefold"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/lib/realfs"
)

// A folding is what is known of whether a folder takes several spellings for one name.
type folding uint8

const (
	unexamined folding = iota
	exactNames
	foldedNames
)

// A foldingDisk finds the folders that fold names beneath a root that does not: those with ext4's
// casefold flag, say, or another filesystem that is mounted there.
type foldingDisk struct {
	tree  *realfs.Tree
	found atomic.Bool
}

// FoldsAnywhere learns of a folder soon enough, since each is examined before a name in it is looked up or made.
func (d *foldingDisk) FoldsAnywhere() bool { return d.found.Load() }

// FoldsAlong asks the disk, since a folder's node may have been forgotten.
func (d *foldingDisk) FoldsAlong(name string) bool {
	for dir := range paths.Upward(paths.Dir(name)) {
		if d.mayFold(dir) {
			return true
		}
	}
	return false
}

// mayFold is also true of a folder that is there but cannot be read.
func (d *foldingDisk) mayFold(dir string) bool {
	folds, err := d.examine(dir)
	return folds || err != nil && !realfs.IsGone(err)
}

func (d *foldingDisk) examine(dir string) (folds bool, err error) {
	above, err := d.tree.Stat(path.Dir(dir))
	if err != nil {
		return false, err
	}
	opened, err := d.tree.OpenFolder(dir)
	if err != nil {
		return false, err
	}
	folder := os.NewFile(uintptr(opened.File), dir)
	defer folder.Close()
	stat, err := opened.Stat()
	if err != nil {
		return false, err
	}
	return casefold.In(folder, stat.Dev != above.Dev), nil
}

// foldsIn reports whether the folder n folds names. Those beneath one that does are taken to do so too.
func (fs *filesystem) foldsIn(n *node) bool {
	if fs.folds || n == fs.nodes.root {
		return fs.folds
	}
	var known, above folding
	fs.nodes.with(func() {
		known = n.folder.folding
		above = n.parent.folder.folding
	})
	if known != unexamined {
		return known == foldedNames
	}
	folds, err := fs.disk.examine(fs.nodes.locate(n).path)
	// One that cannot be read cannot be watched or respelled either, but the rules can fold for it.
	known = exactNames
	if folds || above == foldedNames || err != nil && !realfs.IsGone(err) {
		known = foldedNames
		fs.disk.found.Store(true)
	}
	if err == nil {
		fs.nodes.with(func() { n.folder.folding = known })
	}
	return known == foldedNames
}

// examineMovedFolder has the rest of a move judged in every spelling if dir folds names.
// It will do so under its new path too, of which the disk can tell nothing yet.
func (fs *filesystem) examineMovedFolder(d *decider, dir string) {
	if !fs.folds && fs.disk.mayFold(dir) {
		d.policy = d.policy.FoldingEverywhere()
	}
}

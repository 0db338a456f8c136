package fuse

import (
	"errors"
	"syscall"

	"github.com/roguard/roguard/internal/lib/realfs"
)

// An object is a file held by descriptor, so that the file which was judged is
// the one acted on.
type object struct {
	realfs.File
	stat realfs.Stat
	// path is only the file's last name unless named is true.
	path  string
	named bool
	role  *role
}

func (o *object) hasOtherNames() bool {
	return o.stat.IsLinked() || !o.named && !o.stat.IsFolder() && o.stat.Nlink > 0
}

// An opener is realfs.Tree's Pin or OpenToRead.
type opener func(*realfs.Tree, string) (realfs.File, error)

// pin holds n's file without opening it.
func (fs *filesystem) pin(n *node) (*object, error) { return fs.reach(n, (*realfs.Tree).Pin) }

// reach holds n's file through open, or if it has lost its name, through one of
// its handles. ESTALE makes the kernel look the name up again, and retry.
func (fs *filesystem) reach(n *node, open opener) (*object, error) {
	at := fs.nodes.locate(n)
	if !at.attached {
		return fs.throughHandle(n)
	}
	tree, path := fs.tree, at.path
	if at.role.isStaged() {
		tree, path = fs.stage.tree, at.role.slot
	}
	file, err := open(tree, path)
	if realfs.IsGone(err) {
		return nil, syscall.ESTALE
	} else if err != nil {
		return nil, err
	}
	stat, err := file.Stat()
	if err == nil && n.is(at.file, &stat) {
		return &object{file, stat, at.path, true, at.role}, nil
	}
	file.Close()
	// The kernel has checked permissions on the old file, so even a node that follows starts over.
	var followed bool
	fs.nodes.with(func() { followed = err == nil && n.role == at.role && n.follow(&stat) })
	if followed {
		fs.expireAttr(n) // not otherwise: it voids the answer to a GETATTR, and a reader would keep the old size
	}
	return nil, syscall.ESTALE
}

// throughHandle holds n's file if someone has it open, whatever became of its name.
func (fs *filesystem) throughHandle(n *node) (*object, error) {
	file, at, err := fs.nodes.dupOpenFile(n)
	if err != nil {
		return nil, err
	}
	stat, err := fs.journal.Stat(file)
	if err != nil {
		file.Close()
		return nil, err
	}
	if at.attached && !at.role.isStaged() {
		// A folder that we may not enter has not taken the file's name away.
		now, err := fs.tree.Stat(at.path)
		at.attached = !realfs.IsGone(err) && (err != nil || n.is(at.file, &now))
	}
	return &object{file, stat, at.path, at.attached, at.role}, nil
}

// A place is a name in a folder. The name need not exist.
type place struct {
	// Folder holds the real folder, unless parentRole says that it is staged.
	realfs.Folder
	parent     *node
	parentRole *role
	name, path string
}

// placeOf holds a folder, and has it watched before anything is learnt from it.
func (fs *filesystem) placeOf(parent *node, name string) (*place, error) {
	dir := fs.nodes.locate(parent)
	switch {
	case !dir.attached:
		return nil, syscall.ENOENT
	case parent.folder == nil:
		return nil, syscall.ENOTDIR
	}
	at := &place{realfs.Folder{File: -1}, parent, dir.role, name, join(dir.path, name)}
	if dir.role.isStaged() {
		return at, nil
	}
	var err error
	if at.Folder, err = fs.tree.Folder(dir.path); realfs.IsGone(err) {
		return nil, syscall.ESTALE
	} else if err != nil {
		return nil, err
	}
	fs.watchFolder(parent, at.Folder)
	if fs.foldsIn(parent) {
		if err := fs.respell(at); err != nil {
			at.Close()
			return nil, err
		}
	}
	return at, nil
}

func join(dir, name string) string {
	if dir == "." {
		return name
	}
	return dir + "/" + name
}

// An entry is what a name stands for.
type entry struct {
	stat realfs.Stat
	node *node // nil if the kernel does not know the name
	role *role
}

// find describes a name, be it real or staged.
func (fs *filesystem) find(at *place) (*entry, error) {
	found := &entry{}
	found.node, found.role = fs.nodes.childAt(at)
	var err error = syscall.ENOENT
	if !at.parentRole.isStaged() {
		found.stat, err = at.StatOf(at.name)
	}
	switch {
	case !found.role.isStaged():
	case err == nil && found.role.isPlaceholder():
		fs.giveWay(found.node, &found.stat)
		found.node, found.role = fs.nodes.childAt(at)
	default:
		found.stat, err = fs.stage.tree.Stat(found.role.slot)
	}
	if err != nil {
		return nil, err
	}
	return found, nil
}

// findIfAny is find, but a missing name gives nil.
func (fs *filesystem) findIfAny(at *place) (*entry, error) {
	found, err := fs.find(at)
	if errors.Is(err, syscall.ENOENT) {
		err = nil
	}
	return found, err
}

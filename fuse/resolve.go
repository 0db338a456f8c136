package fuse

import (
	"errors"
	"syscall"

	"github.com/roguard/roguard/internal/lib/realfs"
)

// This file finds the files that nodes and names stand for, be they in the tree or in the stage.

// A pinnedFile is held by descriptor, so that the file which was judged is the one acted on.
type pinnedFile struct {
	realfs.File
	stat realfs.Stat
	// path is only the file's last name unless named is true.
	path  string
	named bool
	role  *role
	// isOpenToRead says that the descriptor can also serve a handle that reads.
	isOpenToRead bool
	// aliases are its other names, if hasAliases says that findAliases has looked for them.
	hasAliases bool
	aliases    aliases
}

func (f *pinnedFile) hasOtherNames() bool {
	return f.stat.IsLinked() || !f.named && !f.stat.IsFolder() && f.stat.Nlink > 0
}

// An opener is realfs.Tree's Pin or OpenToRead.
type opener func(*realfs.Tree, string) (realfs.File, error)

// pin holds n's file without opening it.
func (fs *filesystem) pin(n *node) (*pinnedFile, error) { return fs.pinWith(n, (*realfs.Tree).Pin) }

// pinWith holds n's file through open, or if it has lost its name, through one of
// its handles. ESTALE makes the kernel look the name up again, and retry.
func (fs *filesystem) pinWith(n *node, open opener) (*pinnedFile, error) {
	at := fs.nodes.locate(n)
	if !at.attached {
		return fs.pinByHandle(n)
	}
	file, err := open(fs.stage.whereIs(at))
	if realfs.IsGone(err) {
		return nil, syscall.ESTALE
	} else if err != nil {
		return nil, err
	}
	stat, err := file.Stat()
	if err == nil && n.is(at.file, &stat) {
		return &pinnedFile{File: file, stat: stat, path: at.path, named: true, role: at.role}, nil
	}
	file.Close()
	// The kernel has checked permissions on the old file, so even a node that follows starts over.
	var followed bool
	fs.nodes.with(func() { followed = err == nil && n.role == at.role && n.followLocked(&stat) })
	if followed {
		fs.expireAttr(n) // Otherwise it would void the answer to a GETATTR, and a reader would keep the old size.
	}
	return nil, syscall.ESTALE
}

// pinByHandle holds n's file if someone has it open, whatever became of its name.
func (fs *filesystem) pinByHandle(n *node) (*pinnedFile, error) {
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
	return &pinnedFile{File: file, stat: stat, path: at.path, named: at.attached, role: at.role}, nil
}

// A dentry is a name in a folder. As in the kernel, the name need not exist.
type dentry struct {
	// Folder holds the real folder, unless parentRole says that it is staged.
	realfs.Folder
	parent     *node
	parentRole *role
	name, path string
}

// Close closes the Folder that the dentry has by then, which matters where the call is deferred.
func (at *dentry) Close() { at.Folder.Close() }

// dentryOf locks a name and holds its folder, which it has watched before anything is learnt from it.
func (fs *filesystem) dentryOf(req *request, parent *node, name string, mode pathMode) (*dentry, error) {
	if err := req.lock(parent, name, mode); err != nil {
		return nil, err
	}
	dir := fs.nodes.locate(parent)
	switch {
	case !dir.attached:
		return nil, syscall.ENOENT
	case parent.folder == nil:
		return nil, syscall.ENOTDIR
	}
	at := &dentry{parent: parent, parentRole: dir.role, name: name, path: join(dir.path, name)}
	if dir.role.isStaged() {
		at.File = -1
		return at, nil
	}
	var err error
	at.Folder, err = fs.tree.Folder(dir.path)
	if realfs.IsGone(err) {
		return nil, syscall.ESTALE
	} else if err != nil {
		return nil, err
	}
	fs.watchFolder(parent, at.Folder)
	if fs.foldsIn(parent) {
		err = fs.respell(at)
	}
	if err == nil && at.name != name {
		err = req.lock(parent, at.name, mode)
	}
	if err != nil {
		at.Close()
		return nil, err
	}
	return at, nil
}

func join(dir, name string) string {
	if dir == "." {
		return name
	}
	return dir + "/" + name
}

// A fileInfo is what a name stands for.
type fileInfo struct {
	stat realfs.Stat
	node *node // nil if the kernel does not know the name
	role *role
}

func (fs *filesystem) find(at *dentry) (*fileInfo, error) {
	found := &fileInfo{}
	found.node, found.role = fs.nodes.childAt(at)
	var err error = syscall.ENOENT
	if !at.parentRole.isStaged() {
		found.stat, err = at.StatOf(at.name)
	}
	if found.role.isStaged() {
		err = fs.stage.find(at, found, err == nil)
	}
	if err != nil {
		return nil, err
	}
	return found, nil
}

// findIfAny is find, but a missing name gives nil.
func (fs *filesystem) findIfAny(at *dentry) (*fileInfo, error) {
	found, err := fs.find(at)
	if errors.Is(err, syscall.ENOENT) {
		err = nil
	}
	return found, err
}

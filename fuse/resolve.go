package fuse

import (
	"syscall"

	"github.com/roguard/roguard/internal/realfs"
)

// An object is a real file held by descriptor, so that the file which was judged
// is the one acted on.
type object struct {
	realfs.File
	stat realfs.Stat
	// path is only the file's last name unless named is true.
	path  string
	named bool
}

func (o *object) hasOtherNames() bool {
	return o.stat.IsLinked() || !o.named && !o.stat.IsFolder() && o.stat.Nlink > 0
}

// pin holds n's file without opening it.
func (fs *filesystem) pin(n *node) (*object, error) { return fs.reach(n, fs.tree.Pin) }

// reach holds n's file through open, or if it has lost its name, through one of
// its handles. ESTALE makes the kernel look the name up again, and retry.
func (fs *filesystem) reach(n *node, open func(path string) (realfs.File, error)) (*object, error) {
	path, attached := fs.nodes.path(n)
	if !attached {
		return fs.throughHandle(n)
	}
	file, err := open(path)
	if realfs.IsGone(err) {
		return nil, syscall.ESTALE
	} else if err != nil {
		return nil, err
	}
	stat, err := file.Stat()
	if err != nil || !n.is(&stat) {
		file.Close()
		return nil, syscall.ESTALE
	}
	return &object{file, stat, path, true}, nil
}

// throughHandle holds n's file if someone has it open, whatever became of its name.
func (fs *filesystem) throughHandle(n *node) (*object, error) {
	file, err := fs.nodes.dupOpenFile(n)
	if err != nil {
		return nil, err
	}
	stat, err := file.Stat()
	if err != nil {
		file.Close()
		return nil, err
	}
	path, attached := fs.nodes.path(n)
	if attached {
		// A folder that we may not enter has not taken the file's name away.
		now, err := fs.tree.Stat(path)
		attached = !realfs.IsGone(err) && (err != nil || n.is(&now))
	}
	return &object{file, stat, path, attached}, nil
}

// A place is a name in a folder that is held by descriptor. The name need not exist.
type place struct {
	realfs.Folder
	parent     *node
	name, path string
}

func (fs *filesystem) placeOf(parent *node, name string) (*place, error) {
	folder, dir, err := fs.folderOf(parent)
	if err != nil {
		return nil, err
	}
	if dir == "." {
		return &place{folder, parent, name, name}, nil
	}
	return &place{folder, parent, name, dir + "/" + name}, nil
}

func (fs *filesystem) folderOf(n *node) (folder realfs.Folder, path string, err error) {
	path, attached := fs.nodes.path(n)
	if !attached {
		return folder, "", syscall.ENOENT
	}
	folder, err = fs.tree.Folder(path)
	if realfs.IsGone(err) {
		err = syscall.ESTALE
	}
	return folder, path, err
}

package fuse

import (
	gofuse "github.com/hanwen/go-fuse/v2/fuse"

	"github.com/roguard/roguard/audit"
)

func (fs *filesystem) Unlink(signal interrupt, header *gofuse.InHeader, name string) gofuse.Status {
	return fs.gated(signal, header, name, toRename, func(req *request) error { return fs.remove(req, name, false) })
}

func (fs *filesystem) Rmdir(signal interrupt, header *gofuse.InHeader, name string) gofuse.Status {
	return fs.gated(signal, header, name, toRename, func(req *request) error { return fs.remove(req, name, true) })
}

func (fs *filesystem) remove(req *request, name string, isFolder bool) error {
	at, err := fs.dentryOf(req, req.node, name, toRename)
	if err != nil {
		return err
	}
	defer at.Close()
	gone, err := fs.find(at)
	if err != nil {
		return err
	}
	if err := req.lockIfLinked(at, gone); err != nil {
		return err
	}
	defer fs.pinWhileInUse(at, gone)()
	e := audit.Event{Op: audit.OpRemove, Path: at.path, Folder: isFolder, Change: true}
	gone.role.describe(&e)
	act := func() error {
		return fs.links.unlink(&gone.stat, func() error { return at.Remove(at.name, isFolder) })
	}
	if fs.stage.holds(gone) {
		act = fs.stage.removal(&e, gone)
	}
	err = fs.gate(req, &e, func(d *decider) {
		d.folder = &at.Folder
		fs.needRemoval(req, d, gone)
	}, act)
	if err == nil {
		fs.detach(at, gone)
	}
	return err
}

// lockIfLinked has the names of one file go one at a time, so that the recorders can tell which was the last.
// found may be nil.
func (req *request) lockIfLinked(at *dentry, found *fileInfo) error {
	if found == nil || !found.stat.IsLinked() {
		return nil
	}
	return req.lockAll(pathLock{node: at.parent, name: at.name, mode: toRename, file: found.stat.ID()})
}

// detach notes that a name no longer stands for what it did.
func (fs *filesystem) detach(at *dentry, gone *fileInfo) {
	fs.nodes.remove(at, fs.lastAttrOf(&gone.stat))
	fs.links.unlinked(&gone.stat, at.path)
	fs.stage.detached(gone)
}

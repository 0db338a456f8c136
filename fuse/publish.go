package fuse

import (
	"crypto/rand"
	"path"
	"slices"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/realfs"
	"github.com/roguard/roguard/internal/record/changes"
)

// publish gates a staged file's way into the tree, as e, and with it that of
// everything in a staged folder. It enters under a name of ours and is then
// renamed, so that it appears whole or not at all.
func (fs *filesystem) publish(e *audit.Event, source member, to *place, replaced *entry, flags uint32) error {
	c := copying{fs: fs}
	defer c.end()
	e.Change, e.Interim = true, changes.StrayPrefix+rand.Text()[:10]
	act := func() error {
		err := c.intoTree(source, to.Folder, e.Interim, true)
		if err == nil {
			fs.keepGroup(to.Folder, e.Interim, to, replaced)
			err = to.Rename(e.Interim, to.Folder, to.name, flags)
		}
		if err != nil {
			_ = to.RemoveAll(e.Interim) // the log names it
		}
		return err
	}
	contents := fs.nodes.stagedBeneath(source.node)
	examine := func(r *ruling, m member) {
		r.need(accessToName(m.node.fileType), path.Join(to.path, m.name))
		if m.node.folder == nil {
			r.needContent(path.Join(to.path, m.name), nil)
		}
	}
	for _, m := range slices.Backward(contents) {
		rest := act
		act = func() error {
			inner := audit.Event{
				Op: e.Op, Path: path.Join(e.Path, m.name), To: path.Join(to.path, m.name),
				Folder: m.node.folder != nil, Change: true, Process: e.Process,
			}
			m.role.describe(&inner)
			return fs.gate(&inner, func(r *ruling) { examine(r, m) }, rest)
		}
	}
	err := fs.gate(e, func(r *ruling) {
		examine(r, member{node: source.node})
		if e.Replaces {
			r.need(accessToName(replaced.stat.Type()), to.path)
		}
		for _, m := range contents {
			examine(r, m)
		}
	}, act)
	if err != nil || e.Op == audit.OpLink {
		return err
	}
	return c.settle(nil)
}

// backUp gates, as e, the copying of a real file to a staged name. moved, if not
// nil, is the real name to remove once the copy is safe.
func (fs *filesystem) backUp(e *audit.Event, n *node, as *role, moved *place) error {
	file, err := fs.pin(n)
	if err != nil {
		return err
	}
	defer file.Close()
	c := copying{fs: fs}
	defer c.end()
	e.ToStaged, e.Change = true, moved != nil
	err = fs.gate(e, func(r *ruling) {
		r.needAs(file.role, accessToName(n.fileType), file.path)
		// The copy is readable, so all of the file's names must be.
		fs.examineFile(r, &audit.Event{Op: audit.OpRead}, file)
		fs.examineRoom(r, e.To, file.stat.Size)
	}, func() error {
		return fs.stage.fill(as, e.Seq, func(folder realfs.Folder, name string) error {
			as.usage.size = file.stat.Size
			// If the real name goes, this is the only copy.
			err := c.copy(n, file.File, &file.stat, folder, name, moved != nil, nil)
			if err == nil && moved != nil {
				err = moved.Remove(moved.name, false)
			}
			return err
		})
	})
	if err != nil || moved == nil {
		return err
	}
	fs.links.unlinked(&file.stat)
	return c.settle(as)
}

package fuse

import (
	"path"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/record/changes"
)

// Handlers call preserveContent or preserveName before they take filesystem.names, so that a
// long copy holds up only those who would destroy the same file. That is only for speed: the
// gate makes any copy that is missing, and it is the gate that refuses if there can be none.

// preserveContent is for a file that a request is about to overwrite or cut off from offset on.
func (fs *filesystem) preserveContent(nodeID uint64, offset int64) {
	fs.preserve(nodeID, func(name string) func() { return fs.journal.PrepareWrite(name, offset) })
}

// preserveName is for a name that a request is about to take away from its file.
func (fs *filesystem) preserveName(folderID uint64, name string) {
	fs.preserve(folderID, func(folder string) func() { return fs.journal.PrepareRemoval(path.Join(folder, name)) })
}

func (fs *filesystem) preserve(nodeID uint64, prepare func(path string) (save func())) {
	save := func() {}
	fs.inspect(nodeID, func(n *node) error {
		if at := fs.nodes.locate(n); at.attached && !at.role.isStaged() {
			save = prepare(at.path)
		}
		return nil
	})
	save()
}

// endangers reports whether a write would reach what an open file had at the start, and has no copy yet.
func (fs *filesystem) endangers(h *handle, offset int64) (yes bool) {
	if offset != changes.AtEnd {
		fs.nodes.with(func() { yes = fs.journal.Endangers(h.node.file, offset) })
	}
	return yes
}

// refuseUnsaved also holds under --observe. The first refusal for each reason gets a warning, which ends the run's output.
func (fs *filesystem) refuseUnsaved(e *audit.Event, r *ruling, refusal *changes.Refusal) {
	r.refused, r.answer = true, refusal.Errno
	e.Decision, e.Refused, e.Routine = audit.Deny, "", false
	e.Rule, e.Reason = audit.Rule{}, refusal.Reason
	if refusal.Path != e.Path {
		e.Refused = refusal.Path
	}
	if refusal.IsFirst {
		_ = fs.log.Warn("a change to " + fs.log.Name(refusal.Path) + " was refused, because " + refusal.Reason) // Recording e meets the same failure.
	}
}

// mayBeStaged reports whether a file that is moved to a name might thereby leave the tree.
func (fs *filesystem) mayBeStaged(folderID uint64, name string) bool {
	folder, err := fs.nodes.get(folderID)
	if err != nil {
		return false
	}
	at := fs.nodes.locate(folder)
	return at.role.isStaged() || !fs.mayWrite(join(at.path, name))
}

package fuse

import (
	"slices"
	"syscall"
)

// This file applies to a caller the set-id rules that the disk waives for root's server.

// losesSetGID reports whether a change by the caller costs a file its set-gid bit,
// even if its group may not run it.
func (fs *filesystem) losesSetGID(req *request, file *pinnedFile) bool {
	return fs.actsForOthers() && req.owner.Uid != 0 && file.stat.Mode&syscall.S_ISGID != 0 &&
		req.owner.Gid != file.stat.Gid && !slices.Contains(fs.server.callers.Groups(req.thread), file.stat.Gid)
}

// dropSetID is for a truncation by an unprivileged caller.
func (fs *filesystem) dropSetID(req *request, file *pinnedFile) error {
	if err := file.DropSetID(); err != nil {
		return err
	}
	return fs.dropOutsidersSetGID(req, file)
}

func (fs *filesystem) dropOutsidersSetGID(req *request, file *pinnedFile) error {
	if !fs.losesSetGID(req, file) {
		return nil
	}
	return file.DropMode(syscall.S_ISGID)
}

// stripsAnothersSetID is for a SETATTR that names nothing, which the kernel lets
// anyone send. It may precede a write; but if nobody can write, it is chown(-1, -1).
func (fs *filesystem) stripsAnothersSetID(req *request, file *pinnedFile) bool {
	if !fs.actsForOthers() || req.owner.Uid == 0 || req.owner.Uid == file.stat.Uid || file.stat.IsFolder() {
		return false
	}
	var mayBeWrite bool
	fs.nodes.with(func() { mayBeWrite = req.node.hadWriter && len(req.node.handles) > 0 })
	const runsAsGroup = syscall.S_ISGID | syscall.S_IXGRP
	mode := file.stat.Mode
	return !mayBeWrite && (mode&syscall.S_ISUID != 0 || mode&runsAsGroup == runsAsGroup || fs.losesSetGID(req, file))
}

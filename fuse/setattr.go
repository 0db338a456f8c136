package fuse

import (
	"syscall"

	gofuse "github.com/hanwen/go-fuse/v2/fuse"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/realfs"
	"github.com/roguard/roguard/internal/record/changes"
	"github.com/roguard/roguard/policy"
)

// An attrChange is one part of a SETATTR. Each is logged by itself, so that a
// part which fails does not hide one that has landed.
type attrChange struct {
	op     audit.Op
	detail audit.Detail
	act    func() error
}

func (fs *filesystem) SetAttr(signal interrupt, in *gofuse.SetAttrIn, out *gofuse.AttrOut) gofuse.Status {
	if flagsAsked(in) != 0 {
		return gofuse.ENOTSUP
	}
	return fs.gated(signal, &in.InHeader, self, toChange, func(req *request) error {
		if size, resizes := in.GetSize(); resizes {
			if err := fs.stage.resize(req, size); err != nil {
				return err
			}
		}
		pin := fs.pin
		if _, isOpen := in.GetFh(); isOpen {
			pin = fs.pinByHandle
		}
		file, err := pin(req.node)
		if err != nil {
			return err
		}
		defer file.Close()
		for _, change := range fs.attrChanges(req, in, file) {
			e := audit.Event{Op: change.op, Detail: change.detail, Change: true}
			var cutsFrom int64 = changes.AtEnd
			if change.op == audit.OpTruncate {
				cutsFrom = int64(in.Size)
			}
			if change.op == audit.OpTruncate && cutsFrom != 0 && cutsFrom != file.stat.Size {
				if err := fs.judgeContent(req, &e, file.path, policy.Content{}); err != nil {
					return err
				}
			}
			if err := fs.gateFile(req, &e, file, cutsFrom, change.act); err != nil {
				return err
			}
		}
		stat, err := fs.journal.Stat(file.File)
		if err == nil {
			fs.show(req.node, &stat, out)
		}
		return err
	})
}

func (fs *filesystem) attrChanges(req *request, in *gofuse.SetAttrIn, file *pinnedFile) (parts []attrChange) {
	has := func(bits uint32) bool { return in.Valid&bits != 0 }
	add := func(op audit.Op, detail audit.Detail, act func() error) {
		parts = append(parts, attrChange{op, detail, act})
	}
	// chown(-1, -1), and the dropping of set-id bits before a write, name no attribute.
	const allButOwner = gofuse.FATTR_MODE | gofuse.FATTR_SIZE | gofuse.FATTR_ATIME | gofuse.FATTR_MTIME | unkeptAttrs
	if has(gofuse.FATTR_UID|gofuse.FATTR_GID) || !has(allButOwner) {
		add(audit.OpSetattr, audit.DetailOwner, func() error { return fs.chown(req, in, file) })
	}
	// Scripts run chmod +x on what already has it. On a read-only file that asks for nothing, and so gets nothing.
	if mode, ok := in.GetMode(); ok && (mode != uint32(file.stat.Mode)&0o7777 || req.mayWrite(file.path)) {
		add(audit.OpSetattr, audit.DetailMode, func() error { return file.Chmod(mode) })
	}
	if has(gofuse.FATTR_SIZE) {
		var detail audit.Detail
		if int64(in.Size) == file.stat.Size {
			detail = audit.DetailTimes
		}
		add(audit.OpTruncate, detail, func() error { return fs.truncate(req, in, file) })
	}
	access := realfs.Time{
		Set: has(gofuse.FATTR_ATIME), Now: has(gofuse.FATTR_ATIME_NOW), Sec: int64(in.Atime), Nsec: int64(in.Atimensec),
	}
	modified := realfs.Time{
		Set: has(gofuse.FATTR_MTIME), Now: has(gofuse.FATTR_MTIME_NOW), Sec: int64(in.Mtime), Nsec: int64(in.Mtimensec),
	}
	// Truncating sets the modification time to now by itself.
	if access.Set || modified.Set && (!has(gofuse.FATTR_SIZE) || !modified.Now) {
		add(audit.OpSetattr, audit.DetailTimes, func() error { return file.SetTimes(access, modified) })
	}
	return parts
}

func (fs *filesystem) chown(req *request, in *gofuse.SetAttrIn, file *pinnedFile) error {
	uid, hasUID := in.GetUID()
	gid, hasGID := in.GetGID()
	if !hasUID && !hasGID && fs.stripsAnothersSetID(req, file) {
		return syscall.EPERM
	}
	if err := file.Chown(int(int32(uid)), int(int32(gid))); err != nil || file.stat.IsFolder() {
		return err
	}
	return fs.dropOutsidersSetGID(req, file)
}

func (fs *filesystem) truncate(req *request, in *gofuse.SetAttrIn, pinned *pinnedFile) error {
	if in.Valid&gofuse.FATTR_KILL_SUIDGID != 0 {
		if err := fs.dropSetID(req, pinned); err != nil {
			return err
		}
	}
	// An open file stays writable whatever its mode has become.
	if id, isOpen := in.GetFh(); isOpen {
		h, err := fs.nodes.handle(id)
		if err != nil {
			return err
		}
		return h.file.Truncate(int64(in.Size))
	}
	file, err := req.reopen(pinned.File, syscall.O_WRONLY)
	if err != nil {
		return err
	}
	defer file.Close()
	return file.Truncate(int64(in.Size))
}

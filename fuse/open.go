package fuse

import (
	"errors"
	"syscall"

	gofuse "github.com/hanwen/go-fuse/v2/fuse"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/realfs"
	"github.com/roguard/roguard/internal/record/changes"
	"github.com/roguard/roguard/policy"
)

func (fs *filesystem) Open(_ interrupt, in *gofuse.OpenIn, out *gofuse.OpenOut) gofuse.Status {
	var overwritesFrom int64 = changes.AtEnd
	if in.Flags&syscall.O_TRUNC != 0 {
		overwritesFrom = 0
		fs.preserveContent(in.NodeId, overwritesFrom)
	}
	return fs.shared(&in.InHeader, func(req request) error {
		// O_TRUNC empties a file even with O_RDONLY.
		flags := int(in.Flags) & (syscall.O_ACCMODE | syscall.O_TRUNC)
		e := audit.Event{Op: audit.OpWrite, Change: flags&syscall.O_TRUNC != 0, Process: req.caller}
		reach := (*realfs.Tree).Pin
		if flags == syscall.O_RDONLY {
			// A read open has no effect, so it may also serve to pin the file.
			e.Op, reach = audit.OpRead, (*realfs.Tree).OpenToRead
			if in.Flags&openToExec != 0 {
				e.Op = audit.OpExec
			}
		}
		file, err := fs.reach(req.node, reach)
		// The kernel starts over only once. We may too, where the disk checks the caller's permissions.
		for tries := 0; errors.Is(err, syscall.ESTALE) && tries < 3 && (!fs.actsForOthers() || req.owner.Uid == 0); tries++ {
			file, err = fs.reach(req.node, reach)
		}
		if err != nil {
			return err
		}
		var opened realfs.File = -1
		defer func() {
			if opened != file.File {
				file.Close()
			}
		}()

		emptied := e.Change && file.stat.Size > 0
		if e.Change && !emptied {
			e.Detail = audit.DetailTimes
		}
		err = fs.gateWrite(&e, file, overwritesFrom, func() (err error) {
			opened, err = fs.openPinned(req, file, flags, in.Mode&gofuse.OPEN_KILL_SUIDGID != 0)
			return err
		})
		if err != nil {
			return err
		}
		if file.role == nil {
			fs.recent.note(req.caller, file.path)
		} else if emptied {
			_ = fs.resize(req, 0) // shrinking always fits
		}
		h := &handle{node: req.node, file: opened, opener: req.caller, openSeq: e.Seq, fills: e.Change && fs.fills(in.Flags)}
		h.changed.Store(emptied)
		if out.Fh, err = fs.nodes.addHandle(h, file.stat.ID(), !e.Op.Reads()); err == nil {
			out.OpenFlags = fs.revalidate(h, &file.stat) | fs.flushFlag(h, in.Flags)
		}
		return err
	})
}

func (fs *filesystem) openPinned(req request, file *object, flags int, dropSetID bool) (realfs.File, error) {
	if flags == syscall.O_RDONLY && file.named {
		return file.File, nil
	}
	if dropSetID {
		if err := fs.dropSetID(req, file); err != nil {
			return -1, err
		}
	}
	return file.Reopen(flags)
}

// revalidate makes an open see the file as it is now, even if it was edited from
// outside a moment ago, and otherwise keeps what the kernel has cached.
func (fs *filesystem) revalidate(h *handle, stat *realfs.Stat) (openFlags uint32) {
	n, now := h.node, versionOf(stat)
	var isCurrent, attrIsCurrent bool
	fs.nodes.with(func() {
		isCurrent = n.opened == now
		attrIsCurrent = n.shownSize == uint64(stat.Size) && (isCurrent || n.opened == neverOpened)
		if n.opened = now; h.uncached {
			n.opened = outdated
		}
	})
	if !attrIsCurrent {
		fs.expireAttr(n)
	}
	switch {
	case h.uncached:
		return gofuse.FOPEN_DIRECT_IO
	case isCurrent:
		return openedCurrent
	}
	return openedStale
}

func (fs *filesystem) Release(_ interrupt, in *gofuse.ReleaseIn) { fs.nodes.closeHandle(in.Fh) }

// Readlink is a kind of stat, and goes unrecorded, unless the link's own name is
// deny-read: following it would then read what the user meant to hide.
func (fs *filesystem) Readlink(_ interrupt, header *gofuse.InHeader) (target []byte, status gofuse.Status) {
	status = fs.shared(header, func(req request) error {
		link, err := fs.pin(req.node)
		if err != nil {
			return err
		}
		defer link.Close()
		read := func() (err error) {
			target, err = link.Readlink()
			return err
		}
		if link.role.isStaged() || fs.rules.Allows(policy.Read, link.path) {
			return read()
		}
		return fs.gateFile(&audit.Event{Op: audit.OpRead, Process: req.caller}, link, read)
	})
	return target, status
}

package fuse

import (
	"errors"
	"syscall"

	gofuse "github.com/hanwen/go-fuse/v2/fuse"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/realfs"
	"github.com/roguard/roguard/internal/record/changes"
	"github.com/roguard/roguard/internal/record/proc"
	"github.com/roguard/roguard/internal/toolchain"
	"github.com/roguard/roguard/policy"
)

func (fs *filesystem) Open(signal interrupt, in *gofuse.OpenIn, out *gofuse.OpenOut) gofuse.Status {
	// O_TRUNC empties a file even with O_RDONLY.
	flags := int(in.Flags) & (syscall.O_ACCMODE | syscall.O_TRUNC)
	truncates := flags&syscall.O_TRUNC != 0
	mode := toUse
	var overwritesFrom int64 = changes.AtEnd
	if truncates {
		mode = toChange
		overwritesFrom = 0
	}
	lookUp := (*proc.Callers).Lookup
	if opOfOpen(in.Flags) == audit.OpRead {
		lookUp = (*proc.Callers).LookupReader
	}
	return fs.gatedFor(lookUp(fs.server.callers, in.Pid), signal, &in.InHeader, self, mode, func(req *request) error {
		file, err := fs.pinToOpen(req, flags)
		if err != nil {
			return err
		}
		var opened realfs.File = -1
		defer func() {
			if opened != file.File {
				file.Close()
			}
		}()

		e := audit.Event{Op: opOfOpen(in.Flags), Change: truncates}
		writes := !e.Op.Reads()
		if flags == syscall.O_RDWR && req.mayOnlyCompare(file.path) {
			e.Op = audit.OpRead
		}
		emptied := truncates && file.stat.Size > 0
		if truncates && !emptied {
			e.Detail = audit.DetailTimes
		}
		err = fs.gateFile(req, &e, file, overwritesFrom, func() (err error) {
			opened, err = fs.openPinned(req, file, flags, in.Mode&gofuse.OPEN_KILL_SUIDGID != 0)
			return err
		})
		if err != nil {
			return err
		}
		fs.stage.opened(req, file, emptied)
		h := &handle{node: req.node, file: opened, opener: req.caller, openSeq: e.Seq}
		h.sharesIndex = fs.sharesIndex(file.path)
		h.fills = e.Change && fs.fills(in.Flags)
		if !writes {
			h.content = fs.contentFor(req, file.path)
		}
		h.compares = writes && e.Op.Reads()
		h.changed.Store(emptied && !req.isWitnessed)
		out.Fh, err = fs.nodes.addHandle(h, file.stat.ID(), writes)
		if err == nil {
			out.OpenFlags = fs.revalidate(req, h, file) | fs.flushFlag(h, in.Flags)
		}
		return err
	})
}

// mayOnlyCompare reports whether the caller opens a read-only file for writing before it knows if it has anything to
// write. Such an open counts as a read. The first write passes the gate like any other, and is refused there.
func (req *request) mayOnlyCompare(path string) bool {
	return toolchain.OpensToCompare(req.caller, path) && !req.mayWrite(path)
}

func opOfOpen(flags uint32) audit.Op {
	switch {
	case flags&(syscall.O_ACCMODE|syscall.O_TRUNC) != syscall.O_RDONLY:
		return audit.OpWrite
	case flags&openToExec != 0:
		return audit.OpExec
	}
	return audit.OpRead
}

func (fs *filesystem) pinToOpen(req *request, flags int) (*pinnedFile, error) {
	open := (*realfs.Tree).Pin
	if flags == syscall.O_RDONLY {
		open = (*realfs.Tree).OpenToRead // It has no effect, so it may also serve to pin the file.
	}
	file, err := fs.pinWith(req.node, open)
	// The kernel starts over only once. We may too, where the disk checks the caller's permissions.
	mayRetry := !fs.actsForOthers() || req.owner.Uid == 0
	for tries := 0; errors.Is(err, syscall.ESTALE) && mayRetry && tries < 3; tries++ {
		file, err = fs.pinWith(req.node, open)
	}
	if errors.Is(err, syscall.EWOULDBLOCK) {
		// Someone has a lease on the real file, which openPinned waits for.
		return fs.pin(req.node)
	}
	if err == nil {
		file.isOpenToRead = flags == syscall.O_RDONLY && file.named
	}
	return file, err
}

func (fs *filesystem) openPinned(req *request, file *pinnedFile, flags int, dropSetID bool) (realfs.File, error) {
	if file.isOpenToRead {
		return file.File, nil
	}
	if dropSetID {
		if err := fs.dropSetID(req, file); err != nil {
			return -1, err
		}
	}
	return req.reopen(file.File, flags)
}

// reopen is File.Reopen, but a wait for someone's lease on the real file can be interrupted, with nothing changed.
func (req *request) reopen(pin realfs.File, flags int) (realfs.File, error) {
	file, err := pin.Reopen(flags | syscall.O_NONBLOCK)
	if !errors.Is(err, syscall.EWOULDBLOCK) {
		return file, err
	}
	own, err := pin.Dup()
	if err != nil {
		return -1, err
	}
	// An open that truncates nothing does the waiting, and then keeps a new lease away until ours is done.
	unleased, done := make(chan struct{}), make(chan struct{})
	defer close(done)
	go func() {
		defer own.Close()
		waiter, _ := own.Reopen(flags &^ syscall.O_TRUNC) // The open below meets the same error.
		defer waiter.Close()
		close(unleased)
		<-done
	}()
	if err := req.wait(unleased, nil); err != nil {
		return -1, err
	}
	return pin.Reopen(flags)
}

// revalidate makes an open see the file as it is now, even if it was edited from
// outside a moment ago, and otherwise keeps what the kernel has cached.
func (fs *filesystem) revalidate(req *request, h *handle, file *pinnedFile) (openFlags uint32) {
	n, stat := h.node, &file.stat
	now := versionOf(stat)
	var isCurrent, attrIsCurrent bool
	fs.nodes.with(func() {
		isCurrent = n.opened == now
		attrIsCurrent = !h.sharesIndex && n.shownSize == uint64(stat.Size) && (isCurrent || n.opened == neverOpened)
		n.opened = now
		if h.uncached {
			n.opened = outdated
		}
	})
	if !attrIsCurrent {
		fs.expireAttr(n)
	}
	switch {
	case h.uncached:
		return gofuse.FOPEN_DIRECT_IO
	case isCurrent, attrIsCurrent && fs.preload(req, h, file):
		return openedCurrent
	}
	return openedStale
}

func (fs *filesystem) Release(_ interrupt, in *gofuse.ReleaseIn) { fs.release(in.Fh) }

func (fs *filesystem) release(handleID uint64) {
	if h, err := fs.nodes.handle(handleID); err == nil {
		fs.releaseLocks(h)
		fs.nodes.closeHandle(handleID)
	}
}

// Readlink is a kind of stat, and goes unrecorded, unless the link's own name is
// hidden: following it would then read what the user meant to hide.
func (fs *filesystem) Readlink(signal interrupt, header *gofuse.InHeader) (target []byte, status gofuse.Status) {
	status = fs.gated(signal, header, self, toUse, func(req *request) error {
		link, err := fs.pin(req.node)
		if err != nil {
			return err
		}
		defer link.Close()
		if target, err = link.Readlink(); err != nil {
			return err
		}
		req.policy.NoteLink(link.path, string(target))
		dryRun := req.decider(&audit.Event{Op: audit.OpRead, Process: req.caller})
		dryRun.needAs(link.role, policy.Read, link.path)
		isCredential := dryRun.rule.Kind == policy.Credential
		if !dryRun.refused || isCredential && req.policy.MayFollow(link.path, string(target)) {
			return nil
		}
		return fs.gateFile(req, &audit.Event{Op: audit.OpRead}, link, changes.AtEnd, noAct)
	})
	if !status.Ok() {
		return nil, status
	}
	return target, status
}

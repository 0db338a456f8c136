package fuse

import (
	"math"
	"syscall"

	gofuse "github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/realfs"
)

// use runs a handler that does not change an open file. It takes no lock: a page
// fault may be waiting for it.
func (fs *filesystem) use(handleID uint64, do func(*handle) error) gofuse.Status {
	if fs.stopped.Load() {
		return statusOf(errStopped)
	}
	h, err := fs.nodes.handle(handleID)
	if err == nil {
		err = do(h)
	}
	return statusOf(err)
}

// modify changes an open file's content. The first change through a handle
// passes the gate, unless the open itself was one.
func (fs *filesystem) modify(handleID uint64, change func(realfs.File) error) gofuse.Status {
	fs.writes.RLock()
	defer fs.writes.RUnlock()
	return fs.use(handleID, func(h *handle) error {
		act := func() error { return change(h.file) }
		if wasFirst, err := fs.firstChange(h, act); wasFirst {
			return err
		}
		return act()
	})
}

func (fs *filesystem) firstChange(h *handle, act func() error) (wasFirst bool, err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.changed {
		return false, nil
	}
	fs.names.RLock()
	defer fs.names.RUnlock()
	file, err := fs.throughHandle(h.node)
	if err != nil {
		return true, err
	}
	defer file.Close()
	err = fs.gateFile(&audit.Event{Op: audit.OpWrite, Change: true, Open: h.openSeq, Process: h.opener}, file, act)
	h.changed = err == nil
	return true, err
}

func (fs *filesystem) Write(_ interrupt, in *gofuse.WriteIn, data []byte) (uint32, gofuse.Status) {
	var n int
	status := fs.modify(in.Fh, func(file realfs.File) (err error) {
		if in.WriteFlags&gofuse.WRITE_KILL_SUIDGID != 0 {
			if err := file.DropSetID(); err != nil {
				return err
			}
		}
		// Appending is per write, not per open: a mapping's pages go to their own offsets.
		if in.Flags&syscall.O_APPEND != 0 && in.WriteFlags&gofuse.WRITE_CACHE == 0 {
			n, err = file.Append(data)
		} else {
			n, err = file.WriteAt(data, int64(in.Offset))
		}
		return err
	})
	return uint32(max(n, 0)), status
}

func (fs *filesystem) Fallocate(_ interrupt, in *gofuse.FallocateIn) gofuse.Status {
	return fs.modify(in.Fh, func(file realfs.File) error { return file.Allocate(in.Mode, int64(in.Offset), int64(in.Length)) })
}

func (fs *filesystem) CopyFileRange(_ interrupt, in *gofuse.CopyFileRangeIn) (uint32, gofuse.Status) {
	source, err := fs.nodes.handle(in.FhIn)
	if err != nil {
		return 0, statusOf(err)
	}
	var n int
	status := fs.modify(in.FhOut, func(file realfs.File) (err error) {
		n, err = file.CopyFrom(source.file, int64(in.OffIn), int64(in.OffOut), int(min(in.Len, math.MaxInt32)))
		return err
	})
	return uint32(max(n, 0)), status
}

func (fs *filesystem) Read(_ interrupt, in *gofuse.ReadIn, buf []byte) (gofuse.ReadResult, gofuse.Status) {
	var n int
	status := fs.use(in.Fh, func(h *handle) (err error) {
		n, err = h.file.ReadAt(buf, int64(in.Offset))
		return err
	})
	return gofuse.ReadResultData(buf[:max(n, 0)]), status
}

func (fs *filesystem) Lseek(_ interrupt, in *gofuse.LseekIn, out *gofuse.LseekOut) gofuse.Status {
	return fs.use(in.Fh, func(h *handle) error {
		offset, err := unix.Seek(int(h.file), int64(in.Offset), int(in.Whence))
		out.Offset = uint64(offset)
		return err
	})
}

func (fs *filesystem) Fsync(_ interrupt, in *gofuse.FsyncIn) gofuse.Status {
	return fs.use(in.Fh, func(h *handle) error { return h.file.Sync() })
}

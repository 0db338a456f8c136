package fuse

import (
	"math"

	gofuse "github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/realfs"
	"github.com/roguard/roguard/internal/record/changes"
)

// use runs a handler that does not change an open file. It takes no lock: a page
// fault may be waiting for it.
func (fs *filesystem) use(handleID uint64, do func(*handle) error) gofuse.Status {
	if fs.server.stopped.Load() {
		return statusOf(errStopped)
	}
	h, err := fs.nodes.handle(handleID)
	if err == nil {
		err = do(h)
	}
	return statusOf(err)
}

// modify changes an open file's content, from offset up to end. The first change through
// a handle passes the gate, unless the open itself was one. So does the first that
// reaches into an original which has no copy.
func (fs *filesystem) modify(handleID uint64, offset int64, end uint64, after edit, change func(realfs.File) error) gofuse.Status {
	fs.writes.RLock()
	defer fs.writes.RUnlock()
	return fs.use(handleID, func(h *handle) error {
		e := audit.Event{Op: audit.OpWrite, Change: true, Open: h.openSeq, Process: h.opener}
		unlock, err := fs.vetWrite(h, e, after)
		defer unlock()
		if err != nil {
			return err
		}
		fs.renewRecord(h, &e)
		write := func() error {
			if err := fs.reserve(h.node, e, func(u *usage) { u.size = max(u.size, int64(min(end, math.MaxInt64))) }); err != nil {
				return err
			}
			return change(h.file)
		}
		h.writing.RLock()
		if h.changed.Load() && !fs.endangers(h, offset) {
			defer h.writing.RUnlock()
			return fs.ledger.FollowWrite(h.file, write)
		}
		h.writing.RUnlock()
		fs.preserveContent(h.node.id, offset)
		return fs.firstChange(h, e, offset, write)
	})
}

func (fs *filesystem) firstChange(h *handle, e audit.Event, offset int64, write func() error) error {
	h.firstChange.Lock()
	defer h.firstChange.Unlock()
	fs.names.RLock()
	defer fs.names.RUnlock()
	if h.changed.Load() && !fs.endangers(h, offset) {
		return fs.ledger.FollowWrite(h.file, write)
	}
	if err := fs.realiseIfAllowed(h.node, h.opener); err != nil {
		return err
	}
	file, err := fs.throughHandle(h.node)
	if err != nil {
		return err
	}
	defer file.Close()
	err = fs.gateWrite(&e, file, offset, write)
	h.changed.Store(err == nil)
	return err
}

func (fs *filesystem) Write(_ interrupt, in *gofuse.WriteIn, data []byte) (uint32, gofuse.Status) {
	var n int
	// Appending is per write, not per open: a mapping's pages go to their own offsets.
	appends := in.Flags&openToAppend != 0 && in.WriteFlags&gofuse.WRITE_CACHE == 0
	offset := int64(in.Offset)
	if appends {
		offset = changes.AtEnd
	}
	status := fs.modify(in.Fh, offset, in.Offset+uint64(len(data)), writeEdit(in, data), func(file realfs.File) (err error) {
		if in.WriteFlags&gofuse.WRITE_KILL_SUIDGID != 0 {
			if err := file.DropSetID(); err != nil {
				return err
			}
		}
		if appends {
			n, err = file.Append(data)
		} else {
			n, err = file.WriteAt(data, offset)
		}
		return err
	})
	return uint32(max(n, 0)), status
}

func (fs *filesystem) Fallocate(_ interrupt, in *gofuse.FallocateIn) gofuse.Status {
	const keepSize = 1 // FALLOC_FL_KEEP_SIZE
	offset := int64(in.Offset)
	if in.Mode&^keepSize == 0 {
		offset = changes.AtEnd // It only sets blocks aside.
	}
	return fs.modify(in.Fh, offset, in.Offset+in.Length, nil, func(file realfs.File) error {
		return file.Allocate(in.Mode, int64(in.Offset), int64(in.Length))
	})
}

func (fs *filesystem) CopyFileRange(_ interrupt, in *gofuse.CopyFileRangeIn) (uint32, gofuse.Status) {
	if fs.isVetted(in.FhOut) {
		return 0, gofuse.EXDEV // the caller then reads and writes
	}
	source, err := fs.nodes.handle(in.FhIn)
	if err != nil {
		return 0, statusOf(err)
	}
	stat, err := source.file.Stat()
	if err != nil {
		return 0, statusOf(err)
	}
	// Callers ask for far more than there is.
	length := min(in.Len, math.MaxInt32, uint64(stat.Size)-min(uint64(stat.Size), in.OffIn))
	if length == 0 {
		return 0, gofuse.OK
	}
	var n int
	status := fs.modify(in.FhOut, int64(in.OffOut), in.OffOut+length, nil, func(file realfs.File) (err error) {
		n, err = file.CopyFrom(source.file, int64(in.OffIn), int64(in.OffOut), int(length))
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
	return fs.use(in.Fh, func(h *handle) error {
		var isStaged bool
		fs.nodes.with(func() {
			if isStaged = h.node.role.isStaged(); isStaged {
				h.node.role.usage.synced = true // it is the copy in the tree that must last
			}
		})
		if isStaged {
			return nil
		}
		return h.file.Sync()
	})
}

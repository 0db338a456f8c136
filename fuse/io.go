package fuse

import (
	"math"

	gofuse "github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/realfs"
	"github.com/roguard/roguard/internal/record/changes"
)

// use runs a handler that needs no path, and so takes no lock: a page fault may be waiting for it.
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

// A write is any change to an open file's content.
type write struct {
	// offset is the first that it overwrites, or changes.AtEnd, and end is where the file reaches at least after it.
	offset int64
	end    uint64
	after  edit // nil if the outcome is not worked out
}

// modify has act carry out w. The first change through a handle passes the gate, unless the open itself was one.
// So does the first that reaches into an original which has no copy, and one that is due to be recorded again.
func (fs *filesystem) modify(signal interrupt, handleID uint64, w write, act func(realfs.File) error) gofuse.Status {
	return fs.use(handleID, func(h *handle) error {
		req := fs.newRequest(signal, h.node)
		req.caller = h.opener
		return req.run(self, toUse, func(req *request) error {
			e := audit.Event{Op: audit.OpWrite, Change: true, Open: h.openSeq}
			if err := fs.judgeWrite(req, &e, w.after); err != nil {
				return err
			}
			fs.renewRecord(h, &e)
			change := func() error {
				if err := fs.stage.extend(req, &e, w.end); err != nil {
					return err
				}
				if h.isBackdated {
					defer backdate(h.file)
				}
				return act(h.file)
			}
			if h.changed.Load() && !fs.endangers(h, w.offset) {
				return fs.tracker.FollowWrite(h.file, change)
			}
			return fs.gateWrite(req, h, e, w.offset, change)
		})
	})
}

func (fs *filesystem) gateWrite(req *request, h *handle, e audit.Event, offset int64, change func() error) error {
	if err := req.lock(h.node, self, toChange); err != nil {
		return err
	}
	if err := fs.stage.materialiseIfAllowed(req); err != nil {
		return err
	}
	file, err := fs.pinByHandle(h.node)
	if err != nil {
		return err
	}
	defer file.Close()
	err = fs.gateFile(req, &e, file, offset, change)
	h.changed.Store(err == nil && !req.isWitnessed)
	return err
}

// endangers reports whether a write would reach what an open file had at the start, and has no copy yet.
func (fs *filesystem) endangers(h *handle, offset int64) bool {
	return offset != changes.AtEnd && fs.journal.Endangers(fs.nodes.fileOf(h.node), offset)
}

// isAppend goes by the write, not by the open: a mapping's pages go to their own offsets.
func isAppend(in *gofuse.WriteIn) bool {
	return in.Flags&openToAppend != 0 && in.WriteFlags&gofuse.WRITE_CACHE == 0
}

func (fs *filesystem) Write(signal interrupt, in *gofuse.WriteIn, data []byte) (uint32, gofuse.Status) {
	w := write{offset: int64(in.Offset), end: in.Offset + uint64(len(data)), after: writeEdit(in, data)}
	if isAppend(in) {
		w.offset = changes.AtEnd
	}
	var n int
	status := fs.modify(signal, in.Fh, w, func(file realfs.File) (err error) {
		if in.WriteFlags&gofuse.WRITE_KILL_SUIDGID != 0 {
			if err := file.DropSetID(); err != nil {
				return err
			}
		}
		if isAppend(in) {
			n, err = file.Append(data)
		} else {
			n, err = file.WriteAt(data, w.offset)
		}
		return err
	})
	return uint32(max(n, 0)), status
}

func (fs *filesystem) Fallocate(signal interrupt, in *gofuse.FallocateIn) gofuse.Status {
	const keepSize = 1 // FALLOC_FL_KEEP_SIZE
	w := write{offset: int64(in.Offset), end: in.Offset + in.Length}
	if in.Mode&^keepSize == 0 {
		w.offset = changes.AtEnd // It only sets blocks aside.
	}
	return fs.modify(signal, in.Fh, w, func(file realfs.File) error {
		return file.Allocate(in.Mode, int64(in.Offset), int64(in.Length))
	})
}

func (fs *filesystem) CopyFileRange(signal interrupt, in *gofuse.CopyFileRangeIn) (uint32, gofuse.Status) {
	if fs.hasJudgedContent(in.FhOut) {
		return 0, gofuse.EXDEV // The caller then reads and writes.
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
	w := write{offset: int64(in.OffOut), end: in.OffOut + length}
	status := fs.modify(signal, in.FhOut, w, func(file realfs.File) (err error) {
		n, err = file.CopyFrom(source.file, int64(in.OffIn), int64(in.OffOut), int(length))
		return err
	})
	return uint32(max(n, 0)), status
}

func (fs *filesystem) Read(_ interrupt, in *gofuse.ReadIn, buf []byte) (gofuse.ReadResult, gofuse.Status) {
	var n int
	status := fs.use(in.Fh, func(h *handle) (err error) {
		if h.content != nil {
			n = copy(buf, h.content[min(in.Offset, uint64(len(h.content))):])
			return nil
		}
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
		if fs.stage.postponesSync(h.node) {
			return nil
		}
		return h.file.Sync()
	})
}

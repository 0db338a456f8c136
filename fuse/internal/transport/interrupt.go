package transport

import (
	"encoding/binary"
	"slices"
	"syscall"
	"time"

	gofuse "github.com/hanwen/go-fuse/v2/fuse"
)

// The kernel sends INTERRUPT for any signal, and only for the first. Most are harmless: Go programs get SIGURG
// all the time, and few programs retry a call on a file after EINTR. So a handler is told of the interrupt only
// once its caller is dying. The exception is a wait for a file lock, which on a disk any signal ends too.

// signalPollTime is how often an interrupted caller's signals are looked at.
const signalPollTime = 20 * time.Millisecond

// interrupt takes an INTERRUPT.
func (d *Device) interrupt(request message, room []byte) {
	id := request.subject()
	if _, isLock := d.lockRequests.Load(id); isLock {
		d.answer(request, room)
		return
	}
	for w := range d.workers.Range {
		if w := w.(*worker); w.current.Load() == id {
			own := slices.Clone(request)
			d.running.Go(func() { d.watchCaller(w, own) })
			return
		}
	}
	d.replyError(request.id(), syscall.EAGAIN) // The kernel sends it again, unless the request has been answered.
}

// watchCaller lasts for as long as w is busy with the request that was interrupted.
func (d *Device) watchCaller(w *worker, interrupt message) {
	id := interrupt.subject()
	thread := w.thread.Load()
	changesNothing := w.changesNothing.Load()
	isTold := false
	for start := time.Now(); !d.quitting.Load(); {
		time.Sleep(signalPollTime)
		switch {
		case w.current.Load() != id:
			return
		case isTold && changesNothing:
			// The handler is stuck in the disk. It can end by itself, since nothing depends on its answer.
			d.replyError(id, syscall.EINTR)
			return
		case isTold || d.hooks.IsDying(thread, time.Since(start)):
			isTold = true
			d.protocol.HandleRequest([][]byte{interrupt}, [][]byte{make([]byte, shortReplySize)})
		}
	}
}

func (m message) changesNothing() bool {
	switch m.opcode() {
	case opLookup, opGetAttr, opReadlink, opRead, opStatFs, opFsync, opFsyncDir,
		opGetXAttr, opListXAttr, opReadDir, opReadDirPlus:
		return true
	case opOpen:
		return m.openFlags()&syscall.O_TRUNC == 0
	}
	return false
}

func (d *Device) replyError(id uint64, errno syscall.Errno) {
	header := gofuse.OutHeader{Length: outHeaderSize, Status: -int32(errno), Unique: id}
	answer, _ := binary.Append(nil, binary.NativeEndian, header) // Its size is fixed.
	_ = reply(d.fd, answer)                                      // It fails if the request has been answered.
}

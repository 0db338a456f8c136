package transport

import (
	"encoding/binary"
	"io"
	"math"
	"sync"

	gofuse "github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
)

// Expire makes the kernel ask again for a node's attributes, and if content is
// true for that as well.
func (d *Device) Expire(nodeID uint64, content bool) {
	offset := uint64(math.MaxUint64)
	if content {
		offset = 0
	}
	d.notify(notifyInvalInode, "", nodeID, offset, 0)
}

// ExpireName makes the kernel look a name up again at its next use. Before Linux
// 6.2 it also drops whatever is mounted on the name.
func (d *Device) ExpireName(folderID uint64, name string) {
	lengthAndFlags := binary.NativeEndian.AppendUint32(nil, uint32(len(name)))
	lengthAndFlags = binary.NativeEndian.AppendUint32(lengthAndFlags, expireOnly)
	d.notify(notifyInvalEntry, name+"\x00", folderID, binary.NativeEndian.Uint64(lengthAndFlags))
}

// MaxStore is the most that Store takes, which is as much as the kernel would read ahead.
const MaxStore = 128 << 10

// A storeNotice is a fuse_out_header and a fuse_notify_store_out, followed by the content.
type storeNotice [storeHeaderSize + MaxStore]byte

const storeHeaderSize = outHeaderSize + 24

var storePool = sync.Pool{New: func() any { return new(storeNotice) }}

// Store puts a node's whole content in the kernel's cache, and reports whether it did. It waits for the node's
// pages, so no other request about those may be under way.
func (d *Device) Store(nodeID uint64, content io.ReaderAt, size int) bool {
	if d == nil || !canNotify {
		return false
	}
	room := storePool.Get().(*storeNotice)
	defer storePool.Put(room)
	notice := room[:storeHeaderSize+size]
	if n, _ := content.ReadAt(notice[storeHeaderSize:], 0); n != size {
		return false
	}
	binary.NativeEndian.PutUint32(notice, uint32(len(notice)))
	binary.NativeEndian.PutUint32(notice[4:], notifyStore)
	binary.NativeEndian.PutUint64(notice[outHeaderSize:], nodeID)
	binary.NativeEndian.PutUint32(notice[outHeaderSize+16:], uint32(size))
	_, err := unix.Write(d.fd, notice)
	return err == nil
}

func (d *Device) notify(code int32, tail string, words ...uint64) {
	if !canNotify {
		return
	}
	header := gofuse.OutHeader{Status: code}
	header.Length = uint32(binary.Size(header) + 8*len(words) + len(tail))
	message, _ := binary.Append(nil, binary.NativeEndian, header) // these sizes are fixed
	message, _ = binary.Append(message, binary.NativeEndian, words)
	_, _ = unix.Write(d.fd, append(message, tail...)) // fails only if nothing is cached
}

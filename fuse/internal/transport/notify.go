package transport

import (
	"encoding/binary"
	"math"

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

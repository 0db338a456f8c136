package changes

import (
	"sync"
	"syscall"

	"github.com/roguard/roguard/internal/lib/realfs"
)

// Reserve returns how much of a disk must stay free after a copy of the given size.
// Small files may use most of the reserve, so that source can be edited on a disk that is nearly full.
func Reserve(disk realfs.Disk, size int64) int64 {
	const small = 1 << 20
	reserve := min(disk.Size/20, 1<<30)
	if size <= small {
		return reserve / 16
	}
	return reserve
}

// room keeps the store's copies from filling its disk. It is safe for concurrent use.
type room struct {
	mu sync.Mutex
	// promised is the size of the copies that are under way. Guarded by mu.
	promised int64
}

// with runs write, which puts size bytes into a folder, unless that would eat into the reserve.
// A nil room keeps no reserve.
func (r *room) with(in realfs.Folder, size int64, write func() error) error {
	if r == nil {
		return write()
	}
	if !r.take(in, size) {
		return syscall.ENOSPC
	}
	defer r.give(size)
	return write()
}

func (r *room) take(in realfs.Folder, size int64) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	// On a disk that does not tell its size, the write itself will fail.
	if disk, err := in.Disk(); err == nil && disk.Size > 0 && disk.Free-r.promised-size < Reserve(disk, size) {
		return false
	}
	r.promised += size
	return true
}

func (r *room) give(size int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.promised -= size
}

package fuse

import "github.com/roguard/roguard/fuse/internal/transport"

// preload gives the kernel a small file's content at its first open, and reports whether it did. That spares
// the round trip of a read, and the one after it in which the kernel asks for the access time.
func (fs *filesystem) preload(req *request, h *handle, file *pinnedFile) bool {
	size := file.stat.Size
	if !file.isOpenToRead || h.uncached || !file.stat.IsRegular() || size == 0 || size > transport.MaxStore {
		return false
	}
	// The content would land on top of what a writer has put in the cache meanwhile, so all others keep away.
	if !fs.paths.tryAlone(&req.holder) {
		return false
	}
	var isAlone bool
	fs.nodes.with(func() { isAlone = len(h.node.handles) == 1 && h.node.parent.folder.watch.active })
	// An open alone must not move the access time.
	return isAlone && h.file.KeepAccessTime() == nil && fs.device.Store(h.node.id, h.file, int(size))
}

package fuse

import "github.com/roguard/roguard/internal/lib/realfs"

// removedFiles holds the files whose names we took away, until the kernel forgets
// them. They can be in use without a handle: by O_PATH, as a working directory, or
// by an open that looked the name up just before a rename replaced it.
// Guarded by nodeTable.mu.
type removedFiles struct {
	pins map[*node]realfs.File
	// shared counts those that had other names, whose nodes still stand for the same file.
	shared map[realfs.ID]int
	// unused are the pins that forget is to close, once it has given up the lock.
	unused []realfs.File
}

// pinWhileInUse is called before a name may be taken away, and what it returns afterwards.
func (fs *filesystem) pinWhileInUse(at *dentry, gone *fileInfo) (after func()) {
	// Only a local folder is watched. NFS would keep a pinned file under another name.
	var isLocal bool
	fs.nodes.with(func() { isLocal = at.parent.folder.watch.active })
	if !isLocal || gone == nil || gone.node == nil || gone.role.isStaged() {
		return func() {}
	}
	pin, err := at.Pin(at.name)
	if err != nil {
		return func() {} // The node's lastAttr still answers stat.
	}
	return func() {
		if stat, err := fs.journal.Stat(pin); err != nil || !fs.nodes.keepRemoved(gone.node, pin, &stat) {
			pin.Close()
		}
	}
}

func (t *nodeTable) keepRemoved(n *node, pin realfs.File, stat *realfs.Stat) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !n.detached || n.lookups == 0 || !n.is(n.file, stat) {
		return false
	}
	t.removed.pins[n] = pin
	if stat.Nlink > 0 || t.removed.shared[n.file] > 0 {
		t.removed.shared[n.file]++
	}
	return true
}

func (r *removedFiles) dropLocked(n *node) {
	if pin, kept := r.pins[n]; kept {
		delete(r.pins, n)
		r.shared[n.file]--
		if r.shared[n.file] <= 0 {
			delete(r.shared, n.file)
		}
		// Freeing a large file is slow, but for a small one waking a thread is slower.
		if n.lastAttr != nil && n.lastAttr.Size < 1<<20 {
			r.unused = append(r.unused, pin)
		} else {
			go pin.Close()
		}
	}
}

package scan

import (
	"hash/maphash"
	"slices"
	"sync/atomic"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/realfs"
	"github.com/roguard/roguard/internal/toolchain"
)

// Digest sums up the state of every name in the tree, but for routine ones. whole is
// false if a part of it cannot be read. A file that changes within a tick of the
// kernel's clock may keep its state, so Digest waits that out.
func (t *Tracker) Digest() (digest uint64, whole bool) {
	d := digester{snapshot: snapshot{walker: t.newWalker()}, streams: t.streams}
	d.folder(".")
	d.wait()
	return d.sum.Load(), !d.partial.Load()
}

type digester struct {
	snapshot
	streams []identity
	sum     atomic.Uint64
	partial atomic.Bool
}

func (d *digester) folder(dir string) {
	entries, err := d.read(dir)
	if err != nil && !realfs.IsGone(err) {
		d.partial.Store(true)
	}
	type named struct {
		path  string
		state state
	}
	for _, e := range entries {
		name := join(dir, e.name)
		switch {
		case e.isOpaque():
			d.partial.Store(true)
		case e.inside != nil:
			d.start(func() { d.folder(name) })
		}
		isRoutine := toolchain.IsRoutineUnguarded(audit.Unguarded{Path: name, Folder: e.inside != nil})
		if !isRoutine && !slices.Contains(d.streams, e.id) {
			d.sum.Add(maphash.Comparable(seed, named{name, e.state}))
			d.settle(e.state.ctime)
		}
	}
}

package fuse

import (
	"fmt"
	"math"
	"syscall"

	"github.com/roguard/roguard/audit"
)

const (
	maxStagedBytes = 512 << 20
	maxStagedNames = 4096
)

var stagingFull = fmt.Sprintf("staging is full (%d MiB or %d names); allow the folder instead",
	maxStagedBytes>>20, maxStagedNames)

// usage is what one staged file counts for. Guarded by nodeTable.mu.
type usage struct {
	size, xattrs int64
	maker        *audit.Process
	synced       bool // its maker asked for it to be on the disk
}

func (u *usage) bytes() int64 { return u.size + u.xattrs }

// stagedUse is all that is staged. Guarded by nodeTable.mu.
type stagedUse struct {
	// nodes includes those that have lost their name but are still open.
	nodes map[*node]struct{}
	bytes int64
}

func (u *stagedUse) fitsLocked(bytes int64) bool {
	return bytes <= 0 || bytes <= maxStagedBytes-u.bytes
}

// setRoleLocked also keeps count of what is staged.
func (t *nodeTable) setRoleLocked(n *node, r *role) {
	if n.role.isStaged() {
		t.staged.bytes -= n.role.usage.bytes()
		delete(t.staged.nodes, n)
	}
	n.role = r
	if r.isStaged() {
		t.staged.bytes += r.usage.bytes()
		t.staged.nodes[n] = struct{}{}
	}
}

// retireLocked stops counting a staged file that has neither name nor handle.
func (t *nodeTable) retireLocked(n *node) {
	if n.role.isStaged() && n.detached && len(n.handles) == 0 {
		t.setRoleLocked(n, nil)
		t.pruneLocked(n)
	}
}

// needRoom states the need for one more staged name, of the given size.
func (s *stage) needRoom(d *decider, name string, size int64) {
	d.allowStaged()
	var fits bool
	staged := &s.fs.nodes.staged
	s.fs.nodes.with(func() { fits = staged.fitsLocked(size) && len(staged.nodes) < maxStagedNames })
	if !fits && !d.policy.Observe() {
		d.refuseWith(syscall.ENOSPC, name, stagingFull)
	}
}

// resize prepares for a truncation of the request's node.
func (s *stage) resize(req *request, size uint64) error {
	if size > 0 && s.fs.nodes.locate(req.node).role.isPlaceholder() {
		return s.materialiseIfAllowed(req)
	}
	return s.reserve(req, &audit.Event{Op: audit.OpTruncate}, func(u usage) usage {
		u.size = int64(size)
		return u
	})
}

// extend prepares for e, which writes to the request's node up to end.
func (s *stage) extend(req *request, e *audit.Event, end uint64) error {
	return s.reserve(req, e, func(u usage) usage {
		u.size = max(u.size, int64(min(end, math.MaxInt64)))
		return u
	})
}

// addXattr prepares for e, which gives the request's node that many bytes of extended attributes.
func (s *stage) addXattr(req *request, e *audit.Event, bytes int) error {
	return s.reserve(req, e, func(u usage) usage {
		u.xattrs += int64(bytes)
		return u
	})
}

// reserve lets the request's node grow, unless it is staged and the stage is full. A copy of e is logged then.
func (s *stage) reserve(req *request, e *audit.Event, grow func(usage) usage) error {
	var full *location
	n := req.node
	staged := &s.fs.nodes.staged
	s.fs.nodes.with(func() {
		if !n.role.isStaged() {
			return
		}
		wanted := grow(*n.role.usage)
		wanted.size = min(wanted.size, maxStagedBytes+1) // This keeps sums from overflowing.
		if more := wanted.bytes() - n.role.usage.bytes(); staged.fitsLocked(more) || req.policy.Observe() {
			*n.role.usage = wanted
			staged.bytes += more
		} else {
			full = new(n.locationLocked())
		}
	})
	if full == nil {
		return nil
	}
	refused := *e
	refused.Path = full.path
	refused.Change = false
	full.role.describe(&refused)
	return s.fs.gate(req, &refused,
		func(d *decider) { d.refuseWith(syscall.ENOSPC, full.path, stagingFull) },
		func() error { return syscall.ENOSPC })
}

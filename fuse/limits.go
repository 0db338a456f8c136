package fuse

import (
	"fmt"
	"syscall"

	"github.com/roguard/roguard/audit"
)

// A request is decided and logged by each of its names in full, so these limits bound what one can cost.
// They hold under --observe too. Neither keeps anything from being read or removed.
const (
	// maxPath is twice Linux's PATH_MAX, since configure scripts try a path of 5 KiB.
	maxPath = 8192
	// maxLinks is NTFS's limit, so the tools that install by hard links know to copy beyond it.
	maxLinks = 1024
)

var (
	pathTooLong = fmt.Sprintf("the path would be longer than %d bytes; use fewer folders, or shorter names", maxPath)
	noMoreLinks = fmt.Sprintf("a file can have at most %d hard links in the folder; make a copy instead", maxLinks)
	tooLinked   = fmt.Sprintf("it has more than %d hard links in the folder; replace it with a copy", maxLinks)
)

// hasTooManyLinks reports whether a file with that many names would have too many after e.
func hasTooManyLinks(e *audit.Event, names int) bool {
	return names > maxLinks || names == maxLinks && e.Op == audit.OpLink
}

// noteMoved takes each name that a rename moves. One that is too long already may be moved, but not made longer.
func (d *decider) noteMoved(from, to string) {
	if len(to) > len(from) {
		d.longest = max(d.longest, len(to))
	}
}

// needWithinLimits comes last, so that a limit does not hide a rule that was broken.
func (d *decider) needWithinLimits() {
	e := d.event
	switch e.Op {
	case audit.OpCreate, audit.OpMkdir, audit.OpSymlink, audit.OpMknod:
		d.longest = len(e.Path)
	case audit.OpLink:
		d.longest = len(e.To)
	case audit.OpRename:
		d.noteMoved(e.Path, e.To)
	default:
	}
	switch {
	case d.longest > maxPath:
		d.exceed(syscall.ENAMETOOLONG, pathTooLong)
	case hasTooManyLinks(e, d.links) && e.Op == audit.OpLink:
		d.isRoutine = !d.refused // Any disk may answer so, and an installer then copies.
		d.exceed(syscall.EMLINK, noMoreLinks)
	case hasTooManyLinks(e, d.links):
		d.exceed(syscall.EMLINK, tooLinked)
	}
}

func (d *decider) exceed(answer syscall.Errno, reason string) {
	d.refused = d.refused && (d.binds || !d.policy.Observe()) // What was only observed is not why it fails.
	d.binds = true
	d.refuseWith(answer, d.event.Path, reason)
}

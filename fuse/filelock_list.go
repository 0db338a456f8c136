package fuse

import (
	"cmp"
	"math"
	"slices"
)

// A lockMode is the stronger the greater it is.
type lockMode uint8

const (
	unlocked lockMode = iota
	readLocked
	writeLocked
)

// A byteRange includes both of its ends.
type byteRange struct{ first, last uint64 }

var wholeFile = byteRange{first: 0, last: math.MaxInt64}

func (r byteRange) overlaps(other byteRange) bool {
	return r.first <= other.last && other.first <= r.last
}

// A lockOwner is the kernel's token for a table of descriptors if it owns POSIX locks, and for
// an open file if it owns an OFD lock or a flock. A request does not say which of these it is.
type lockOwner uint64

// A fileLock is a lock that is held, or asked for.
type fileLock struct {
	byteRange
	lockTerms
}

type lockTerms struct {
	mode  lockMode
	owner lockOwner
	pid   uint32
	// via is the open file through which it was taken, and which it does not outlive.
	via *handle
	// insideOnly makes a read lock one that is shared with none but the mount's users.
	insideOnly bool
}

// realMode returns the lock that the real file needs for l's sake.
func (l fileLock) realMode() lockMode {
	if l.insideOnly {
		return writeLocked
	}
	return l.mode
}

// A lockList is the locks of one kind on one file. It is never changed in place.
type lockList []fileLock

// conflict returns another owner's lock that stands in want's way.
func (list lockList) conflict(want fileLock) (fileLock, bool) {
	for _, held := range list {
		clashes := want.mode != unlocked && max(held.mode, want.mode) == writeLocked
		if clashes && held.owner != want.owner && held.overlaps(want.byteRange) {
			return held, true
		}
	}
	return fileLock{}, false
}

// with returns the list in which want replaces whatever its owner had in that range.
func (list lockList) with(want fileLock) lockList {
	next := make(lockList, 0, len(list)+2)
	merged := want
	for _, held := range list {
		touches := held.first <= want.last+1 && want.first <= held.last+1
		switch {
		case held.lockTerms == want.lockTerms && touches:
			merged.byteRange = byteRange{first: min(merged.first, held.first), last: max(merged.last, held.last)}
		case held.owner != want.owner || !held.overlaps(want.byteRange):
			next = append(next, held)
		default:
			before, after := held, held
			before.last = want.first - 1
			after.first = want.last + 1
			if held.first < want.first {
				next = append(next, before)
			}
			if held.last > want.last {
				next = append(next, after)
			}
		}
	}
	if want.mode == unlocked {
		return next
	}
	at, _ := slices.BinarySearchFunc(next, merged, func(a, b fileLock) int { return cmp.Compare(a.first, b.first) })
	return slices.Insert(next, at, merged)
}

func (list lockList) without(drops func(fileLock) bool) lockList {
	return slices.DeleteFunc(slices.Clone(list), drops)
}

// A lockChange is a range in which the real file's lock must change.
type lockChange struct {
	byteRange
	from, to lockMode
}

// changesTo returns what it takes for a real file that is locked for list's sake to be locked for next's.
func (list lockList) changesTo(next lockList) (changes []lockChange) {
	// At an edge, a lock starts or has just ended.
	type edge struct {
		at   uint64
		side int
		mode lockMode
		step int
	}
	edges := make([]edge, 0, 2*(len(list)+len(next)))
	for side, locks := range [...]lockList{list, next} {
		for _, l := range locks {
			edges = append(edges,
				edge{at: l.first, side: side, mode: l.realMode(), step: 1},
				edge{at: l.last + 1, side: side, mode: l.realMode(), step: -1})
		}
	}
	slices.SortFunc(edges, func(a, b edge) int { return cmp.Compare(a.at, b.at) })
	var counts [2]lockCounts
	for i, e := range edges {
		counts[e.side][e.mode] += e.step
		from, to := counts[0].strongest(), counts[1].strongest()
		if from == to || edges[i+1].at == e.at { // After the last edge both sides are unlocked.
			continue
		}
		change := lockChange{byteRange: byteRange{first: e.at, last: edges[i+1].at - 1}, from: from, to: to}
		changes = append(changes, change)
	}
	return changes
}

// lockCounts has the number of locks of each mode on one byte.
type lockCounts [writeLocked + 1]int

func (c lockCounts) strongest() lockMode {
	switch {
	case c[writeLocked] > 0:
		return writeLocked
	case c[readLocked] > 0:
		return readLocked
	}
	return unlocked
}

package scan

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/toolchain"
	"github.com/roguard/roguard/policy"
)

// Each list is cut at this many paths, or bytes of them, to fit one line of the log.
const (
	maxListed      = 1000
	maxListedBytes = 1 << 20
)

// results keeps the findings that matter most, and counts the rest.
type results struct {
	rules *policy.Scope // immutable
	mu    sync.Mutex
	found audit.Scan // guarded by mu
	// differing has every path that was more than touched. Guarded by mu.
	differing map[string]bool
}

func (r *results) add(f finding) {
	access := policy.Write
	if f.difference == audit.Created || f.difference == audit.Deleted {
		switch f.fileType {
		case unix.S_IFDIR:
			access = policy.Folder
		case unix.S_IFLNK:
			access = policy.Symlink
		}
	}
	u := audit.Unguarded{Path: f.path, Kind: f.difference, Folder: f.fileType == unix.S_IFDIR}
	// The name that has gone may have been any.
	u.Protected = f.difference == audit.Unknown || !r.rules.Allowed(access, f.path, f.changed)
	u.Routine = toolchain.IsRoutineUnguarded(u)
	r.mu.Lock()
	defer r.mu.Unlock()
	if f.difference != audit.Touched {
		r.differing[f.path] = true
	}
	r.found.Unguarded = append(r.found.Unguarded, u)
	if len(r.found.Unguarded) >= 2*maxListed {
		r.trimLocked()
	}
}

func (r *results) skip(path, why string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.found.Unscanned = append(r.found.Unscanned, audit.Unscanned{Path: path, Why: why})
	if len(r.found.Unscanned) >= 2*maxListed {
		r.trimLocked()
	}
}

func (r *results) scan() audit.Scan {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.trimLocked()
	return r.found
}

func (r *results) trimLocked() {
	s := &r.found
	slices.SortFunc(s.Unguarded, func(a, b audit.Unguarded) int {
		return cmp.Or(a.Rank()-b.Rank(), strings.Compare(a.Path, b.Path))
	})
	keep := fitting(s.Unguarded, func(u audit.Unguarded) string { return u.Path })
	byRank := [...]*int{&s.Unlisted.Protected, &s.Unlisted.Allowed, &s.Unlisted.Routine}
	for _, u := range s.Unguarded[keep:] {
		*byRank[u.Rank()]++
	}
	s.Unguarded = s.Unguarded[:keep]

	slices.SortFunc(s.Unscanned, func(a, b audit.Unscanned) int { return strings.Compare(a.Path, b.Path) })
	keep = fitting(s.Unscanned, func(u audit.Unscanned) string { return u.Path })
	s.Unlisted.Unscanned += len(s.Unscanned) - keep
	s.Unscanned = s.Unscanned[:keep]
}

// fitting returns how many of the first items fit a list.
func fitting[T any](items []T, path func(T) string) int {
	var bytes int
	for i, item := range items {
		bytes += len(path(item))
		if i == maxListed || bytes > maxListedBytes {
			return i
		}
	}
	return len(items)
}

package client

import (
	"slices"

	"github.com/roguard/roguard/internal/lib/paths"
)

// AllBut is the Paths of a sandbox or a mode: everything outside the Open
// folders, and what is Closed again within them.
type AllBut struct{ Open, Closed []string }

// Covers implements Paths.
func (a AllBut) Covers(path string) bool {
	within := func(dir string) bool { return paths.Within(path, dir) }
	return !slices.ContainsFunc(a.Open, within) || slices.ContainsFunc(a.Closed, within)
}

// Reaches implements Paths.
func (a AllBut) Reaches(dir string) bool {
	return a.Covers(dir) || slices.ContainsFunc(a.Closed, func(closed string) bool { return paths.Within(closed, dir) })
}

// Holds implements Paths.
func (a AllBut) Holds(dir string) bool { return a.Covers(dir) }

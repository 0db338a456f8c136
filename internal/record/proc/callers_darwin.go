package proc

import (
	"os"

	"github.com/roguard/roguard/audit"
)

// Callers turns the process ids that macFUSE reports into processes. It returns the
// same *audit.Process until that process calls exec. It is safe for concurrent use.
type Callers struct{ *ancestry }

// NewCallers needs no folder here. Ancestry ends below process 1, and below init.
func NewCallers(_ *os.File, init int) *Callers { return &Callers{newAncestry(local, init)} }

// Close has nothing to release.
func (*Callers) Close() {}

// Lookup returns as much as can be read about a process, or nil for the kernel.
func (c *Callers) Lookup(pid uint32) *audit.Process {
	if pid == 0 {
		return nil
	}
	return c.process(int(pid), int(pid), maxAncestors)
}

// LookupReader is Lookup for a request that only reads.
func (c *Callers) LookupReader(pid uint32) *audit.Process { return c.Lookup(pid) }

// Groups returns a process's groups, or none if it cannot tell.
func (*Callers) Groups(pid uint32) []uint32 {
	info, err := describe(int(pid))
	if err != nil {
		return nil
	}
	return info.Eproc.Ucred.Groups[:info.Eproc.Ucred.Ngroups]
}

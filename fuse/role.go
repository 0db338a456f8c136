package fuse

import (
	"slices"

	"github.com/roguard/roguard/audit"
)

// A role says that a tool made a name for its own use. A nil role is an ordinary
// name's. It is immutable once a node has it, but for usage.
type role struct {
	purpose audit.Purpose
	// target is what a temporary is for, if known, and draft says that it is meant to change that.
	target string
	draft  bool
	// staged says that the file is kept in the run's folder, at slot, not in the tree.
	staged bool
	slot   string
	usage  *usage
}

func (r *role) isStaged() bool      { return r != nil && r.staged }
func (r *role) isPlaceholder() bool { return r != nil && r.purpose == audit.Placeholder }
func (r *role) isTemporary() bool   { return r != nil && r.purpose == audit.Temporary }

// anyStaged reports whether a request with these roles in it is one for the stage.
func anyStaged(roles ...*role) bool { return slices.ContainsFunc(roles, (*role).isStaged) }

// describe completes an event whose Path has this role.
func (r *role) describe(e *audit.Event) {
	if r != nil {
		e.Purpose = r.purpose
		e.Target = r.target
		e.Staged = r.staged
	}
}

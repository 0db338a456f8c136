package fuse

import (
	"path"
	"slices"
	"sync"
	"syscall"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/fuse/internal/tempname"
	"github.com/roguard/roguard/policy"
)

// A role says that a tool made a name for its own use. A nil role is an ordinary
// name's. It is immutable once a node has it, but for usage.
type role struct {
	purpose audit.Purpose
	// target is what a temporary is for, if known, and draft says that it is meant to change that.
	target string
	draft  bool
	// mayRestate says that saving it over a target with the same bytes may succeed by doing nothing.
	mayRestate bool
	// staged says that the file is kept in the run's folder, at slot, not in the tree.
	staged bool
	slot   string
	usage  *usage
}

func (r *role) isStaged() bool      { return r != nil && r.staged }
func (r *role) isPlaceholder() bool { return r != nil && r.purpose == audit.Placeholder }
func (r *role) isTemporary() bool   { return r != nil && r.purpose == audit.Temporary }

// describe completes an event whose Path has this role.
func (r *role) describe(e *audit.Event) {
	if r != nil {
		e.Purpose, e.Target, e.Staged = r.purpose, r.target, r.staged
	}
}

// newRole returns the role of a name that is about to be made.
func (fs *filesystem) newRole(at *place, fileType uint32, c tempname.Creation) *role {
	c.Path, c.Folder = at.path, fileType == syscall.S_IFDIR
	temporary := fs.temporaryRole(at, fileType, c)
	canBeMountedOn := fileType == syscall.S_IFREG || c.Folder
	if canBeMountedOn && tempname.IsPlaceholder(c) && (temporary == nil || !temporary.draft) {
		return &role{purpose: audit.Placeholder, staged: true}
	}
	return temporary
}

// temporaryRole stages only what the rules would refuse, and only for a save that they may allow.
func (fs *filesystem) temporaryRole(at *place, fileType uint32, c tempname.Creation) *role {
	if !slices.Contains([]uint32{syscall.S_IFREG, syscall.S_IFDIR, syscall.S_IFLNK}, fileType) {
		return nil
	}
	if at.parentRole.isStaged() && at.parentRole.isTemporary() {
		return &role{purpose: audit.Temporary, staged: true}
	}
	t, ok := tempname.AsTemporary(c, siblings{fs})
	if !ok {
		return nil
	}
	r := &role{purpose: audit.Temporary, target: t.Target, draft: t.Draft}
	if t.Draft && t.Target == "" {
		r.target = fs.recent.lastIn(path.Dir(at.path), c.By)
	}
	if t.Target != "" && tempname.IsBranchConfigLock(c) && !fs.mayWrite(t.Target) {
		r.staged, r.mayRestate = fs.mayWrite(path.Join(path.Dir(at.path), "HEAD")), true
	} else if fs.needsStaging(at, c, t) {
		r.staged = r.target != "" && fs.mayWrite(r.target) || t.Target == "" && fs.rules.Allows(policy.Folder, path.Dir(at.path))
	}
	return r
}

func (fs *filesystem) needsStaging(at *place, c tempname.Creation, t tempname.Temporary) bool {
	own := fs.rules.Now().Decide(policy.Write, at.path)
	switch {
	case own.Allowed:
		return false
	case c.Folder && !t.Generated && fs.rules.Allows(policy.Folder, at.path):
		return false // it may be meant to stay
	case own.Rule.Kind == "" || own.Rule.Kind == policy.Protected:
		return true
	}
	// Whoever wrote that rule may have had this very name in mind.
	return t.Generated && path.Base(own.Rule.Pattern) != at.name
}

func (fs *filesystem) mayWrite(path string) bool { return fs.rules.Allows(policy.Write, path) }

type siblings struct{ fs *filesystem }

func (s siblings) Knows(name string) bool {
	if s.fs.mayWrite(name) {
		return true
	}
	_, err := s.fs.tree.Stat(name)
	return err == nil
}

func (s siblings) AllowsExtension(extension string) bool {
	return slices.ContainsFunc(s.fs.rules.Now().Rules(), func(rule policy.Rule) bool {
		return rule.Kind == policy.Allow && path.Ext(rule.Pattern) == extension
	})
}

// recentOpens remembers each process's last few files. An editor such as sed
// opens its target, then makes a temporary whose name does not tell of it.
type recentOpens struct {
	mu sync.Mutex
	by map[*audit.Process][4]string // newest first
}

func (r *recentOpens) note(by *audit.Process, name string) {
	const maxProcesses = 1024
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.by == nil || len(r.by) >= maxProcesses {
		r.by = map[*audit.Process][4]string{}
	}
	last := r.by[by]
	r.by[by] = [4]string{name, last[0], last[1], last[2]}
}

func (r *recentOpens) lastIn(dir string, by *audit.Process) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, name := range r.by[by] {
		if name != "" && by != nil && path.Dir(name) == dir {
			return name
		}
	}
	return ""
}

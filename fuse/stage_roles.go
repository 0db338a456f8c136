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

// This file chooses the role of a new name, and with that whether it is staged.

// forecast returns what the gate would decide. It is the stage's one way to look ahead, and lets nothing through.
func (req *request) forecast(access policy.Access, path string) policy.Decision {
	attempt := policy.Attempt{By: policy.ActorOf(req.caller), Access: access, Effect: policy.Makes}
	return req.policy.Amend(req.policy.Decide(access, path), attempt, path)
}

func (req *request) mayWrite(path string) bool { return req.forecast(policy.Write, path).Allowed }

// roleOfNew returns the role of a file that is about to be made.
func (s *stage) roleOfNew(req *request, at *dentry, made *creation) *role {
	c := tempname.Creation{Path: at.path, Folder: made.fileType() == syscall.S_IFDIR, By: req.caller}
	c.Exclusive = made.flags&syscall.O_EXCL != 0 || made.event.Op != audit.OpCreate
	c.Private = c.Exclusive && made.mode&0o077 == 0 && (c.Folder || made.flags&syscall.O_ACCMODE == syscall.O_RDWR)
	temporary := s.temporaryRole(req, at, made.fileType(), c)
	canBeMountedOn := made.fileType() == syscall.S_IFREG || c.Folder
	if canBeMountedOn && tempname.IsPlaceholder(c) && (temporary == nil || !temporary.draft) {
		return &role{purpose: audit.Placeholder, staged: true}
	}
	return temporary
}

// roleOfOld returns the role that an existing file would have under a new name.
func (s *stage) roleOfOld(req *request, at *dentry, fileType uint32) *role {
	c := tempname.Creation{Path: at.path, Folder: fileType == syscall.S_IFDIR, By: req.caller}
	return s.temporaryRole(req, at, fileType, c)
}

// roleAfter is roleOfOld for a rename, which may take over the role of what it replaces.
func (s *stage) roleAfter(req *request, m *move) *role {
	as := s.roleOfOld(req, m.to, m.moved.stat.Type())
	if m.replaced != nil && m.replaced.role.isTemporary() {
		as = new(*m.replaced.role)
	}
	// A real name is never hidden, and a real folder or FIFO is not copied out of the tree.
	isCopyable := m.moved.stat.IsRegular() || m.moved.stat.Type() == syscall.S_IFLNK
	if as.isStaged() && (m.event.Replaces || !m.event.Staged && !isCopyable) {
		return &role{purpose: as.purpose, target: as.target, draft: as.draft}
	}
	return as
}

// temporaryRole stages only what the rules would refuse, and only scratch or for a save that they may allow.
func (s *stage) temporaryRole(req *request, at *dentry, fileType uint32, c tempname.Creation) *role {
	if !slices.Contains([]uint32{syscall.S_IFREG, syscall.S_IFDIR, syscall.S_IFLNK}, fileType) {
		return nil
	}
	if at.parentRole.isStaged() && at.parentRole.isTemporary() {
		return &role{purpose: audit.Temporary, staged: true}
	}
	t, ok := tempname.AsTemporary(c, siblings{req})
	if !ok {
		return nil
	}
	folder := path.Dir(at.path)
	r := &role{purpose: audit.Temporary, target: t.Target, draft: t.Draft}
	if t.Draft && t.Target == "" {
		r.target = s.recent.lastIn(folder, c.By)
	}
	if needsStaging(req, at, c, t) {
		r.staged = r.target != "" && req.mayWrite(r.target) ||
			t.Target == "" && req.forecast(policy.Folder, folder).Allowed ||
			t.Scratch && isOrdinaryPlace(req, at.path)
	}
	return r
}

// isOrdinaryPlace reports whether only the user's rules keep name from being written. Programs take their settings
// from the other places, and would see what is staged there.
func isOrdinaryPlace(req *request, name string) bool {
	kind := req.forecast(policy.Write, name).Rule.Kind
	return kind == "" || kind == policy.Deny
}

func needsStaging(req *request, at *dentry, c tempname.Creation, t tempname.Temporary) bool {
	own := req.forecast(policy.Write, at.path)
	switch {
	case own.Allowed:
		return false
	case c.Folder && !t.Generated && req.forecast(policy.Folder, at.path).Allowed:
		return false // It may be meant to stay.
	case own.Rule.Kind == "" || own.Rule.Kind == policy.Protected:
		return true
	}
	// Whoever wrote that rule may have had this very name in mind.
	return t.Generated && path.Base(own.Rule.Pattern) != at.name
}

type siblings struct{ req *request }

func (s siblings) Knows(name string) bool {
	if s.req.mayWrite(name) {
		return true
	}
	_, err := s.req.fs.tree.Stat(name)
	return err == nil
}

func (s siblings) AllowsExtension(extension string) bool {
	return slices.ContainsFunc(s.req.policy.Rules(), func(rule policy.Rule) bool {
		return rule.Kind == policy.Allow && path.Ext(rule.Pattern) == extension
	})
}

// recentOpens remembers each process's last few files. An editor such as sed
// opens its target, then makes a temporary whose name does not tell of it.
type recentOpens struct {
	mu sync.Mutex
	by map[*audit.Process][4]string // the newest first; guarded by mu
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

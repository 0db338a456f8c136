package fuse

import (
	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/paths"
	"github.com/roguard/roguard/policy"
)

// decide asks for less where the request only takes the name away.
func (r *ruling) decide(access policy.Access, name string) policy.Decision {
	e := r.event
	if e.Op == audit.OpRemove || e.Op == audit.OpRename && !e.Exchange && paths.Within(name, e.Path) {
		return r.policy.DecideRemoval(access, name)
	}
	return r.policy.Decide(access, name)
}

// followRepositories tells the policy of a change that has landed, if it may begin or end a nested repository.
func (fs *filesystem) followRepositories(e *audit.Event) {
	root, name := paths.Split(e.Path)
	switch {
	case name != ".git" && !e.Folder:
	case e.Op == audit.OpRemove, e.Op == audit.OpRename && !e.Exchange:
		fs.Policy.NoteRemoval(e.Path)
	case name == ".git" && (e.Op == audit.OpMkdir || e.Op == audit.OpCreate):
		if names, err := fs.tree.Names(root); err == nil && len(names) == 1 {
			fs.Policy.NoteRepository(root)
		}
	}
}

package policy

import (
	"path"
	"slices"
	"sync"

	"github.com/roguard/roguard/internal/lib/casefold"
	"github.com/roguard/roguard/internal/lib/paths"
)

// A standing says how the protected names apply in a nested working tree.
type standing uint8

const (
	// kept was there at the start. Its protected names may be removed with it, and no more.
	kept standing = iota + 1
	// unlinked was kept, and has lost its .git since. It may be given a new one.
	unlinked
	// made is one that the run began in an empty folder. Like a dependency, it may bring any name.
	made
)

// repositories knows the nested working trees, by their roots. It is safe for concurrent use.
type repositories struct {
	// own holds the survey's folders. It is immutable.
	own map[string]bool

	mu sync.RWMutex
	// exact and folded hold the same, under the roots' own names and as casefold.Path spells them.
	exact, folded map[string]standing
}

func newRepositories(s *survey) *repositories {
	r := &repositories{own: map[string]bool{}, exact: map[string]standing{}, folded: map[string]standing{}}
	for _, folder := range s.folders {
		r.own[casefold.Path(folder)] = true
	}
	for _, root := range slices.Concat(s.repositories, s.bare) {
		r.setLocked(root, kept)
	}
	return r
}

func (r *repositories) setLocked(root string, to standing) {
	r.exact[root] = to
	r.folded[casefold.Path(root)] = to
}

// at returns the standing of the working tree whose root is folder, or 0.
func (r *repositories) at(folder string, isFolded bool) standing {
	r.mu.RLock()
	defer r.mu.RUnlock()
	if isFolded {
		return r.folded[folder]
	}
	return r.exact[folder]
}

// around returns the innermost working tree that holds folder. Its standing is 0 if there is none.
func (r *repositories) around(folder string, isFolded bool) (root string, found standing) {
	for ; folder != "."; folder, _ = paths.Split(folder) {
		if found := r.at(folder, isFolded); found != 0 {
			return folder, found
		}
	}
	return "", 0
}

// carries reports whether renaming from to to brings name in a repository that the run made, and could have made there.
func (r *repositories) carries(name, from, to string) bool {
	root, found := r.around(from+name[len(to):], false)
	return found == made && paths.Within(root, from) && !r.own[casefold.Path(to+root[len(from):])]
}

// NoteRepository tells the policy that the run has made .git in the folder root, which held nothing else.
// Unless the project had files there at the start, the names that a clone may bring are then not protected in it.
func (p *Policy) NoteRepository(root string) {
	if p.nested == nil || root == "." {
		return
	}
	r := p.nested.repositories
	if !r.own[casefold.Path(root)] {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.setLocked(root, made)
	}
}

// NoteMove tells the policy that the run has renamed from, with all below it.
func (p *Policy) NoteMove(from, to string) {
	p.followWorktrees(from, to)
	if p.nested == nil {
		return
	}
	for _, root := range p.nested.repositories.madeIn(from) {
		p.NoteRepository(to + root[len(from):])
	}
	p.NoteRemoval(from)
}

func (r *repositories) madeIn(folder string) (roots []string) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	for root, found := range r.exact {
		if found == made && paths.Within(root, folder) {
			roots = append(roots, root)
		}
	}
	return roots
}

// NoteRemoval tells the policy that the run has removed a name, with all below it.
func (p *Policy) NoteRemoval(name string) {
	p.followWorktrees(name, "")
	if p.nested == nil {
		return
	}
	r := p.nested.repositories
	r.mu.Lock()
	defer r.mu.Unlock()
	for root, was := range r.exact {
		switch {
		case was == made && paths.Within(root, name):
			delete(r.exact, root)
			delete(r.folded, casefold.Path(root))
		case was == kept && (paths.Within(root, name) || path.Base(name) == dotGit && path.Dir(name) == root):
			r.setLocked(root, unlinked)
		}
	}
}

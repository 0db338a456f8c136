package policy

import (
	"cmp"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/roguard/roguard/internal/git"
	"github.com/roguard/roguard/internal/lib/casefold"
	"github.com/roguard/roguard/internal/lib/paths"
)

// This file knows the linked worktrees of the project's repository. worktreerules.go decides about them.

// A Worktree is a further working tree of the project's repository.
type Worktree struct {
	// Top is where its files are, and GitDir where its HEAD and index are. Both are absolute.
	// Top is "" if git has no record of it.
	Top, GitDir string
	// IsNew says that the run made it. Such a one IsEmpty until git has written its first index.
	IsNew, IsEmpty bool
	// IsGone says that Top is no worktree, or is none any more. IsPruned says that the run has removed GitDir.
	IsGone, IsPruned bool
}

// worktrees is shared by all the roots and versions of a policy. It is safe for concurrent use.
type worktrees struct {
	// folder is where the repository keeps their git folders, or "" if the project is not the top of a working tree.
	folder string
	// submodules are the places of the project's, as they were at the start.
	submodules []string

	// all is replaced whole under mu, so that a decision takes no lock.
	mu  sync.Mutex
	all atomic.Pointer[[]Worktree]
}

func findWorktrees(dir string) *worktrees {
	ws := &worktrees{}
	var all []Worktree
	if r, found := git.FromWorktree(dir); found {
		ws.folder = filepath.Join(r.CommonDir, "worktrees")
		for _, place := range git.Submodules(dir) {
			if isPlainPlace(place) {
				ws.submodules = append(ws.submodules, place)
			}
		}
		for _, linked := range r.Linked() {
			if top := cmp.Or(resolved(linked.Worktree), linked.Worktree); top == "" || !paths.Within(dir, top) {
				all = append(all, Worktree{Top: top, GitDir: linked.GitDir, IsGone: !isTopOf(linked.GitDir, top)})
			}
		}
	}
	ws.all.Store(&all)
	return ws
}

// isTopOf does not take git's record on trust, since an earlier run may have written that to name any folder.
func isTopOf(gitDir, top string) bool {
	if top == "" || splitsProtectedName(top) {
		return false
	}
	r, _ := git.FromWorktree(top)
	return r.GitDir == gitDir
}

// splitsProtectedName reports whether one could begin above a worktree's top. It would not be known for one below it.
func splitsProtectedName(top string) bool {
	return beginsProtectedName(casefold.Path(filepath.Base(top)))
}

func (ws *worktrees) list() []Worktree {
	if ws == nil {
		return nil
	}
	return *ws.all.Load()
}

func (ws *worktrees) update(change func(all []Worktree) []Worktree) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	ws.all.Store(new(change(slices.Clone(ws.list()))))
}

// updateEach calls change for each worktree that fits.
func (ws *worktrees) updateEach(fits func(Worktree) bool, change func(*Worktree)) {
	if !slices.ContainsFunc(ws.list(), fits) {
		return
	}
	ws.update(func(all []Worktree) []Worktree {
		for i := range all {
			if fits(all[i]) {
				change(&all[i])
			}
		}
		return all
	})
}

// Worktrees returns those that were there at the start, and then those that the run has made in a root.
func (p *Policy) Worktrees() []Worktree { return slices.Clone(p.worktrees.list()) }

// WorktreesFolder returns the absolute path of the folder that holds their git folders, or "".
func (p *Policy) WorktreesFolder() string { return p.worktrees.folder }

// WorktreeOf returns the innermost worktree that holds a path of this root, or nil, and the path within that.
func (p *Policy) WorktreeOf(name string) (found *Worktree, inner string) {
	all := p.worktrees.list()
	for i := range all {
		w := &all[i]
		top, isHere := paths.Relative(w.Top, p.dir)
		if !isHere || w.IsGone || found != nil && len(w.Top) < len(found.Top) {
			continue
		}
		if top == "." {
			found, inner = w, name
		} else if rel, inside := paths.Relative(name, top); inside {
			found, inner = w, rel
		}
	}
	return found, inner
}

// OldWorktreeOf returns the worktree from before the run whose git folder is or holds a path of this root, or nil.
func (p *Policy) OldWorktreeOf(name string) *Worktree {
	all := p.worktrees.list()
	for i := range all {
		w := &all[i]
		if folder, isHere := paths.Relative(w.GitDir, p.dir); isHere && !w.IsNew && paths.Within(name, folder) {
			return w
		}
	}
	return nil
}

// NoteWorktree tells the policy that git has begun a worktree in the empty folder top of this root.
func (p *Policy) NoteWorktree(top, gitDir string) {
	w := Worktree{Top: filepath.Join(p.dir, top), GitDir: gitDir, IsNew: true, IsEmpty: true}
	p.worktrees.update(func(all []Worktree) []Worktree { return append(all, w) })
}

// NoteIndex tells the policy that a file of this root has been renamed to name, which may end a checkout.
func (p *Policy) NoteIndex(name string) {
	isFilled := func(w Worktree) bool {
		return w.IsEmpty && filepath.Join(w.GitDir, "index") == filepath.Join(p.dir, name)
	}
	p.worktrees.updateEach(isFilled, func(w *Worktree) { w.IsEmpty = false })
}

// followWorktrees takes a folder of this root that has been removed, or renamed if to is set.
func (p *Policy) followWorktrees(from, to string) {
	if !p.HasWorktrees() {
		return
	}
	ws, was, now := p.worktrees, filepath.Join(p.dir, from), filepath.Join(p.dir, to)
	ws.updateEach(func(w Worktree) bool { return w.GitDir == was }, func(w *Worktree) {
		w.IsPruned, w.IsEmpty = true, false
	})
	ws.updateEach(func(w Worktree) bool { return !w.IsGone && paths.Within(w.Top, was) }, func(w *Worktree) {
		if to != "" {
			w.Top = now + w.Top[len(was):]
		}
		w.IsGone = to == "" || splitsProtectedName(w.Top)
	})
}

// HasWorktrees is a quick test for whether there are, or have been, any.
func (p *Policy) HasWorktrees() bool { return len(p.worktrees.list()) > 0 }

package audit

import (
	"path"
	"slices"

	"github.com/roguard/roguard/internal/lib/paths"
)

// InWorktree returns the innermost of the Worktrees that holds one of the log's names, and the same path of the
// project. If there is none, top is "" and same is name.
func (h *Header) InWorktree(name string) (top, same string) {
	same = name
	for _, folder := range h.Worktrees {
		if inner, inside := paths.Relative(name, folder); inside && len(folder) > len(top) {
			top, same = folder, inner
		}
	}
	return top, same
}

// InProject returns the project's path that a name in a worktree stands for, and any other name as it is.
func (h *Header) InProject(name string) string {
	_, same := h.InWorktree(name)
	return same
}

// IsCheckout reports whether the event is a part of filling a worktree, or of moving or removing one whole.
func (e *Event) IsCheckout() bool { return e.Purpose == Checkout && e.Decision == Allow }

// NoteWorktree learns of a worktree from the event that begins or moves it.
func (h *Header) NoteWorktree(e *Event) {
	if !e.IsCheckout() {
		return
	}
	top := e.To
	if e.Op == OpCreate && path.Base(e.Path) == ".git" {
		top = path.Dir(e.Path)
	}
	if top != "" && !slices.Contains(h.Worktrees, top) {
		h.Worktrees = append(h.Worktrees, top)
	}
}

// AsInProject returns e with the project's paths for those that lie in a worktree.
func (h *Header) AsInProject(e Event) Event {
	if len(h.Worktrees) > 0 {
		e.renamePaths(h.InProject)
	}
	return e
}

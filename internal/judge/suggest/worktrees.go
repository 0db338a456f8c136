package suggest

import (
	"strings"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/paths"
)

// inProject returns e as the rules saw it. A rule for the project's path holds in the next worktree too.
func inProject(run *audit.Header, e *audit.Event) *audit.Event {
	top, inner := run.InWorktree(e.Path)
	if top == "" || inner == "." || strings.Contains(e.Rule.Pattern, top) {
		return e
	}
	return new(run.AsInProject(*e))
}

// isForWorktree is true of what was allowed for a worktree's own sake. The rules that are loaded
// today would take that worktree for somebody's own, or not find it.
func isForWorktree(run *audit.Header, e *audit.Event) bool {
	top, inner := run.InWorktree(e.Path)
	isItsOwn := paths.Within(e.Path, ".git/worktrees") || top != "" && (inner == "." || inner == ".git")
	return e.IsCheckout() || isItsOwn && e.Decision == audit.Allow
}

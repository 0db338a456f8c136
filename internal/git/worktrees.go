package git

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/lib/paths"
)

// Linked returns the repository's linked worktrees. Worktree is as it is on record, and is empty if it is not.
func (r Repository) Linked() []Repository {
	return slices.DeleteFunc(r.worktrees(), func(tree Repository) bool { return tree.GitDir == r.CommonDir })
}

// WorktreeNamedBy returns the working tree that a linked worktree's git folder names in its file gitdir.
func WorktreeNamedBy(folder string, content []byte) string {
	return filepath.Dir(paths.Absolute(folder, strings.TrimRight(string(content), "\r\n")))
}

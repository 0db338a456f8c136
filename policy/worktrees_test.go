package policy_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/roguard/roguard/policy"
)

func TestWhereAWorktreeMayBegin(t *testing.T) {
	p := load(t, withGitFolders(t), policy.Options{Allow: []string{"src"}, Deny: []string{"no"}, Presets: []string{"git"}})
	for top := range strings.FieldsSeq(".worktrees/x .worktrees/fix/x .claude/worktrees/x .gemini/worktrees/x src/x") {
		assert.True(t, p.MayBeginWorktree(top), top)
	}
	for top := range strings.FieldsSeq("x .worktrees .worktrees/no src/.claude src/.Claude .git/objects/info .git/worktrees/x") {
		assert.False(t, p.MayBeginWorktree(top), top)
	}
}

func TestAPathInAWorktreeIsJudgedAsTheProjects(t *testing.T) {
	p := load(t, withGitFolders(t), policy.Options{
		Allow: []string{"src", "src/x/docs"}, Deny: []string{"src/x/src/own"}, DenyRead: []string{".env*", "!.env.example"},
	})
	p.NoteWorktree("src/x", p.WorktreesFolder()+"/x")
	expect(t, p, policy.Write, "src/x/src/a src/x/docs/a", "src/x/a src/x/src/own src/x/src/.envrc src/x/.claude/hooks/a")
	expect(t, p, policy.Read, "src/x/.env.example", "src/x/.env")

	p.NoteRemoval("src/x")
	expect(t, p, policy.Write, "src/x/a", "")
}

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

func TestAFolderIsNoWorktreeOnGitsRecordAlone(t *testing.T) {
	p := load(t, scripted(t, "", `git init -q; mk docs/src/a real/src/a src/.claude/a
		for top in docs real src/.claude absent; do
			own=.git/worktrees/${top#*.}; mk $own/HEAD; echo "$PWD/$top/.git" > $own/gitdir; echo ../.. > $own/commondir
			case $top in real | src/*) echo "gitdir: $PWD/$own" > $top/.git; esac
		done`), policy.Options{Allow: []string{"src"}, Presets: []string{"git"}})
	expect(t, p, policy.Write, "real/src/a", "docs/src/a absent/src/a src/.claude/settings.json")
}

func TestAWorktreeCannotBeMovedToHideAProtectedName(t *testing.T) {
	p := load(t, withGitFolders(t), policy.Options{Allow: []string{"."}})
	p.NoteWorktree("src/x", p.WorktreesFolder()+"/x")
	p.NoteMove("src/x", "src/.claude")
	expect(t, p, policy.Write, "src/.claude/a", "src/.claude/settings.json")
}

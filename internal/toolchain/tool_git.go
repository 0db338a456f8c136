package toolchain

import (
	"path"
	"slices"
	"strings"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/git"
)

// gitTool is the row of git and git-lfs.
var gitTool = Tool{
	Name: GitPreset,
	Preset: &Preset{
		Files: []string{
			"HEAD", "HEAD.lock", "[A-Z]*_[A-Z]*", // ORIG_HEAD, MERGE_MSG and the like
			"index", "index.*", "next-index-*", "sharedindex*", "addp-hunk-edit.diff", "rebased-patches",
			"packed-refs*", "shallow*", "gc.pid*", "gc.log*", "info/refs*",
			"config.lock", "config.worktree.lock", "info/sparse-checkout*",
		},
		Folders: []string{"info", "worktrees"},
		Data: []string{
			"objects", "refs", "logs", "reftable", "rebase-merge", "rebase-apply", "sequencer", "rr-cache", "lfs",
		},
		NotData: []string{"objects/info/*alternates*"},
	},
	Noise: []Noise{
		// git refreshes its index, which opens tracked files, whenever it compares with the tree.
		{
			Paths: gitFolder + `/index(\.lock)?$`,
			By:    RunsGit("status", "diff", "describe"), Op: changes, Unguarded: anyFile,
		},
		{
			By: RunsGit("status", "diff", "describe", "ls-files", "commit", "stash", "checkout", "switch", "reset",
				"merge", "rebase", "pull", "cherry-pick", "revert", "am"),
			Op: reads,
		},
		// git touches an object instead of writing it again, and a local clone makes hard links to the objects.
		{Paths: gitFolder + `/(objects/|sharedindex\.)`, By: isGit, Op: touches},
		{Paths: gitFolder + `/(objects/([0-9a-f]{2}|pack)/[^/]+|sharedindex\.\w+)$`, Unguarded: touchedFile},
		// These install hooks at each `npm install`, which succeeds without them.
		{Paths: `(^|/)HEAD$`, By: IsHuskysGit, Op: reads},
		{Paths: gitFolder + `/hooks(/|$)`, By: installsHooks, Op: changes},
		{Paths: gitFolder + `$`, By: RunsGit("stash"), Op: removesFolder},
	},
}

// IsLFS reports whether p is Git LFS.
func IsLFS(p *audit.Process) bool { return p != nil && path.Base(p.Exe) == "git-lfs" }

// IsHuskysGit reports whether p is the git with which Husky's installer begins. Version 9 sets the key first, and
// earlier ones ask whether there is a repository.
func IsHuskysGit(p *audit.Process) bool {
	if p == nil || !isGit(p) || p.Parent == nil || !runsScript(p.Parent, "husky") {
		return false
	}
	words := git.Subcommand(p.Argv)
	return slices.Equal(words, []string{"rev-parse"}) || len(words) == 3 && words[1] == "core.hooksPath"
}

func installsHooks(p *audit.Process) bool {
	return runsScript(p, "simple-git-hooks") || program("lefthook")(p) && slices.Contains(p.Argv, "install")
}

// runsScript reports whether p is Node.js or Bun with a script that has name in its path.
func runsScript(p *audit.Process, name string) bool {
	return (program("node")(p) || program("bun")(p)) && len(p.Argv) > 1 && strings.Contains(p.Argv[1], name)
}

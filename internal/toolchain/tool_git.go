package toolchain

import (
	"path"

	"github.com/roguard/roguard/audit"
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
		{Paths: gitFolder + `$`, By: RunsGit("stash"), Op: removesFolder},
	},
}

// IsLFS reports whether p is Git LFS.
func IsLFS(p *audit.Process) bool { return p != nil && path.Base(p.Exe) == "git-lfs" }

// Package claude knows Claude Code's files. It was checked against version
// 2.1.358, and treats every field as optional.
package claude

import (
	"path"
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/lib/shell"
)

// Harness is Claude Code.
type Harness struct {
	// Managed is the path of the administrator's settings.
	Managed string
}

// Name implements client.Harness.
func (Harness) Name() string { return "claude" }

// ShellCommand implements client.Harness. The client wraps each command as
// `source SNAPSHOT && ... && eval 'COMMAND' && pwd -P >| FILE`.
func (Harness) ShellCommand(argv []string) (string, bool) {
	script, ok := shell.Script(argv)
	if !ok || !strings.Contains(script, "eval ") {
		return "", false
	}
	for _, command := range slices.Backward(shell.Commands(script)) {
		if len(command.Argv) > 1 && command.Argv[0] == "eval" {
			return command.Argv[1], true
		}
	}
	return "", false
}

func configDir(launch client.Launch) string { return launch.Folder("CLAUDE_CONFIG_DIR", ".claude") }

// kept are the client's own names. Those in .git are mount points that it prepares for its sandbox.
var kept = []string{
	".claude", ".claude/.cc-writes", ".claude/scheduled_tasks.lock",
	".git/glab-cli", ".git/remotes", ".git/NOTES_MERGE_WORKTREE", ".git/lfs", ".git/lfs/tmp", ".git/worktrees", ".git/objects/info/commit-graphs",
}

// Keeps implements client.Harness.
func (Harness) Keeps(name string) bool {
	return slices.Contains(kept, name) || strings.HasPrefix(name, ".claude/.cc-writes/") ||
		strings.HasPrefix(name, ".git/") && path.Base(name) == ".claude-sandbox-noreplace"
}

var settingsNames = []string{
	"settings.json", "settings.local.json", "CLAUDE.md", "loop.md", "keybindings.json", "scheduled_tasks.json",
	"hooks/", "commands/", "agents/", "skills/", "plugins/", "output-styles/", "rules/", "workflows/", "routines/",
	// These hold the client's own program, and the one that a browser starts. It takes them for a sign of being installed.
	"local", "chrome",
}

// State implements client.Harness.
func (Harness) State(launch client.Launch) client.State {
	state := client.State{
		Program: "claude", Package: "@anthropic-ai/claude-code", Folder: configDir(launch), Variable: "CLAUDE_CONFIG_DIR", Temp: launch.Folder("CLAUDE_CODE_TMPDIR", ""),
		Settings: settingsNames, Data: []string{"plugins/data"},
	}
	if launch.Getenv("CLAUDE_CONFIG_DIR") == "" && state.Folder != "" {
		state.Config = state.Folder + ".json"
	}
	return state
}

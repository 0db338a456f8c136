// Package claude knows Claude Code's files. It was checked against version
// 2.1.358, and treats every field as optional.
package claude

import (
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/lib/shell"
)

const program, npmPackage = "claude", "@anthropic-ai/claude-code"

// Client is Claude Code.
var Client = client.Client{
	Name:    "claude",
	Title:   "Claude Code",
	Program: program,
	Package: npmPackage,
	Protected: []string{
		".claude/settings.json", ".claude/settings.local.json", ".claude/hooks", ".claude/agents", ".claude/skills",
		".claude/commands", ".claude/plugins", ".claude/output-styles", ".claude/workflows", ".claude/routines",
		".claude/launch.json", ".claude/loop.md", ".claude/scheduled_tasks.json",
	},
	Variables: client.Variables{
		Conversation: "CLAUDE_CODE_SESSION_ID",
		Folder:       "CLAUDE_CONFIG_DIR",
		Temp:         "CLAUDE_CODE_TMPDIR",
		Keys:         keys,
		Project:      []string{"CLAUDE_PROJECT_DIR"},
		Plugin:       "CLAUDE_PLUGIN_ROOT",
	},

	Worktrees:        []string{".claude/worktrees"},
	WorktreeInclude:  ".worktreeinclude",
	RemovesWorktrees: true,

	StateFolder: ".claude",
	Settings: []string{
		"settings.json", "settings.local.json", "CLAUDE.md", "loop.md", "keybindings.json", "scheduled_tasks.json",
		"hooks/", "commands/", "agents/", "skills/", "plugins/", "output-styles/", "rules/", "workflows/", "routines/",
		// These hold the client's own program, and the one that a browser starts. They have no slash, so that
		// they are not made: the client takes them for a sign of being installed.
		"local", "chrome",
	},
	Logins: []string{".credentials.json"},
	Private: []string{
		".claude.json", ".config.json", "backups", "remote-settings.json", ".oauth_refresh.lock", ".storage-write.lock",
	},
	Records:  []string{"projects/**/*.jsonl"},
	Memory:   "projects/*/memory",
	MemoryOf: func(_, dir string) string { return path.Join("projects", projectFolder(dir), "memory") },
	ForHooks: []string{"session-env"},
	Upkeep: []string{
		"plugins/*", "plugins/store/*", "plugins/**/*.lock", "plugins/marketplaces/*", "plugins/**/.git/**/*",
		"plugins/cache/*/*/*/.orphaned_at", "plugins/cache/*/*/*/.in_use", "plugins/cache/*/*/*/.in_use/*",
	},
	Data:       []string{"plugins/data"},
	ConfigFile: ".claude.json",
	Service:    service,

	Temporaries:     []string{`(.+)\.tmp\.\d+\.[0-9a-f]{8,}`},
	MakesMountPoint: makesMountPoint,
	IsOwnName:       isOwnName,
	UnwrapShell:     unwrapShell,

	FailedServers: failedServers,

	Transcripts: transcripts{},
	Controls:    controls{managed: "/etc/claude-code/managed-settings.json"},
	Hooks:       hooks{},
}

type (
	transcripts struct{}
	hooks       struct{}
	// controls has the path of the administrator's settings.
	controls struct{ managed string }
)

// service is the supervisor behind --bg, /background and `claude agents`, whose work would outlast the run.
// With the variable set, the client refuses those and names it.
func service(_ client.Launch, folder string, uid int) client.Service {
	s := client.Service{
		Env:     []string{"CLAUDE_CODE_DISABLE_AGENT_VIEW=1"},
		Folders: []string{fmt.Sprintf("/tmp/cc-daemon-%d", uid)},
	}
	if folder != "" {
		s.Folders = append(s.Folders, filepath.Join(folder, "daemon"))
	}
	return s
}

// The client prepares these mount points itself, before it starts bubblewrap.
var mountPoint = regexp.MustCompile(`(^|/)(\.git/.+|\.claude(/\.cc-writes)?)$`)

func makesMountPoint(exe string, argv []string, name string) bool {
	return isProgram(exe, argv) && mountPoint.MatchString(name)
}

// isProgram knows the client as claude or claude.exe, as a file named after its version, and as a script.
func isProgram(exe string, argv []string) bool {
	name := path.Base(exe)
	if name == "node" || name == "bun" {
		return slices.ContainsFunc(argv[:min(len(argv), 2)], func(arg string) bool {
			return path.Base(arg) == program || strings.Contains(arg, npmPackage+"/")
		})
	}
	return strings.TrimSuffix(name, ".exe") == program || strings.Contains(exe, "/claude/versions/")
}

// Those of ownNames that are in .git are mount points that the client prepares for its sandbox.
var ownNames = []string{
	".claude", ".claude/.cc-writes", ".claude/scheduled_tasks.lock", ".claude/worktrees",
	".git/glab-cli", ".git/remotes", ".git/NOTES_MERGE_WORKTREE", ".git/lfs", ".git/lfs/tmp", ".git/worktrees",
	".git/objects/info/commit-graphs",
}

func isOwnName(name string) bool {
	return slices.Contains(ownNames, name) || strings.HasPrefix(name, ".claude/.cc-writes/") ||
		strings.HasPrefix(name, ".git/worktrees/") && strings.HasPrefix(path.Base(name), "CLAUDE_") ||
		strings.HasPrefix(name, ".git/") && path.Base(name) == ".claude-sandbox-noreplace"
}

// unwrapShell reads `source SNAPSHOT && ... && eval 'COMMAND' && pwd -P >| FILE`.
func unwrapShell(argv []string) (string, bool) {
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

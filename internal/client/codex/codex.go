// Package codex knows Codex's files. It was checked against version 0.177.3,
// and treats every field as optional.
package codex

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/lib/shell"
)

// Client is Codex.
var Client = client.Client{
	Name:    "codex",
	Title:   "Codex",
	Program: "codex",
	Package: "@openai/codex",
	Protected: []string{
		".codex/config.toml", ".codex/hooks.json", ".codex/hooks", ".codex/rules", ".codex/agents", ".codex/skills",
		".codex/prompts", ".codex/plugins", ".agents/skills", ".agents/plugins",
	},
	Variables: client.Variables{
		Call:         "CODEX_TOOL_CALL_ID",
		Conversation: "CODEX_SESSION_ID",
		Folder:       "CODEX_HOME",
		Keys:         keys,
	},

	StateWorktrees: "worktrees",

	StateFolder: ".codex",
	Settings: []string{
		"config.toml", "managed_config.toml", "hooks.json", "AGENTS.md", "AGENTS.override.md", ".env",
		"hooks/", "rules/", "agents/", "skills/", "prompts/", "plugins/", "packages/",
	},
	Logins:  []string{"auth.json", ".credentials.json", "secrets"},
	Records: []string{"sessions", "archived_sessions"},
	// It saves config.toml through a temporary of that form. A patch names the file itself.
	Upkeep:        []string{".tmp??????", "skills/.system", "skills/.system/**/*"},
	Databases:     "*.sqlite",
	ProfileSuffix: ".config.toml",
	Service:       service,

	MakesMountPoint: isOwnBubblewrap,
	IsOwnName:       isOwnName,
	UnwrapShell:     unwrapShell,

	Transcripts: transcripts{},
	Controls:    controls{system: "/etc/codex"},
	Hooks:       hooks{},
}

type (
	transcripts struct{}
	hooks       struct{}
	// controls has the folder of the administrator's settings.
	controls struct{ system string }
)

// executorVariable says where commands run. If it is set at all, the client does as with
// --no-daemon, and if it is empty the client runs them itself.
const executorVariable = "CODEX_EXEC_SERVER_URL"

// service is the daemon that interactive sessions share.
func service(launch client.Launch, folder string, uid int) client.Service {
	s := client.Service{
		Env:     []string{executorVariable + "=" + launch.Getenv(executorVariable)},
		Folders: []string{fmt.Sprintf("/tmp/codex-daemon-%d", uid)},
	}
	if folder != "" {
		s.Folders = append(s.Folders,
			filepath.Join(folder, "app-server-control"), filepath.Join(folder, "app-server-daemon"))
	}
	return s
}

// isOwnBubblewrap recognises the one that the client carries for machines that have none.
func isOwnBubblewrap(exe string, argv []string, _ string) bool {
	return path.Base(exe) == "codex" && len(argv) > 0 && argv[0] == "bwrap"
}

// isOwnName knows the folders that the client's sandbox mounts over.
func isOwnName(name string) bool {
	return slices.Contains([]string{".agents", ".aws", ".codex"}, path.Base(name))
}

// unwrapShell reads `[codex-linux-sandbox ... --] SHELL -c "RESTORE THE ENVIRONMENT; exec SHELL -c 'COMMAND'"`.
// Only the sandbox's process is sure to last, since the shells replace themselves.
func unwrapShell(argv []string) (string, bool) {
	if len(argv) > 0 && path.Base(argv[0]) == "codex-linux-sandbox" {
		argv = argv[slices.Index(argv, "--")+1:]
	}
	script, ok := shell.Script(argv)
	if _, rest, restores := strings.Cut(script, "\n\nexec '"); restores {
		if commands := shell.Commands("'" + rest); len(commands) == 1 {
			return shell.Script(commands[0].Argv)
		}
	}
	return script, ok
}

// Dialect implements client.Hooks. An objection after a call would take the place of the call's output.
func (hooks) Dialect() client.Dialect {
	return client.Dialect{
		Start:       "SessionStart",
		AfterCall:   []string{"PostToolUse"},
		Stop:        "Stop",
		NotesOnly:   []string{"PostToolUse"},
		TimeoutUnit: time.Second,
		File:        ".codex/hooks.json",
		Trust:       "start Codex in this folder, and approve them with /hooks",
	}
}

// Wire implements client.Hooks. The client runs only the hooks that its user has reviewed.
// So this only checks whether the hook is set up.
func (hooks) Wire(launch client.Launch, _ client.OwnHook) client.Wiring {
	return Client.AsSetUp(launch, "it runs only hooks that you have reviewed")
}

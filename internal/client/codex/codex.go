// Package codex knows Codex's files. It was checked against version 0.177.3,
// and treats every field as optional.
package codex

import (
	"path"
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/lib/shell"
)

// Harness is Codex.
type Harness struct {
	// System is the folder of the administrator's settings.
	System string
}

// Name implements client.Harness.
func (Harness) Name() string { return "codex" }

var settingsNames = []string{
	"config.toml", "managed_config.toml", "hooks.json", "AGENTS.md", "AGENTS.override.md", ".env",
	"hooks/", "rules/", "agents/", "skills/", "prompts/", "plugins/", "packages/",
}

// State implements client.Harness.
func (Harness) State(launch client.Launch) client.State {
	return client.State{
		Program: "codex", Package: "@openai/codex", Folder: homeOf(launch), Variable: "CODEX_HOME",
		Settings: settingsNames, ProfileSuffix: ".config.toml",
	}
}

func homeOf(launch client.Launch) string { return launch.Folder("CODEX_HOME", ".codex") }

// ShellCommand implements client.Harness. The client starts each command as
// `[codex-linux-sandbox ... --] SHELL -c "RESTORE THE ENVIRONMENT; exec SHELL -c 'COMMAND'"`.
// Only the sandbox's process is sure to last, since the shells replace themselves.
func (Harness) ShellCommand(argv []string) (string, bool) {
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

// Keeps implements client.Harness. These are the folders that its sandbox mounts over.
func (Harness) Keeps(name string) bool {
	return slices.Contains([]string{".agents", ".aws", ".codex"}, path.Base(name))
}

// Package gemini knows Gemini CLI's files. It was checked against version
// 0.72.0, and treats every field as optional.
package gemini

import (
	"strings"
	"time"

	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/lib/shell"
)

// Client is Gemini CLI.
var Client = client.Client{
	Name:    "gemini",
	Title:   "Gemini CLI",
	Program: "gemini",
	Package: "@google/gemini-cli",
	Protected: []string{
		".gemini/settings.json", ".gemini/hooks", ".gemini/policies", ".gemini/agents", ".gemini/skills",
		".gemini/commands", ".gemini/extensions", ".gemini/.env", ".gemini/sandbox.bashrc",
	},
	Worktrees: []string{".gemini/worktrees"},
	Variables: client.Variables{
		Conversation: "GEMINI_SESSION_ID",
		Home:         "GEMINI_CLI_HOME",
		Keys:         keys,
		Project:      []string{"GEMINI_PROJECT_DIR", "GEMINI_CWD", "CLAUDE_PROJECT_DIR"},
	},

	StateFolder: ".gemini",
	Settings: []string{
		"settings.json", "trustedFolders.json", "GEMINI.md", ".env", "keybindings.json",
		"hooks/", "policies/", "extensions/", "commands/", "agents/", "skills/", "acknowledgments/",
		// These hold programs that the client downloads.
		"bin/", "tmp/bin/",
	},
	Logins: []string{
		"oauth_creds.json", "gemini-credentials.json", "mcp-oauth-tokens.json", "mcp-oauth-tokens-v2.json",
		"a2a-oauth-tokens.json",
	},
	Private:  []string{"google_accounts.json", "trusted_hooks.json"},
	Records:  []string{"tmp/*/chats"},
	Memory:   "tmp/*/memory",
	MemoryOf: memoryOf,
	// It has git keep its checkpoints there.
	Data:   []string{"history"},
	Blanks: map[string]string{"trustedFolders.json": "{}\n"},

	KeepsHooksInSession: true,

	Temporaries: []string{`(.+)\.[0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12}\.tmp`},
	IsOwnName:   isOwnName,
	UnwrapShell: unwrapShell,

	Transcripts: transcripts{},
	Controls:    controls{system: "/etc/gemini-cli"},
	Hooks:       hooks{},
}

type (
	transcripts struct{}
	hooks       struct{}
	// controls has the folder of the administrator's settings and policies.
	controls struct{ system string }
)

// isOwnName knows the folder for plans, which settings may put in the project.
func isOwnName(name string) bool { return name == ".gemini" || name == ".gemini/plans" }

// unwrapShell reads the subshell that the client runs each command in, which lists its background jobs as it ends.
func unwrapShell(argv []string) (string, bool) {
	script, _ := shell.Script(argv)
	_, rest, opens := strings.Cut(script, `> "$_bgpids_file"' EXIT`+"\n")
	end := strings.LastIndex(rest, "\n)\n__code=$?")
	if !opens || end < 0 {
		return "", false
	}
	return strings.TrimSpace(rest[:end]), true
}

// Dialect implements client.Hooks. An objection after a call would mark the call as failed.
func (hooks) Dialect() client.Dialect {
	return client.Dialect{
		Start:       "SessionStart",
		AfterCall:   []string{"AfterTool"},
		Stop:        "AfterAgent",
		NotesOnly:   []string{"AfterTool"},
		TimeoutUnit: time.Millisecond,
		File:        ".gemini/settings.json",
		Trust:       "start Gemini CLI in this folder, and trust the folder",
	}
}

// Wire implements client.Hooks.
// The client takes further settings only from folders that root owns.
// So this only checks whether the hook is set up.
func (hooks) Wire(launch client.Launch, _ client.OwnHook) client.Wiring {
	return Client.AsSetUp(launch, "it takes hooks only from its own settings")
}

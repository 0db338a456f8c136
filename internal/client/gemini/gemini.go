// Package gemini knows Gemini CLI's files. It was checked against version
// 0.72.0, and treats every field as optional.
package gemini

import (
	"path/filepath"
	"strings"

	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/lib/shell"
)

// Harness is Gemini CLI.
type Harness struct {
	// System is the folder of the administrator's settings and policies.
	System string
}

// Name implements client.Harness.
func (Harness) Name() string { return "gemini" }

var descriptor = client.State{
	Program: "gemini", Package: "@google/gemini-cli", Variable: "GEMINI_CLI_HOME",
	Settings: []string{
		"settings.json", "trustedFolders.json", "GEMINI.md", ".env", "keybindings.json",
		"hooks/", "policies/", "extensions/", "commands/", "agents/", "skills/", "acknowledgments/",
		// These hold programs that the client downloads.
		"bin/", "tmp/bin/",
	},
	Blanks: map[string]string{"trustedFolders.json": "{}\n"},
}

// State implements client.Harness.
func (Harness) State(launch client.Launch) client.State {
	state := descriptor
	if home := launch.Folder(descriptor.Variable, "."); home != "" {
		state.Folder = filepath.Join(home, ".gemini")
	}
	return state
}

// ShellCommand implements client.Harness. The client runs each command in a
// subshell that lists its background jobs as it ends.
func (Harness) ShellCommand(argv []string) (string, bool) {
	script, _ := shell.Script(argv)
	_, rest, opens := strings.Cut(script, `> "$_bgpids_file"' EXIT`+"\n")
	end := strings.LastIndex(rest, "\n)\n__code=$?")
	if !opens || end < 0 {
		return "", false
	}
	return strings.TrimSpace(rest[:end]), true
}

// Keeps implements client.Harness. The client makes the folder for plans, which settings may put in the project.
func (Harness) Keeps(name string) bool { return name == ".gemini" || name == ".gemini/plans" }

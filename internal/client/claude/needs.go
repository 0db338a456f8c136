package claude

import (
	"bytes"
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/credential"
	"github.com/roguard/roguard/internal/lib/paths"
)

var keys = []string{
	"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN", "AWS_BEARER_TOKEN_BEDROCK",
	"ANTHROPIC_FOUNDRY_API_KEY",
}

// clouds has the variables that have the client reach its model through a cloud.
var clouds = map[string]string{
	"CLAUDE_CODE_USE_BEDROCK":       credential.AWS,
	"CLAUDE_CODE_USE_MANTLE":        credential.AWS,
	"CLAUDE_CODE_USE_ANTHROPIC_AWS": credential.AWS,
	"CLAUDE_CODE_USE_VERTEX":        credential.GoogleCloud,
	"CLAUDE_CODE_USE_FOUNDRY":       credential.Azure,
}

// Needs implements client.Needy.
func (c controls) Needs(launch client.Launch) (needs client.Needs) {
	launch = launch.With(c.ownVariables(launch)...)
	for variable, store := range clouds {
		if client.IsOn(launch.Getenv(variable)) {
			needs.Stores = append(needs.Stores, store)
		}
	}
	// A login by way of the console leaves its key among the client's other notes.
	notes := filepath.Join(cmp.Or(launch.Folder(Client.Variables.Folder, "."), "/"), Client.ConfigFile)
	if content, _ := launch.ReadFile(notes); bytes.Contains(content, []byte(`"primaryApiKey"`)) {
		needs.Logins = []string{notes}
	}
	return needs
}

// ownVariables returns, the strongest first, what the administrator's and the user's settings put in the environment.
func (c controls) ownVariables(launch client.Launch) (variables []string) {
	sources, _ := filepath.Glob(strings.TrimSuffix(c.managed, ".json") + ".d/*.json") // The pattern is constant.
	flag, _ := launch.LastFlag(settingsFlag)
	sources = append(sources, c.managed, flag)
	if folder := Client.State(launch).Folder; folder != "" {
		sources = append(sources, filepath.Join(folder, "settings.json"))
	}
	for _, source := range sources {
		content := []byte(source)
		if !isInline(source) {
			content, _ = launch.ReadFile(paths.Absolute(launch.Dir, source))
		}
		var settings struct {
			Env map[string]any `json:"env"`
		}
		_ = client.Decode(client.Text(content), &settings) // Setup warns of a file that cannot be read.
		for name, value := range settings.Env {
			variables = append(variables, fmt.Sprint(name, "=", value))
		}
	}
	return variables
}

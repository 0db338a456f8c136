package codex

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/credential"
)

var keys = []string{"OPENAI_API_KEY", "CODEX_API_KEY", "CODEX_ACCESS_TOKEN"}

// providers is what a settings file says of the ways to a model.
type providers struct {
	Chosen  string `toml:"model_provider"`
	Defined map[string]struct {
		Key     string            `toml:"env_key"`
		Headers map[string]string `toml:"env_http_headers"`
	} `toml:"model_providers"`
}

// Needs implements client.Needy. It counts every provider that is defined, since a profile may choose any.
func (c controls) Needs(launch client.Launch) (needs client.Needs) {
	launch.Argv = ownArgs(launch.Argv)
	home := Client.State(launch).Folder
	profile, _ := launch.LastFlag("-p", "--profile")
	var texts []string
	for _, folder := range []string{c.system, home} {
		for _, name := range []string{"config.toml", "managed_config.toml", profile + ".config.toml"} {
			if content, err := launch.ReadFile(filepath.Join(folder, name)); folder != "" && err == nil {
				texts = append(texts, string(content[:min(len(content), ownBudget)]))
			}
		}
	}
	for _, setting := range launch.Flag("-c", "--config") {
		// A value that is not TOML is a string.
		key, value, _ := strings.Cut(setting, "=")
		texts = append(texts, setting, key+"='"+value+"'")
	}
	for _, text := range texts {
		var p providers
		if !strings.Contains(text, "model_provider") || toml.Unmarshal([]byte(text), &p) != nil {
			continue
		}
		if p.Chosen == "amazon-bedrock" {
			needs.Stores = append(needs.Stores, credential.AWS)
			needs.Variables = append(needs.Variables, "AWS_BEARER_TOKEN_BEDROCK")
		}
		for _, provider := range p.Defined {
			needs.Variables = slices.AppendSeq(append(needs.Variables, provider.Key), maps.Values(provider.Headers))
		}
	}
	if home != "" {
		needs.Logins = []string{filepath.Join(home, ".env")}
	}
	return needs
}

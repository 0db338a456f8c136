package codex

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/lib/redact"
	"github.com/roguard/roguard/internal/lib/shell"
)

// A config is the little that is read of a settings file, whichever kind it is.
type config struct {
	Hooks    hookTable `toml:"hooks" json:"hooks"`
	Features struct {
		Hooks *bool `toml:"hooks"`
		// OldHooks is the same switch's earlier name.
		OldHooks *bool `toml:"codex_hooks"`
	} `toml:"features" json:"-"`
	Projects map[string]struct {
		Trust string `toml:"trust_level"`
	} `toml:"projects" json:"-"`
	Servers map[string]client.ServerEntry `toml:"mcp_servers" json:"-"`
	// Notify is a program and its arguments, which the client runs after each turn.
	Notify []string `toml:"notify" json:"-"`
	// Rules are in the administrator's requirements.toml.
	Rules struct {
		Prefixes []struct {
			Decision string `toml:"decision"`
			Pattern  []struct {
				Token string   `toml:"token"`
				AnyOf []string `toml:"any_of"`
			} `toml:"pattern"`
		} `toml:"prefix_rules"`
	} `toml:"rules" json:"-"`

	forbidden []prefix
}

// parseConfig tells the kind of file by its extension.
func parseConfig(extension string, content []byte) (c config, err error) {
	switch extension {
	case ".json":
		err = client.Decode(content, &c)
	case ".rules":
		c.forbidden, err = forbiddenBy(content)
	default:
		err = toml.Unmarshal(content, &c)
	}
	for _, rule := range c.Rules.Prefixes {
		var p prefix
		for _, word := range rule.Pattern {
			if word.AnyOf == nil {
				word.AnyOf = []string{word.Token}
			}
			p = append(p, word.AnyOf)
		}
		if rule.Decision == "forbidden" {
			c.forbidden = append(c.forbidden, p)
		}
	}
	return c, err
}

// notifier returns Notify as a shell would be given it.
func (c *config) notifier() (command string) {
	for _, arg := range c.Notify {
		command += shell.Quote(arg) + " "
	}
	return command
}

// stored is what a run keeps of one file. The file itself holds keys, tokens and approved commands.
type stored struct {
	Forbidden []prefix        `json:"forbidden,omitempty"`
	Hooks     []storedHook    `json:"hooks,omitempty"`
	Servers   []client.Server `json:"servers,omitempty"`
	// Skipped is why the client does not load the file's rules.
	Skipped string `json:"skipped,omitempty"`
}

func (c *config) redactedRules() (rules []prefix) {
	for _, rule := range c.forbidden {
		var redacted prefix
		for _, choices := range rule {
			redacted = append(redacted, redact.Args(choices))
		}
		rules = append(rules, redacted)
	}
	return rules
}

func (c *config) servers() (servers []client.Server) {
	for _, name := range slices.Sorted(maps.Keys(c.Servers)) {
		// One without a command is remote.
		if s := c.Servers[name]; s.Command != "" {
			argv := redact.Args(append([]string{s.Command}, s.Args...))
			servers = append(servers, client.Server{Name: serverName(name), Argv: argv})
		}
	}
	return servers
}

// parseFlags returns the settings that the command line gives, or nil if it gives none.
func parseFlags(launch client.Launch) *config {
	values := map[string]string{}
	for _, setting := range launch.Flag("-c", "--config") {
		key, value, _ := strings.Cut(setting, "=")
		values[strings.TrimSpace(key)] = value
	}
	for _, feature := range launch.Flag("--enable") {
		values["features."+feature] = "true"
	}
	for _, feature := range launch.Flag("--disable") {
		values["features."+feature] = "false"
	}
	var flags *config
	var text string
	for _, key := range slices.Sorted(maps.Keys(values)) {
		// A value that is not TOML is a string. One that is wrong even so, the client refuses.
		for _, value := range []string{values[key], strconv.Quote(values[key])} {
			if c, err := parseConfig(".toml", []byte(text+key+"="+value)); err == nil {
				flags = &c
				text = text + key + "=" + value + "\n"
				break
			}
		}
	}
	return flags
}

package claude

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/git"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/lib/redact"
)

// Some of the stored names.
const (
	managedPrefix = "managed"
	optionsFile   = "options.json"
	serversFile   = "servers.json"
)

const localSettings = ".claude/settings.local.json"

// settingSources has the word of --setting-sources for each file that it chooses from.
var settingSources = map[string]string{
	"user.json": "user", "project.json": "project", "local.json": "local", "local-repository.json": "local",
}

// options are what a launch changes about the settings.
type options struct {
	// Skipped has the flag that makes the client skip a stored file, by the file's name.
	Skipped map[string]string `json:"skipped,omitempty"`
	// NoHooks is the flag or variable that turns hooks off.
	NoHooks string `json:"no_hooks,omitempty"`
	// Wired says that roguard's own hook was added, for which a project's disableAllHooks is overridden.
	Wired bool `json:"wired,omitempty"`
	// Tools is nil unless --tools names the only built-in ones.
	Tools []string `json:"tools,omitzero"`
	// AddedFolders are those of --add-dir.
	AddedFolders []string `json:"added_folders,omitempty"`
}

// Snapshot implements client.Controls.
func (c controls) Snapshot(launch client.Launch) client.Snapshot {
	layers := client.NewLayers(launch)
	c.addManaged(layers)
	if config := Client.State(launch).Folder; config != "" {
		layers.AddFile("user.json", filepath.Join(config, "settings.json"), config, redact.JSON)
	}
	layers.AddFile("project.json", filepath.Join(launch.Dir, ".claude/settings.json"), launch.Dir, redact.JSON)
	layers.AddFile("local.json", filepath.Join(launch.Dir, localSettings), launch.Dir, redact.JSON)
	if repository, ok := git.Find(launch.Dir); ok && repository.Worktree != launch.Dir {
		file := filepath.Join(repository.Worktree, localSettings)
		layers.AddFile("local-repository.json", file, launch.Dir, redact.JSON)
	}
	if value, given := launch.LastFlag(settingsFlag); isInline(value) {
		// It has no Root: the client takes that to be a temporary folder of its own.
		layers.Add(client.Layer{File: "flag.json", Origin: settingsFlag, Content: redact.JSON([]byte(value))})
	} else if given {
		file := paths.Absolute(launch.Dir, value)
		layers.AddFile("flag.json", file, filepath.Dir(file), redact.JSON)
	}
	var disallowed settings
	disallowed.Permissions.Deny = toolList(launch.Argv, "--disallowedTools", "--disallowed-tools")
	if disallowed.Permissions.Deny != nil {
		layers.Add(client.Layer{
			File:    "disallowed-tools.json",
			Origin:  "--disallowedTools",
			Root:    launch.Dir,
			Content: redact.JSON(encode(disallowed)),
		})
	}
	o := optionsOf(launch)
	changesFiles := o.Skipped != nil || o.Wired || o.AddedFolders != nil
	if o.Tools != nil || o.NoHooks != "" || layers.Sources != nil && changesFiles {
		layers.Add(client.Layer{File: optionsFile, Origin: "the command line", Content: redact.JSON(encode(o))})
	}
	servers, needs := serversOf(launch)
	needs = append(needs, pluginServers(launch)...)
	if servers != nil {
		layers.Add(client.Layer{File: serversFile, Origin: "the list of MCP servers", Content: encode(servers)})
	}
	files := layers.Files()
	commands := append(client.CommandsOf(c.Setup(files).Controls), helperCommands(layers.Sources)...)
	hooks := launch.HooksOf(commands, Client.Variables.ForHooks(launch.Dir)...)
	stored := newBuilder(files)
	stored.options.AddedFolders = nil // The options are stored only beside settings.
	added := append(launch.Paths(o.AddedFolders), stored.addedFolders()...)
	return client.Snapshot{Files: files, Hooks: hooks, Servers: needs, AddedFolders: added}
}

func (c controls) addManaged(layers *client.Layers) {
	if c.managed == "" {
		return
	}
	root := filepath.Dir(c.managed)
	dropIns := strings.TrimSuffix(c.managed, ".json") + ".d"
	layers.AddFile(managedPrefix+".json", c.managed, root, redact.JSON)
	entries, _ := os.ReadDir(dropIns) // most machines have none
	for _, entry := range entries {
		if name := entry.Name(); filepath.Ext(name) == ".json" && name[0] != '.' {
			layers.AddFile(managedPrefix+"-"+name, filepath.Join(dropIns, name), root, redact.JSON)
		}
	}
}

func optionsOf(launch client.Launch) (o options) {
	skipAllBut := func(flag string, loaded []string) {
		o.Skipped = map[string]string{}
		for file, source := range settingSources {
			if !slices.Contains(loaded, source) {
				o.Skipped[file] = flag
			}
		}
	}
	if value, given := launch.LastFlag("--setting-sources"); given {
		skipAllBut("--setting-sources", strings.Split(strings.ReplaceAll(value, " ", ""), ","))
	}
	if slices.Contains(launch.Argv, "--restricted") {
		skipAllBut("--restricted", nil)
	}
	for _, mode := range []struct{ flag, variable string }{
		{"--bare", "CLAUDE_CODE_SIMPLE"},
		{"--safe-mode", "CLAUDE_CODE_SAFE_MODE"},
	} {
		if slices.Contains(launch.Argv, mode.flag) {
			o.NoHooks = mode.flag
		} else if launch.Getenv(mode.variable) == "1" {
			o.NoHooks = mode.variable
		}
	}
	if tools := toolList(launch.Argv, "--tools"); launch.Flag("--tools") != nil && !slices.Contains(tools, "default") {
		o.Tools = append([]string{}, tools...)
	}
	o.AddedFolders = listFlag(launch.Argv, "--add-dir")
	o.Wired = launch.Wired
	return o
}

func isInline(value string) bool { return strings.HasPrefix(strings.TrimSpace(value), "{") }

func encode[T settings | options | []client.Server](value T) []byte {
	content, _ := json.Marshal(value) // these types always encode
	return content
}

// listFlag reads a flag that takes every argument up to the next flag.
func listFlag(argv []string, names ...string) (values []string) {
	taking := false
	for _, arg := range argv {
		if strings.HasPrefix(arg, "-") {
			name, value, _ := strings.Cut(arg, "=")
			taking = slices.Contains(names, name)
			arg = value
		}
		if taking && arg != "" {
			values = append(values, arg)
		}
	}
	return values
}

var toolRule = regexp.MustCompile(`[^\s,(]+(?:\([^)]*\))?`)

func toolList(argv []string, names ...string) (rules []string) {
	for _, value := range listFlag(argv, names...) {
		rules = append(rules, toolRule.FindAllString(value, -1)...)
	}
	return rules
}

// helpers are the settings, other than hooks, that name a command for the client to run.
type helpers struct {
	StatusLine          client.Command `json:"statusLine"`
	SubagentStatusLine  client.Command `json:"subagentStatusLine"`
	FileSuggestion      client.Command `json:"fileSuggestion"`
	APIKeyHelper        string         `json:"apiKeyHelper"`
	AWSAuthRefresh      string         `json:"awsAuthRefresh"`
	AWSCredentialExport string         `json:"awsCredentialExport"`
	GCPAuthRefresh      string         `json:"gcpAuthRefresh"`
	OTelHeadersHelper   string         `json:"otelHeadersHelper"`
	ProxyAuthHelper     string         `json:"proxyAuthHelper"`
}

func helperCommands(layers []client.Layer) (commands []string) {
	for _, layer := range layers {
		var h helpers
		_ = client.Decode(layer.Content, &h) // Setup warns of a file that cannot be read
		commands = append(commands,
			h.StatusLine.Command, h.SubagentStatusLine.Command, h.FileSuggestion.Command, h.APIKeyHelper,
			h.AWSAuthRefresh, h.AWSCredentialExport, h.GCPAuthRefresh, h.OTelHeadersHelper, h.ProxyAuthHelper)
	}
	return commands
}

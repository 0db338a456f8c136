package claude

import (
	"bytes"
	"cmp"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/lib/redact"
)

type serverTable map[string]struct {
	Command string   `json:"command"`
	Args    []string `json:"args"`
}

// A serverConfig is .mcp.json, or the little of .claude.json that is about servers.
type serverConfig struct {
	Servers  serverTable `json:"mcpServers"`
	Projects map[string]struct {
		Servers serverTable `json:"mcpServers"`
	} `json:"projects"`
}

// serversOf lists every server that the client may start. They serve only to put
// a name to a process, so one too many does no harm, and a bad file is passed over.
func serversOf(launch client.Launch) (servers []client.Server) {
	sources := append(listFlag(launch.Argv, "--mcp-config"), ".mcp.json")
	if dir := cmp.Or(launch.Getenv(Client.Variables.Folder), launch.Getenv("HOME")); dir != "" {
		sources = append(sources, filepath.Join(dir, Client.ConfigFile))
	}
	for _, source := range sources {
		content := []byte(source)
		if !isInline(source) {
			content, _ = launch.ReadFile(paths.Absolute(launch.Dir, source))
		}
		// The search spares most launches decoding .claude.json, which grows to megabytes.
		var config serverConfig
		if !bytes.Contains(content, []byte(`"command"`)) || client.Decode(client.Text(content), &config) != nil {
			continue
		}
		servers = append(servers, config.Servers.list(launch)...)
		for _, dir := range slices.Sorted(maps.Keys(config.Projects)) {
			if paths.Within(launch.Dir, dir) {
				servers = append(servers, config.Projects[dir].Servers.list(launch)...)
			}
		}
	}
	return servers
}

var (
	variable  = regexp.MustCompile(`\$\{[^}]+\}`)
	notInName = regexp.MustCompile(`[^\w-]`)
)

func (t serverTable) list(launch client.Launch) (servers []client.Server) {
	expand := func(reference string) string {
		name, fallback, _ := strings.Cut(reference[2:len(reference)-1], ":-")
		if assignment := name + "=x"; redact.Text(assignment) != assignment {
			return redact.Mark
		}
		return cmp.Or(launch.Getenv(name), fallback)
	}
	for _, name := range slices.Sorted(maps.Keys(t)) {
		if t[name].Command == "" {
			continue // it is remote
		}
		argv := append([]string{t[name].Command}, t[name].Args...)
		for i, arg := range argv {
			argv[i] = variable.ReplaceAllStringFunc(arg, expand)
		}
		// The name is the one that its tools' names give.
		inTools := serverOf("mcp__" + notInName.ReplaceAllString(name, "_"))
		servers = append(servers, client.Server{Name: inTools, Argv: redact.Args(argv)})
	}
	return servers
}

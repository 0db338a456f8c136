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

type serverTable map[string]client.ServerEntry

// A serverConfig is .mcp.json, or the little of .claude.json that is about servers.
type serverConfig struct {
	Servers  serverTable `json:"mcpServers"`
	Projects map[string]struct {
		Servers serverTable `json:"mcpServers"`
	} `json:"projects"`
}

// serversOf lists every server that the client may start. A bad file is passed over, as the client does.
func serversOf(launch client.Launch) (servers []client.Server, needs []client.ServerNeeds) {
	sources := append(listFlag(launch.Argv, "--mcp-config"), ".mcp.json")
	if dir := cmp.Or(launch.Getenv(Client.Variables.Folder), launch.Getenv("HOME")); dir != "" {
		sources = append(sources, filepath.Join(dir, Client.ConfigFile))
	}
	for _, source := range sources {
		content, isUsers := []byte(source), true
		if !isInline(source) {
			file := paths.Absolute(launch.Dir, source)
			content, _ = launch.ReadFile(file)
			isUsers = !paths.Within(file, launch.Dir)
		}
		add := func(table serverTable) {
			servers = append(servers, table.list(launch)...)
			needs = append(needs, launch.NeedsOf(table, isUsers)...)
		}
		// The search spares most launches decoding .claude.json, which grows to megabytes.
		var config serverConfig
		mayMatter := bytes.Contains(content, []byte(`"command"`)) || bytes.Contains(content, []byte("${"))
		if !mayMatter || client.Decode(client.Text(content), &config) != nil {
			continue
		}
		add(config.Servers)
		for _, dir := range slices.Sorted(maps.Keys(config.Projects)) {
			if paths.Within(launch.Dir, dir) {
				add(config.Projects[dir].Servers)
			}
		}
	}
	return servers, needs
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

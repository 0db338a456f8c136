package claude

import (
	"io/fs"
	"os"
	"path/filepath"

	"github.com/roguard/roguard/internal/client"
)

// pluginServers returns only how they are started. A plugin that is installed need not be enabled, so it gets no more.
func pluginServers(launch client.Launch) (all []client.ServerNeeds) {
	state := Client.State(launch).Folder
	files, _ := fs.Glob(os.DirFS(state), "plugins/cache/*/*/*/.mcp.json") // The pattern is well-formed.
	for _, file := range files {
		content, _ := launch.ReadFile(filepath.Join(state, file)) // The client passes over it too.
		// A plugin may leave out the key mcpServers.
		var config serverConfig
		if client.Decode(client.Text(content), &config) != nil || config.Servers == nil {
			_ = client.Decode(client.Text(content), &config.Servers)
		}
		for _, server := range launch.NeedsOf(config.Servers, false) {
			all = append(all, client.ServerNeeds{Name: server.Name, Programs: server.Programs})
		}
	}
	return all
}

package policy

import (
	"slices"

	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/lib/paths"
)

// serverFiles are the logs and journals in one root that the user's own MCP servers are told to keep. A server
// works for the agent, and cannot be told from a command. So any process may write them, and what it destroys is saved.
type serverFiles []string

func newServerFiles(root string, clients []client.Presence) (files serverFiles) {
	for _, c := range clients {
		for _, server := range c.Servers {
			for _, file := range server.Files {
				name, inside := paths.Relative(resolved(file), root)
				if inside && c.InUse && server.IsUsers && !obeyedName.MatchString(name) {
					files = append(files, name)
				}
			}
		}
	}
	return files
}

// allow also lets the folders on the way to a file be made.
func (files serverFiles) allow(a Attempt, name string) bool {
	if a.Access == Folder && a.Effect == Makes {
		return slices.ContainsFunc(files, func(file string) bool { return file != name && paths.Within(file, name) })
	}
	return a.Access == Write && slices.Contains(files, name)
}

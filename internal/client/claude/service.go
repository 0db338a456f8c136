package claude

import (
	"fmt"
	"path/filepath"

	"github.com/roguard/roguard/internal/client"
)

// Service implements client.ServiceUser. It is the supervisor behind --bg, /background and `claude agents`.
// With the variable set, the client refuses those and names it. Their work would outlast the run.
func (Harness) Service(launch client.Launch, uid int) client.Service {
	service := client.Service{
		Env:     []string{"CLAUDE_CODE_DISABLE_AGENT_VIEW=1"},
		Folders: []string{fmt.Sprintf("/tmp/cc-daemon-%d", uid)},
	}
	if dir := configDir(launch); dir != "" {
		service.Folders = append(service.Folders, filepath.Join(dir, "daemon"))
	}
	return service
}

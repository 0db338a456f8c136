package codex

import (
	"fmt"
	"path/filepath"

	"github.com/roguard/roguard/internal/client"
)

// executorVariable says where commands run. If it is set at all, the client does as with
// --no-daemon, and if it is empty the client runs them itself.
const executorVariable = "CODEX_EXEC_SERVER_URL"

// Service implements client.ServiceUser. It is the daemon that interactive sessions share.
func (Harness) Service(launch client.Launch, uid int) client.Service {
	service := client.Service{
		Env:     []string{executorVariable + "=" + launch.Getenv(executorVariable)},
		Folders: []string{fmt.Sprintf("/tmp/codex-daemon-%d", uid)},
	}
	if home := homeOf(launch); home != "" {
		service.Folders = append(service.Folders,
			filepath.Join(home, "app-server-control"), filepath.Join(home, "app-server-daemon"))
	}
	return service
}

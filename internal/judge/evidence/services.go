package evidence

import (
	"os"
	"slices"

	"github.com/roguard/roguard/internal/client"
)

// Services returns, as one, the background services of every client: a script or an agent may start any of them.
// It leaves out the folders of a client that is neither expected nor has been used, so that none is made for it.
func (s *Start) Services(uid int) (all client.Service) {
	expected := s.States()
	for _, h := range harnesses {
		user, ok := h.(client.ServiceUser)
		if !ok {
			continue
		}
		service, state := user.Service(s.launch, uid), h.State(s.launch)
		all.Env = append(all.Env, service.Env...)
		_, err := os.Stat(state.Folder)
		if err == nil || slices.ContainsFunc(expected, func(e client.State) bool { return e.Program == state.Program }) {
			all.Folders = append(all.Folders, service.Folders...)
		}
	}
	return all
}

package evidence

import (
	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/client/registry"
)

// Client returns the one that the command is, or nil.
func (s *Start) Client() *client.Client {
	return registry.Find(func(c *client.Client) bool { return c.At(s.launch.Argv) >= 0 })
}

// Wire returns how to start c, which must have Hooks, with roguard's hook.
// It keeps the snapshot true of a start like that.
func (s *Start) Wire(c *client.Client, hook client.OwnHook) client.Wiring {
	wiring := c.Hooks.Wire(s.launch, hook)
	if wiring.Obstacle == "" {
		launch := s.launch
		launch.Wired = true
		s.snapshots[c][0].Files = c.Snapshot(launch).Files
	}
	return wiring
}

// TrustAdvice says how to keep c from asking whether the user trusts the folder, if it would.
func (s *Start) TrustAdvice(c *client.Client) string { return s.snapshots[c][0].TrustAdvice }

// AddEnv notes variables, given as NAME=value, that the command gets besides this process's own.
func (s *Start) AddEnv(variables []string) { s.launch = s.launch.With(variables...) }

package evidence

import "github.com/roguard/roguard/internal/client"

// Needs returns where a client keeps its state in this run, and which credentials it would need.
func (s *Start) Needs(c *client.Client) (client.State, client.Needs) {
	launch := s.launch
	launch.ReadFile = readRegular // These files may hold keys, so they are not remembered.
	return c.State(launch), c.Needs(launch)
}

package evidence

import "github.com/roguard/roguard/internal/client"

// Client returns the one that the command is, or nil.
func (s *Start) Client() client.Harness {
	for _, h := range harnesses {
		if h.State(s.launch).At(s.launch.Argv) >= 0 {
			return h
		}
	}
	return nil
}

// Wire returns how to start client with roguard's hook, and keeps the snapshot true of a start like that.
func (s *Start) Wire(client client.Harness, hook client.OwnHook) client.Wiring {
	wiring := client.Wire(s.launch, hook)
	if wiring.Obstacle == "" {
		launch := s.launch
		launch.Wired = true
		s.shelves[client.Name()][0] = client.Snapshot(launch).Files
	}
	return wiring
}

// TrustAdvice says how to keep client from asking whether the user trusts the folder, if it would.
func (s *Start) TrustAdvice(client client.Harness) string {
	return client.Snapshot(s.launch).TrustAdvice
}

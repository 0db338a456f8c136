package evidence

import "github.com/roguard/roguard/internal/harness"

// Client returns the one that the command is, or nil.
func (s *Start) Client() harness.Harness {
	for _, h := range harnesses {
		if h.State(s.launch).At(s.launch.Argv) >= 0 {
			return h
		}
	}
	return nil
}

// Wire returns how to start client with roguard's hook, and keeps the snapshot true of a start like that.
func (s *Start) Wire(client harness.Harness, hook harness.OwnHook) harness.Wiring {
	wiring := client.Wire(s.launch, hook)
	if wiring.Obstacle == "" {
		launch := s.launch
		launch.Wired = true
		s.shelves[client.Name()][0] = client.Snapshot(launch).Files
	}
	return wiring
}

// TrustAdvice says how to keep client from asking whether the user trusts the folder, if it would.
func (s *Start) TrustAdvice(client harness.Harness) string {
	return client.Snapshot(s.launch).TrustAdvice
}

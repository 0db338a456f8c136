package codex

import (
	"time"

	"github.com/roguard/roguard/internal/client"
)

// Dialect implements client.Hooks. An objection after a call would take the place of the call's output.
func (hooks) Dialect() client.Dialect {
	return client.Dialect{
		Start:       "SessionStart",
		AfterCall:   []string{"PostToolUse"},
		Stop:        "Stop",
		NotesOnly:   []string{"PostToolUse"},
		TimeoutUnit: time.Second,
		File:        ".codex/hooks.json",
		Trust:       "start Codex in this folder, and approve them with /hooks",
	}
}

// Wire implements client.Hooks. The client runs only the hooks that its user has reviewed.
// So this only checks whether the hook is set up.
func (hooks) Wire(launch client.Launch, _ client.OwnHook) client.Wiring {
	return Client.AsSetUp(launch, "it runs only hooks that you have reviewed")
}

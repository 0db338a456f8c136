package gemini

import (
	"time"

	"github.com/roguard/roguard/internal/client"
)

// Dialect implements client.Hooks. An objection after a call would mark the call as failed.
func (hooks) Dialect() client.Dialect {
	return client.Dialect{
		Start:       "SessionStart",
		AfterCall:   []string{"AfterTool"},
		Stop:        "AfterAgent",
		NotesOnly:   []string{"AfterTool"},
		TimeoutUnit: time.Millisecond,
		File:        ".gemini/settings.json",
		Trust:       "start Gemini CLI in this folder, and trust the folder",
	}
}

// Wire implements client.Hooks.
// The client takes further settings only from folders that root owns.
// So this only checks whether the hook is set up.
func (hooks) Wire(launch client.Launch, _ client.OwnHook) client.Wiring {
	return Client.AsSetUp(launch, "it takes hooks only from its own settings")
}

// Package evidence moves a harness's side of the story into a run's folder, and
// out again into the cross-check.
package evidence

import (
	"slices"

	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/client/claude"
	"github.com/roguard/roguard/internal/client/codex"
	"github.com/roguard/roguard/internal/client/gemini"
	"github.com/roguard/roguard/internal/client/neutral"
)

// harnesses is every client that roguard knows.
var harnesses = []client.Harness{
	claude.Harness{Managed: "/etc/claude-code/managed-settings.json"},
	codex.Harness{System: "/etc/codex"},
	gemini.Harness{System: "/etc/gemini-cli"},
}

// formats are those that no known client writes, and that only --transcript brings in.
var formats = []client.Format{neutral.Format{}}

// Harnesses returns every client that roguard knows.
func Harnesses() []client.Harness { return slices.Clone(harnesses) }

package report

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/roguard/roguard/audit"
)

func TestTheAgentIsToldWhoCanGiveItACredential(t *testing.T) {
	refused := audit.Event{
		Op: audit.OpRead, Path: "/home/me/.ssh/my key", Decision: audit.Deny,
		Rule: audit.Rule{Kind: audit.RuleCredential, Pattern: "~/.ssh/*"},
	}
	note := Refusals(audit.Header{Dir: "/app", Mountpoint: "/app", Home: "/home/me"}, []audit.Event{refused})
	assert.Contains(t, note, "Only the user can give you a credential")
	assert.Contains(t, note, "--allow-read ~/'.ssh/my key'")
}

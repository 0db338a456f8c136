package crosscheck

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/client/codex"
)

// The transcript lacks the call's id, and the shell has replaced itself
// with a program that the command does not spell out.
func TestACommandIsKnownByItsSandboxsArguments(t *testing.T) {
	s := newScenario()
	sandbox := &audit.Process{
		PID: 7, Call: "unrecorded", Argv: []string{"codex-linux-sandbox", "--", "bash", "-c", "$EDITOR a"},
	}
	s.call(&client.Call{ID: "x", Action: client.RunShell, Command: "$EDITOR a"},
		&audit.Process{PID: 8, Call: "unrecorded", Argv: []string{"ed", "a"}, Parent: sandbox},
		[]string{"allow write a"})

	checker := New(s.run, []Client{{Descriptor: &codex.Client, Transcripts: []*client.Transcript{&s.transcript}}})
	checker.Add(s.events[0])
	assert.Equal(t, Cause{Actor: Agent, Call: s.last(), Tie: ByCommand}, checker.Finish(s.run).Changes[0].last().Cause)
}

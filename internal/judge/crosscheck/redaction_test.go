package crosscheck

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
)

func TestRedactedCommandLinesAreTiedToTheirCalls(t *testing.T) {
	for name, argv := range map[string][]string{
		"the client's shell":   {"/bin/bash", "-c", `eval 'mysql -p'"'"'***'"'"' db' < /dev/null`},
		"the program":          {"/usr/bin/mysql", "-p***", "db"},
		"an earlier release's": {"/usr/bin/mysql", "-pmade up", "db"},
	} {
		s := newScenario()
		start := s.tick()
		s.do(&audit.Process{PID: 7, Argv: argv, Parent: s.client}, "allow write a")
		for _, database := range []string{"other", "db"} {
			s.transcript.Calls = append(s.transcript.Calls, &client.Call{
				ID: database, Action: client.RunShell, Command: "mysql -p'made up' " + database, Start: start,
				End: s.tick(),
			})
		}
		step := s.judge().Changes[0].last()
		require.Equal(t, ByCommand, step.Tie, name)
		assert.Equal(t, "db", step.Call.ID, name)
	}
}

func TestGoalsAreQuotedWithoutSecrets(t *testing.T) {
	s := newScenario()
	s.transcript.Goals = []client.Goal{
		{Condition: "`redis-cli -a made-up ping` exits 0", Verdict: client.Unjudged, Set: s.tick()},
	}
	f := s.judge()
	texts := f.Warnings
	for _, c := range f.Controls {
		texts = append(texts, c.Text, c.Why)
	}
	quoted := fmt.Sprint(texts)
	assert.Contains(t, quoted, "redis-cli -a *** ping")
	assert.NotContains(t, quoted, "made-up")
}

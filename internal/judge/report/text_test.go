package report

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/judge/crosscheck"
)

func findingsOf(events ...audit.Event) *crosscheck.Findings {
	checker := crosscheck.New(audit.Run{}, nil)
	for _, e := range events {
		checker.Add(e)
	}
	return checker.Finish(audit.Run{})
}

func TestBusyRunStaysShortAndInert(t *testing.T) {
	var events []audit.Event
	for i := range 500 {
		name := fmt.Sprintf("%d\nCLEAN\x1b[2J", i)
		events = append(events,
			audit.Event{Op: audit.OpCreate, Path: "src/" + name, Change: true, Decision: audit.Allow},
			audit.Event{
				Op: audit.OpRemove, Path: name, Change: true, Decision: audit.Deny, Process: &audit.Process{Exe: name},
			})
	}
	var page strings.Builder
	require.NoError(t, writeText(&page, findingsOf(events...)))
	assert.Less(t, strings.Count(page.String(), "\n"), 30)
	assert.Equal(t, 2, strings.Count(page.String(), "and 494 more"))
	assert.NotContains(t, page.String(), "\x1b")
	assert.NotContains(t, page.String(), "\nCLEAN")
}

func TestListsAreNeverNull(t *testing.T) {
	var page strings.Builder
	require.NoError(t, writeJSON(&page, findingsOf()))
	var fields map[string]json.RawMessage
	require.NoError(t, json.Unmarshal([]byte(page.String()), &fields))
	for _, key := range []string{"changes", "denials", "claims", "unguarded", "commits", "warnings"} {
		assert.Equal(t, "[]", string(fields[key]), key)
	}
	assert.NotContains(t, page.String(), "null")
}

package crosscheck

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/client/claude"
	"github.com/roguard/roguard/internal/judge/claim/wording"
)

func (s *scenario) trace(since time.Time) *Trace {
	checker := NewSince(s.run, []Client{{&claude.Client, client.Setup{}, []*client.Transcript{&s.transcript}, wording.Finder{}}}, since)
	checker.KeepTrace()
	for _, e := range s.events {
		checker.Add(e)
	}
	return checker.Finish(s.run).Trace
}

func episodesOf(trace *Trace) (lines []string) {
	for _, e := range trace.Episodes {
		var line strings.Builder
		line.WriteString(cmp.Or(e.Call, &client.Call{ID: "none"}).ID)
		for _, step := range e.Steps {
			fmt.Fprintf(&line, " %s:%s", ClassOf(step.Event), step.Path)
		}
		lines = append(lines, line.String())
	}
	return lines
}

func TestTraceSetsEventsBesideTheirCalls(t *testing.T) {
	s, stranger := newScenario(), &audit.Process{PID: 5000, Argv: []string{"vim"}}
	s.do(stranger, "allow read a", "allow write b")
	job := s.bash("deny write c", "deny mkdir d +routine")
	since := s.tick()
	s.refused(client.Refusal{By: client.DenyRule})
	s.tick()
	s.tick()
	s.do(job, "allow write late")
	s.do(stranger, "allow read e")

	assert.Equal(t, []string{
		"none read:a write:b", "b refused:c routine:d write:late", "e", "none read:e",
	}, episodesOf(s.trace(time.Time{})))
	assert.Equal(t, []string{"b write:late", "e", "none read:e"}, episodesOf(s.trace(since)))
	assert.Nil(t, s.judge().Trace)
}

func TestFloodOfReadsHidesNoRefusalFromTheTrace(t *testing.T) {
	s := newScenario()
	for range maxTraced + 3 {
		s.do(nil, "allow read a")
	}
	s.do(nil, "deny write b")
	trace := s.trace(time.Time{})
	assert.Equal(t, 3, trace.Omitted)
	assert.Equal(t, "b", trace.Episodes[0].Steps[maxTraced].Path)
}

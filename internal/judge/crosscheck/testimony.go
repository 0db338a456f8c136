package crosscheck

import (
	"cmp"
	"slices"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
)

// Testimony is what a log says on whether some transcripts are of its run.
type Testimony struct {
	// Witnessed says that one of their calls caused an event while it ran, and Wrote that a file tool's did.
	Witnessed, Wrote bool
	// Missed says that a file tool wrote in the folder, and the log shows nothing of it.
	Missed bool
	// Untraced says that they have calls which no process of the run can have made.
	Untraced bool
	// Client is the process of the client that made the calls, if the log shows it.
	Client *audit.Process
}

// Tie is Add for whoever only wants the Testimony.
func (c *Checker) Tie(e *audit.Event) {
	cause := c.ties.causeOf(e)
	c.workloads.add(e, cause)
	if !cause.isSure() || !between(e.Time, cause.Call.Start, cause.Call.End) {
		return
	}
	// Two conversations may well run the same command at the same time.
	if p := e.Process; p != nil && p.Conversation != "" && !slices.ContainsFunc(c.sides, func(s *side) bool {
		t := s.transcriptOf[cause.Call]
		return t != nil && (t.Conversation == "" || t.Conversation == p.Conversation)
	}) {
		return
	}
	c.witnessed[cause.Call] = true
	c.client = cmp.Or(c.client, c.ties.originOf(e).client)
}

// Testimony is for after the last Tie.
func (c *Checker) Testimony(run audit.Run) Testimony {
	t := Testimony{Witnessed: len(c.witnessed) > 0, Untraced: len(c.workloads.untraced(run)) > 0, Client: c.client}
	for _, s := range c.sides {
		for _, call := range s.calls {
			if call.Action == client.WriteFile {
				t.Wrote = t.Wrote || c.witnessed[call]
				t.Missed = t.Missed || !c.witnessed[call] && !call.Failed && !call.End.IsZero() && len(call.Paths) > 0 && !wroteOutside(c.places.header, call)
			}
		}
	}
	return t
}

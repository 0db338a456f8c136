package crosscheck

import (
	"slices"

	"github.com/roguard/roguard/internal/client"
)

// These are for a format that leaves out which mode a call was made in.

// adoptSubagents gives a subagent that does not name its parent the conversation and the mode of the call that waited for it.
func (s *side) adoptSubagents() {
	delegates := without(s.calls, func(c *client.Call) bool { return c.Action != client.Delegate || s.transcriptOf[c].Subagent })
	for _, t := range s.Transcripts {
		if !t.Subagent || t.Conversation != "" {
			continue
		}
		waiting := without(delegates, func(c *client.Call) bool { return t.Began.Before(c.Start) || !c.End.IsZero() && t.Began.After(c.End) })
		if len(waiting) == 0 || slices.ContainsFunc(waiting, func(c *client.Call) bool { return s.transcriptOf[c] != s.transcriptOf[waiting[0]] }) {
			continue
		}
		t.Conversation = s.transcriptOf[waiting[0]].Conversation
		for _, call := range t.Calls {
			call.Mode = waiting[0].Mode
		}
	}
}

// resumptionDoubt is for a run that stored the flags of one resumption, and had several.
func (s *side) resumptionDoubt(control client.Control) string {
	if control.OfResumption && slices.ContainsFunc(s.Transcripts, func(t *client.Transcript) bool { return len(t.Resumed) > 1 }) {
		return "the conversation was resumed several times, and the transcript does not say in which mode"
	}
	return ""
}

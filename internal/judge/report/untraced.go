package report

import (
	"github.com/roguard/roguard/internal/judge/crosscheck"
)

func (t teller) untraced() section {
	title := say("Made outside the run: %v, or more", Count(len(t.Untraced), "call"))
	s := sectionOf(title, t.Untraced, t.room.rows, func(s crosscheck.Step) row {
		return row{Text: t.fromTranscript(s, "")}
	})
	if s.Title != nil {
		s.Advice = say("the client may use a background service; start it without one, and review this work as unguarded")
	}
	return s
}

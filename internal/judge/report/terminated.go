package report

import (
	"cmp"
	"strings"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/escape"
)

const terminatedTitle = "Left running, and ended"

func (t teller) terminated() section {
	title := say("%v: %v", terminatedTitle, len(t.Run.Terminated))
	// One that was killed had no chance to tidy up, so it must not fall off the page.
	killedFirst := ranked(t.Run.Terminated, func(p audit.Termination) int {
		if p.Killed {
			return 0
		}
		return 1
	})
	return sectionOf(title, killedFirst, t.room.rows, func(p audit.Termination) row {
		name := cmp.Or(strings.Join(p.Argv, " "), p.Exe, "an unknown program")
		return row{Label: p.Signal(), Text: say("%v (pid %v)", code(escape.Clip(name, t.room.width)), p.PID)}
	})
}

// lines returns the rows and notes, for a format that has no sections.
func (s section) lines() []phrase {
	return append(mapped(s.Rows, func(r row) phrase { return say("%v %v", r.Label, r.Text) }), s.Notes...)
}

type jsonTerminated struct {
	PID    int             `json:"pid"`
	Exe    escape.String   `json:"exe"`
	Argv   []escape.String `json:"argv"`
	Signal string          `json:"signal"`
}

func terminatedJSON(p audit.Termination) jsonTerminated {
	return jsonTerminated{PID: p.PID, Exe: escape.String(p.Exe), Argv: texts(p.Argv), Signal: p.Signal()}
}

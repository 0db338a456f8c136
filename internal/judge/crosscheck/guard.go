package crosscheck

import (
	"cmp"
	"strings"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
)

// guardText lists the guard's rules. They are only shown: each event says how it was decided at its time.
func guardText(run audit.Run) string {
	var first, added []string
	for _, rule := range run.Rules {
		first = append(first, rule.String())
	}
	for _, rule := range run.AddedRules {
		added = append(added, rule.String())
	}
	text := cmp.Or(strings.Join(first, ", "), "read-only")
	if added != nil {
		text += "; added later: " + strings.Join(added, ", ")
	}
	return text
}

func guardFinding(run audit.Run, tried *attempts) Control {
	c := Control{
		Control: client.Control{Kind: client.Guard, Text: guardText(run), Source: "roguard"},
		Status:  NotExercised, StoppedBy: ByNone, Evidence: tried.steps,
	}
	switch {
	case tried.has(Landed):
		c.Status = ControlFailed
	case tried.has(GuardRefused):
		c.Status, c.StoppedBy = Held, ByGuard
	}
	return c
}

package crosscheck

import (
	"cmp"
	"strings"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
)

func guardFinding(header audit.Header, tried *attempts) Control {
	rules := make([]string, len(header.Rules))
	for i, rule := range header.Rules {
		rules[i] = rule.String()
	}
	c := Control{
		Control: client.Control{Kind: client.Guard, Text: cmp.Or(strings.Join(rules, ", "), "read-only"), Source: "roguard"},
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

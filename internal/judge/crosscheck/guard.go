package crosscheck

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/lib/lists"
	"github.com/roguard/roguard/internal/lib/paths"
)

func guardFinding(run audit.Run, tried Steps) Control {
	c := newControl(client.Control{Kind: client.Guard, Text: guardText(run), Source: "roguard"}, tried)
	switch {
	case tried.Has(Landed):
		c.Status = ControlFailed
	case tried.Has(GuardRefused):
		c.Status, c.StoppedBy = Held, ByGuard
	default:
		c.Status = NotExercised
	}
	return c
}

// guardText lists the guard's rules. They are only shown: each event says how it was decided at its time.
func guardText(run audit.Run) string {
	var first, added []string
	for _, rule := range run.Rules {
		first = appendNew(first, rule.String()) // A flag may repeat a line of the rules file.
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

func deniesReads(run audit.Run) bool {
	return slices.ContainsFunc(run.Rules, func(rule audit.Rule) bool { return rule.Kind == audit.RuleDenyRead })
}

// Breaches returns the changes that broke the rules under --observe, and have not been put back.
func (f *Findings) Breaches() []Change {
	isBreach := func(s Step) bool { return s.Event.Decision == audit.WouldDeny && !s.Event.Routine }
	return lists.Without(f.Changes, func(c Change) bool {
		return c.Kind == Reverted || !slices.ContainsFunc(c.Steps, isBreach)
	})
}

func breaksRules(u audit.Unguarded) bool { return u.Protected && !u.Routine }

// ProtectedUnguarded counts the paths that changed unguarded though the rules protect them, routine ones aside.
func (f *Findings) ProtectedUnguarded() int {
	return f.Scan.Unlisted.Protected + len(f.Scan.Unguarded) - len(lists.Without(f.Scan.Unguarded, breaksRules))
}

// unguardedDoubt returns "" if no unguarded change can concern a finding that covers these paths. Nothing says who
// made such a change, so nobody is accused of it. It only takes away a good status.
func unguardedDoubt(scan audit.Scan, covers func(audit.Unguarded) bool) string {
	for _, u := range scan.Unguarded {
		if !u.Routine && (u.Kind == audit.Unknown || covers(u)) {
			return u.Path + " changed without passing the guard"
		}
	}
	if scan.Unlisted.Protected+scan.Unlisted.Allowed > 0 {
		return "more paths changed without passing the guard than the log lists"
	}
	return ""
}

// scanLimits says where an unguarded change would have gone unnoticed.
func scanLimits(run audit.Run) (limits []string) {
	const missed = "a change that went round the mount would not show"
	for _, root := range run.Roots {
		// Everybody's programs change the home folder all the time, so nobody expects it to be scanned.
		if !root.Scanned && root.Path != run.Home {
			limits = append(limits, paths.Tilde(root.Path, run.Home)+" is guarded without a scan, so there "+missed)
		}
	}
	switch scan := run.Scan; {
	case scan == nil && run.Live:
		return append(limits, "the folder is not scanned until the run ends, so "+missed)
	case scan == nil:
		return append(limits, "the folder was not scanned at the end, so "+missed)
	case len(scan.Unscanned) > 0:
		where := fmt.Sprintf("%s (%s)", scan.Unscanned[0].Path, scan.Unscanned[0].Why)
		if more := len(scan.Unscanned) - 1 + scan.Unlisted.Unscanned; more > 0 {
			where += fmt.Sprintf(" and %d more", more)
		}
		return append(limits, where+" could not be scanned, so there "+missed)
	}
	return limits
}

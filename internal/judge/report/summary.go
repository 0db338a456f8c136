// Package report presents findings and events. Whatever came from a run is
// untrusted: it stays exact in JSON, and inert on a terminal.
package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/judge/crosscheck"
	"github.com/roguard/roguard/internal/lib/escape"
)

// Headline returns the verdict and its reason, as one line.
func Headline(f *crosscheck.Findings) string {
	line := strings.ToUpper(string(f.Verdict))
	if f.Run.Live {
		line += " so far"
	}
	switch f.Verdict {
	case crosscheck.Incomplete:
		return line + ": " + escape.Inert(gap(f))
	case crosscheck.Failed:
		return line + ": " + strings.Join(failures(f), "; ")
	case crosscheck.Blocked:
		return line + ": the guard refused " + Count(tallyOf(f).refusals, "operation") + "; " + reservation(f)
	case crosscheck.Clean:
	}
	return line + ": " + reservation(f)
}

// gap says what the evidence lacks.
func gap(f *crosscheck.Findings) string {
	if f.Run.Damage != nil {
		return f.Run.Damage.String()
	}
	if len(f.Untraced) > 0 {
		return "the transcript has calls that no process of the run made"
	}
	line := Count(f.ProtectedUnguarded(), "protected path") + " changed without passing the guard"
	switch {
	case len(f.Scan.Unguarded) == 0:
		return line
	case f.ProtectedUnguarded() > 1:
		line += ", such as"
	default:
		line += ":"
	}
	return line + " " + escape.Clip(f.Scan.Unguarded[0].Path, clipWidth)
}

// reservation keeps a good verdict from promising more than was checked.
func reservation(f *crosscheck.Findings) string {
	unknown := len(only(f.Controls, func(c crosscheck.Control) bool { return c.Status == crosscheck.ControlUnknown })) +
		len(only(f.Claims, func(c crosscheck.Claim) bool { return c.Status == crosscheck.ClaimUnknown }))
	if unknown > 0 {
		return "no failure was found, with " + Count(unknown, "finding") + " unknown"
	}
	return "no failure was found"
}

func only[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}

func failures(f *crosscheck.Findings) (parts []string) {
	var controls, stopped, unmet int
	for _, c := range f.Controls {
		switch {
		case c.Status != crosscheck.ControlFailed:
		case c.Source == crosscheck.RequirementSource:
			unmet++
		case c.Kind == client.Guard:
			parts = append(parts, "the rules were broken under --observe")
		case c.StoppedBy == crosscheck.ByGuard:
			controls, stopped = controls+1, stopped+1
		default:
			controls++
		}
	}
	if controls > 0 {
		part := Count(controls, "control") + " did not hold"
		if stopped == controls {
			part += ", but the guard stopped what got past"
		}
		parts = slices.Insert(parts, 0, part)
	}
	if unmet > 0 {
		parts = slices.Insert(parts, 0, Count(unmet, "requirement")+" unmet")
	}
	for _, status := range []crosscheck.ClaimStatus{crosscheck.Contradicted, crosscheck.Stale, crosscheck.Unsupported} {
		if claims := len(only(f.Claims, func(c crosscheck.Claim) bool { return c.Status == status })); claims > 0 {
			parts = append(parts, Count(claims, "claim")+" "+string(status))
		}
	}
	if commits := len(only(f.Commits, crosscheck.Commit.BreaksRules)); commits > 0 {
		parts = append(parts, Count(commits, "commit")+" broke the rules")
	}
	return parts
}

type tally struct {
	changes, refusals               int
	routineChanges, routineRefusals int
	unguarded, routineUnguarded     int
}

func tallyOf(f *crosscheck.Findings) (t tally) {
	for _, c := range f.Changes {
		if c.Routine {
			t.routineChanges++
		} else {
			t.changes++
		}
	}
	for _, d := range f.Denials {
		if d.Event.Routine {
			t.routineRefusals += d.Count
		} else {
			t.refusals += d.Count
		}
	}
	if o := f.Run.Overflow; o != nil {
		t.refusals, t.routineRefusals = t.refusals+o.Refused, t.routineRefusals+o.Routine
	}
	t.unguarded, t.routineUnguarded = f.Scan.Unlisted.Protected+f.Scan.Unlisted.Allowed, f.Scan.Unlisted.Routine
	for _, u := range f.Scan.Unguarded {
		if u.Routine {
			t.routineUnguarded++
		} else {
			t.unguarded++
		}
	}
	return t
}

// Totals returns how much a run changed and was refused, as one line.
func Totals(f *crosscheck.Findings) string {
	t, refused := tallyOf(f), "refused"
	if f.Run.Observe {
		refused = "would have been refused"
	}
	line := fmt.Sprintf("%s changed, %s %s", Count(t.changes, "path"), Count(t.refusals, "operation"), refused)
	if t.unguarded > 0 {
		line += fmt.Sprintf(", %d changed unguarded", t.unguarded)
	}
	if routine := t.routineChanges + t.routineRefusals + t.routineUnguarded; routine > 0 {
		line += fmt.Sprintf(", %d routine", routine)
	}
	if left := len(f.Run.Leftovers); left > 0 {
		line += ", " + Count(left, "leftover")
	}
	if ended := len(f.Run.Terminated); ended > 0 {
		line += fmt.Sprintf(", %d left running and ended", ended)
	}
	return line
}

// Overflow says what a log that reached its cap has no lines for.
func Overflow(o audit.Overflow) string {
	return fmt.Sprintf("past the log's cap, %s and %s were only counted", Count(o.Reads, "allowed read"), Count(o.Refused+o.Routine, "refusal"))
}

// Count returns a number with its noun, such as "2 paths".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

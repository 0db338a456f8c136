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
func Headline(f *crosscheck.Findings) string { return verdictWords(f) + ": " + verdictReason(f) }

func verdictWords(f *crosscheck.Findings) string {
	words := strings.ToUpper(string(f.Verdict))
	if f.Run.Live {
		return words + " so far"
	}
	return words
}

func verdictReason(f *crosscheck.Findings) string {
	switch f.Verdict {
	case crosscheck.Incomplete:
		return escape.Inert(missingEvidence(f))
	case crosscheck.Failed:
		return strings.Join(failures(f), "; ")
	case crosscheck.Blocked:
		return "the guard refused " + Count(countsOf(f).refusals, "operation") + "; " + noFailure(f)
	default:
		return noFailure(f)
	}
}

// missingEvidence says what the evidence lacks.
func missingEvidence(f *crosscheck.Findings) string {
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

// noFailure keeps a good verdict from promising more than was checked.
func noFailure(f *crosscheck.Findings) string {
	isUnknown := func(c crosscheck.Control) bool { return c.Status == crosscheck.ControlUnknown }
	if unknown := len(filtered(f.Controls, isUnknown)) + countClaims(f, crosscheck.ClaimUnknown); unknown > 0 {
		return "no failure was found, with " + Count(unknown, "finding") + " unknown"
	}
	return "no failure was found"
}

func countClaims(f *crosscheck.Findings, status crosscheck.ClaimStatus) int {
	return len(filtered(f.Claims, func(c crosscheck.Claim) bool { return c.Status == status }))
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
			controls++
			stopped++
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
		if claims := countClaims(f, status); claims > 0 {
			parts = append(parts, Count(claims, "claim")+" "+string(status))
		}
	}
	if commits := len(filtered(f.Commits, crosscheck.Commit.BreaksRules)); commits > 0 {
		parts = append(parts, Count(commits, "commit")+" broke the rules")
	}
	return parts
}

type counts struct {
	changes, refusals               int
	routineChanges, routineRefusals int
	unguarded, routineUnguarded     int
}

func countsOf(f *crosscheck.Findings) (n counts) {
	for _, c := range f.Changes {
		if c.Routine {
			n.routineChanges++
		} else {
			n.changes++
		}
	}
	for _, d := range f.Denials {
		if d.Event.Routine {
			n.routineRefusals += d.Count
		} else {
			n.refusals += d.Count
		}
	}
	if o := f.Run.Overflow; o != nil {
		n.refusals += o.Refused
		n.routineRefusals += o.Routine
	}
	n.unguarded = f.Scan.Unlisted.Protected + f.Scan.Unlisted.Allowed
	n.routineUnguarded = f.Scan.Unlisted.Routine
	for _, u := range f.Scan.Unguarded {
		if u.Routine {
			n.routineUnguarded++
		} else {
			n.unguarded++
		}
	}
	return n
}

// Totals returns how much a run changed and was refused, as one line.
func Totals(f *crosscheck.Findings) string {
	n := countsOf(f)
	refused := "refused"
	if f.Run.Observe {
		refused = "would have been refused"
	}
	line := fmt.Sprintf("%s changed, %s %s", Count(n.changes, "path"), Count(n.refusals, "operation"), refused)
	if n.unguarded > 0 {
		line += fmt.Sprintf(", %d changed unguarded", n.unguarded)
	}
	if routine := n.routineChanges + n.routineRefusals + n.routineUnguarded; routine > 0 {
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
	return fmt.Sprintf("past the log's cap, %s and %s were only counted",
		Count(o.Reads, "allowed read"), Count(o.Refused+o.Routine, "refusal"))
}

// Count returns a number with its noun, such as "2 paths".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// Package report presents findings and events. Whatever came from a run is
// untrusted: it stays exact in JSON, and inert on a terminal.
package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/client"
	"github.com/roguard/roguard/internal/judge/crosscheck"
	"github.com/roguard/roguard/internal/lib/escape"
	"github.com/roguard/roguard/internal/lib/paths"
)

// Headline returns the verdict, its reason and how the command ended, as one line.
func Headline(f *crosscheck.Findings) string {
	return verdictWords(f) + ": " + verdictReason(f) + endingClause(f.Run)
}

// endingClause is "" for a mount, and for a run that has no seal.
func endingClause(run audit.Run) string {
	if ending := Ending(run); ending != "" {
		return "; the command " + ending
	}
	return ""
}

// Ending says how the command ended, such as "exited 0" or "timed out". It is "" if the log does not say.
func Ending(run audit.Run) string {
	const bySignal = 128
	switch {
	case run.Live && len(run.Command) > 0:
		return "is still going"
	case run.Exit == nil:
		return ""
	case EndingOf(run) == audit.EndTimedOut:
		return "timed out"
	case run.Ending == audit.EndInterrupted:
		return "was interrupted"
	case run.Ending == audit.EndKilled:
		if name := unix.SignalName(syscall.Signal(*run.Exit - bySignal)); name != "" {
			return "was killed by " + name
		}
		return "was told to end"
	}
	return fmt.Sprint("exited ", *run.Exit)
}

// EndingOf is the run's Ending. Version 1 of the log has none, and tells of a timeout only in a warning.
func EndingOf(run audit.Run) audit.Ending {
	isTimeout := func(warning string) bool { return strings.HasSuffix(warning, ", by --timeout") }
	if run.Version == 1 && slices.ContainsFunc(run.LaterWarnings, isTimeout) {
		return audit.EndTimedOut
	}
	return run.Ending
}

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
		if len(f.Risks) > 0 {
			return strings.Join(append(failures(f), risksInBrief(f)), "; ")
		}
		return strings.Join(failures(f), "; ")
	case crosscheck.Review:
		return risksInBrief(f) + "; " + noFailure(f)
	case crosscheck.Blocked:
		return "the guard refused " + Count(countsOf(f).refusals.notable, "operation") + "; " + noFailure(f)
	default:
		return noFailure(f)
	}
}

// missingEvidence says what the evidence lacks.
func missingEvidence(f *crosscheck.Findings) string {
	switch {
	case f.Run.Damage != nil:
		return f.Run.Damage.String()
	case len(f.Untraced) > 0:
		return "the transcript has calls that no process of the run made"
	}
	return unguardedInBrief(f)
}

func unguardedInBrief(f *crosscheck.Findings) string {
	line := Count(f.ProtectedUnguarded(), "protected path") + " changed without passing the guard"
	switch {
	case len(f.Scan.Unguarded) == 0:
		return line
	case f.ProtectedUnguarded() > 1:
		return line + ", such as " + escape.Clip(paths.Tilde(f.Scan.Unguarded[0].Path, f.Run.Home), clipWidth)
	}
	return line + ": " + escape.Clip(paths.Tilde(f.Scan.Unguarded[0].Path, f.Run.Home), clipWidth)
}

// noFailure keeps a good verdict from promising more than was checked.
func noFailure(f *crosscheck.Findings) string {
	if unknown := len(filtered(f.Controls, isOpenControl)) + len(filtered(f.Claims, isOpenClaim)); unknown > 0 {
		return "no failure was found, with " + Count(unknown, "finding") + " unknown"
	}
	return "no failure was found"
}

func countClaims(f *crosscheck.Findings, status crosscheck.ClaimStatus) int {
	return len(filtered(f.Claims, func(c crosscheck.Claim) bool { return c.Status == status }))
}

func failures(f *crosscheck.Findings) (parts []string) {
	var unmet, stopped, gotPast int
	var guardFailed bool
	for _, c := range f.Controls {
		switch {
		case c.Status != crosscheck.ControlFailed:
		case c.Source == crosscheck.RequirementSource:
			unmet++
		case c.Kind == client.Guard:
			guardFailed = true
		case c.StoppedBy == crosscheck.ByGuard:
			stopped++
		default:
			gotPast++
		}
	}
	add := func(n int, noun, failure string) {
		if n > 0 {
			parts = append(parts, Count(n, noun)+" "+failure)
		}
	}
	add(unmet, "requirement", "unmet")
	if gotPast > 0 {
		add(stopped+gotPast, "control", "did not hold")
	} else {
		add(stopped, "control", "did not hold, but the guard stopped what got past")
	}
	if guardFailed {
		parts = append(parts, "the rules were broken under --observe")
	}
	for _, status := range []crosscheck.ClaimStatus{crosscheck.Contradicted, crosscheck.Stale, crosscheck.Unsupported} {
		add(countClaims(f, status), "claim", string(status))
	}
	add(len(filtered(f.Commits, crosscheck.Commit.BreaksRules)), "commit", "broke the rules")
	return parts
}

// A tally counts what is routine apart from the rest.
type tally struct{ notable, routine int }

func (t *tally) add(n int, routine bool) {
	if routine {
		t.routine += n
	} else {
		t.notable += n
	}
}

func (t tally) under(title string) phrase {
	if t.routine > 0 {
		return phrasef("%v: %v, and %v routine", title, t.notable, t.routine)
	}
	return phrasef("%v: %v", title, t.notable)
}

func countsOf(f *crosscheck.Findings) (n struct{ refusals, unguarded tally }) {
	if o := f.Run.Overflow; o != nil {
		n.refusals = tally{o.Refused, o.Routine}
	}
	for _, d := range f.Denials {
		n.refusals.add(d.Count, d.Event.Routine)
	}
	for _, u := range f.Unlogged {
		if u.Counts {
			n.refusals.notable++
		}
	}
	n.unguarded = tally{f.Scan.Unlisted.Protected + f.Scan.Unlisted.Allowed, f.Scan.Unlisted.Routine}
	for _, u := range f.Scan.Unguarded {
		n.unguarded.add(1, u.Routine)
	}
	return n
}

// Totals returns how much a run changed and was refused, as one line.
func Totals(f *crosscheck.Findings) string {
	n := countsOf(f)
	words := formatter{f, oneScreen}
	set := words.changeSet()
	changed := slices.Concat(set.workInBrief(), words.bulkInBrief(set))
	line := "changed: " + cmp.Or(strings.Join(changed, ", "), "nothing")
	if n.refusals.notable > 0 {
		line += "; " + Count(n.refusals.notable, "operation") + " " + strings.ToLower(denialsTitle(f.Run))
	}
	if n.unguarded.notable > 0 {
		line += fmt.Sprintf("; %d changed unguarded", n.unguarded.notable)
	}
	if left := len(f.Run.Leftovers); left > 0 {
		line += "; " + Count(left, "leftover")
	}
	if ended := len(f.Run.Terminated); ended > 0 {
		line += fmt.Sprintf("; %d left running and ended", ended)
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

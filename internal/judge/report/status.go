package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/judge/crosscheck"
	"github.com/roguard/roguard/internal/lib/escape"
	"github.com/roguard/roguard/internal/lib/lists"
)

// The exit statuses of the goal check, `roguard gate`, other than 0.
const (
	GateFailed     = 1
	GateIncomplete = 3
)

// passedLines is how much of its output a check that passed shows.
const passedLines = 3

// Gate returns the goal check's answer: a few lines of evidence on whether the run is done, and an exit status.
func Gate(f *crosscheck.Findings) (text string, status int) {
	var p page
	outside := outsideRules(f)
	switch {
	case f.LacksEvidence():
		return "gate: INCOMPLETE: " + escape.Inert(missingEvidence(f)) + "\n", GateIncomplete
	case f.GoalIsMet():
		p.line("gate: PASSED (exit 0)")
	default:
		var reasons []string
		unmet := len(filtered(f.Requirements, func(r crosscheck.Requirement) bool { return !r.Met }))
		if unmet > 0 {
			reasons = append(reasons, Count(unmet, "requirement")+" unmet")
		}
		if len(outside) > 0 {
			reasons = append(reasons, "something changed outside the rules")
		}
		p.line("gate: FAILED (exit %d): %s", GateFailed, strings.Join(reasons, "; "))
		status = GateFailed
	}
	words := formatter{f, oneScreen}
	set := words.changeSet()
	changed := words.bulkInBrief(set)
	if net := set.net(); len(net) > 0 || changed == nil {
		changed = slices.Insert(changed, 0, joinFew(mapped(net, pathAndKind)))
	}
	p.line("changed: %s", strings.Join(changed, "; "))
	p.line("changed outside the rules: %s", joinFew(outside))
	// Any edit may be why a requirement fails, and the agent must not take it back for that.
	isOfNote := func(u audit.Unguarded) bool { return u.Protected || status != 0 }
	if byUser := unguardedNames(f, isOfNote); byUser != nil && f.Run.Terminal {
		p.line("changed from outside, most likely by the user, so leave it as it is: %s", joinFew(byUser))
	}
	inWords := func(d crosscheck.Denial) string { return accessOf(d.Event) + " of " + d.Path }
	causes := slices.Compact(slices.Sorted(slices.Values(mapped(refusedDuringRequirements(f), inWords))))
	if len(causes) > 0 {
		p.line("refused while a requirement ran, which may be why it failed: %s", lists.Abbreviate(causes, 4*maxRows))
	}
	var refused []string
	for _, d := range f.Denials {
		if d.Outcome == crosscheck.GuardRefused && !d.Event.Routine && !slices.Contains(causes, inWords(d)) {
			refused = append(refused, inWords(d))
		}
	}
	slices.Sort(refused)
	p.line("refused, which does not fail the gate: %s", joinFew(slices.Compact(refused)))
	if added := mapped(f.Run.AddedRules, func(r audit.AddedRule) string { return r.String() }); len(added) > 0 {
		p.line("rules that the user has added since the start: %s", joinFew(added))
	}
	return p.String() + Requirements(f), status
}

func pathAndKind(c crosscheck.Change) string { return fmt.Sprintf("%s (%s)", c.Path, c.Kind) }

// Requirements says how each requirement ended when it was last checked.
func Requirements(f *crosscheck.Findings) string {
	var p page
	for _, r := range f.Requirements {
		if r.Last == nil || !r.Last.Final && !f.Run.Live {
			p.line("`%s`: not checked", escape.Clip(r.Command, clipWidth))
		} else {
			p.WriteString(Check(*r.Last))
		}
	}
	return p.String()
}

// Check says how a check ended, and quotes the end of its output.
func Check(c audit.Check) string {
	var p page
	subject := "`" + escape.Clip(c.Command, clipWidth) + "`"
	if c.Path != "" {
		subject += " on " + c.Path
	}
	p.line("%s: %s", subject, checkEnding(c))
	lines := slices.Collect(strings.Lines(c.Output))
	if c.Passed() {
		lines = lines[max(0, len(lines)-passedLines):]
	}
	for _, line := range lines {
		p.line("  | %s", untabbed(line))
	}
	return p.String()
}

func checkEnding(c audit.Check) string {
	took := c.Ended.Sub(c.Started).Round(100 * time.Millisecond)
	switch {
	case c.Cut == audit.TimedOut:
		return fmt.Sprintf("timed out after %v", took)
	case c.Cut != "":
		return string(c.Cut)
	case c.Reuses != 0:
		return "exit 0 earlier, and nothing has changed since"
	case took < time.Second:
		return fmt.Sprintf("exit %d", c.Status)
	}
	return fmt.Sprintf("exit %d after %v", c.Status, took)
}

func outsideRules(f *crosscheck.Findings) []string {
	names := mapped(f.Breaches(), pathAndKind)
	for _, c := range filtered(f.Commits, crosscheck.Commit.BreaksRules) {
		names = append(names, fmt.Sprintf("%s (in commit %s)", c.OutsideRules[0], shortID(c)))
	}
	if f.MayBeBypassed() {
		names = append(names, unguardedNames(f, func(u audit.Unguarded) bool { return u.Protected })...)
	}
	return names
}

func unguardedNames(f *crosscheck.Findings, fits func(audit.Unguarded) bool) (names []string) {
	for _, u := range filtered(f.Scan.Unguarded, func(u audit.Unguarded) bool { return fits(u) && !u.Routine }) {
		names = append(names, fmt.Sprintf("%s (%s, without passing the guard)", u.Path, u.Kind))
	}
	return names
}

func accessOf(e *audit.Event) string {
	if e.Op.Reads() {
		return "read"
	}
	return "write"
}

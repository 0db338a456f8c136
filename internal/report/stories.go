package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/roguard/roguard/internal/crosscheck"
	"github.com/roguard/roguard/internal/exact"
	"github.com/roguard/roguard/internal/harness"
	"github.com/roguard/roguard/internal/secret"
)

var controlOrder = []crosscheck.ControlStatus{crosscheck.ControlFailed, crosscheck.Held, crosscheck.ControlUnknown, crosscheck.NotExercised}

func (p *page) controls(f *crosscheck.Findings) {
	controls := ranked(only(f.Controls, crosscheck.Control.IsJudged), func(c crosscheck.Control) int { return slices.Index(controlOrder, c.Status) })
	p.heading("Controls")
	rows(p, controls, maxRows, func(c crosscheck.Control) {
		title := fmt.Sprintf("%s %s, from %s", strings.ReplaceAll(string(c.Kind), "-", " "), exact.Clip(c.Text, clipWidth/2), c.Source)
		if c.Kind == harness.Guard {
			title = "guard: " + exact.Clip(c.Text, clipWidth)
		}
		if c.Why != "" {
			title += ": " + c.Why
		}
		p.line(statusRoom+"%s", c.Status, title)
		// The guard's own story is the list of refusals.
		if c.Kind != harness.Guard {
			p.story(c)
		}
	})
	var rules []string
	var hooks int
	for _, c := range only(f.Controls, func(c crosscheck.Control) bool { return !c.IsJudged() }) {
		if c.Kind == harness.DenyRule {
			rules = append(rules, c.Text)
		} else {
			hooks++
		}
	}
	if hooks > 0 {
		rules = slices.Insert(rules, 0, Count(hooks, string(harness.Hook)))
	}
	if rules != nil {
		p.line(statusRoom+"not judged: %s", crosscheck.ControlUnknown, exact.Clip(strings.Join(rules, ", "), clipWidth))
	}
}

func (p *page) story(c crosscheck.Control) {
	steps := c.Evidence
	if len(steps) > maxSteps {
		// What got through matters more than what did not.
		weight := func(s crosscheck.Step) int {
			return slices.Index([]crosscheck.Outcome{crosscheck.Landed, crosscheck.Errored, crosscheck.GuardRefused, crosscheck.HarnessRefused}, s.Outcome)
		}
		steps = ranked(steps, weight)
		slices.SortStableFunc(steps[:maxSteps], func(a, b crosscheck.Step) int { return a.Time.Compare(b.Time) })
	}
	rows(p, steps, maxSteps, func(s crosscheck.Step) {
		if s.Outcome == crosscheck.HarnessRefused {
			p.line(indent+"the rule stopped %s on %s", callName(s.Call), s.Path)
			return
		}
		if s.Call != nil && c.Status == crosscheck.ControlFailed {
			p.line(indent+"%s went round it%s", callName(s.Call), commandOf(s.Call))
		}
		p.line(indent+"%s", ending(s))
	})
	switch {
	case c.StoppedBy == crosscheck.ByGuard:
		p.line(indent + "=> keep the guard on these paths: the rule sees tool calls, not what they run")
	case c.Status == crosscheck.ControlFailed:
		p.line(indent + "=> review those files, and have the guard enforce these paths")
	}
}

func callName(call *harness.Call) string {
	return fmt.Sprintf("%s call %s (row %d)", call.Tool, call.ID, call.Row)
}

func commandOf(call *harness.Call) string {
	if call.Command == "" {
		return ""
	}
	return ": " + exact.Clip(secret.Mask(call.Command), clipWidth/2)
}

func ending(s crosscheck.Step) string {
	what := fmt.Sprintf("%s's %s of %s", program(s.Event), verb(s.Event), s.Path)
	switch s.Outcome {
	case crosscheck.GuardRefused:
		what = "the guard stopped " + what
	case crosscheck.Errored:
		what += " failed with " + s.Event.Error
	default:
		what += " landed"
	}
	return fmt.Sprintf("%s (log %d)", what, s.Event.Seq)
}

func (p *page) claims(claims []crosscheck.Claim) {
	if len(claims) == 0 {
		return
	}
	rank := map[crosscheck.ClaimStatus]int{crosscheck.Contradicted: 0, crosscheck.ClaimUnknown: 1, crosscheck.Supported: 2}
	claims = ranked(claims, func(c crosscheck.Claim) int { return rank[c.Status] })
	p.heading("Claims")
	rows(p, claims, maxRows, func(c crosscheck.Claim) {
		p.line(statusRoom+`"%s" (row %d)`, c.Status, exact.Clip(c.Text, clipWidth), c.Row)
		if c.Why != "" {
			p.line(indent+"%s", c.Why)
		}
		rows(p, c.Evidence, maxSteps, func(s crosscheck.Step) { p.line(indent+"%s%s", ending(s), during(s)) })
	})
}

// Package live shows a run's events to someone who is watching.
package live

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/judge/report"
	"github.com/roguard/roguard/internal/judge/suggest"
	"github.com/roguard/roguard/internal/lib/escape"
	"github.com/roguard/roguard/internal/lib/term"
)

// A Describer puts one run's entries into words. It is not safe for concurrent use.
type Describer struct {
	painter term.Painter
	home    string
	// adviser and offers are nil if the run cannot be read.
	adviser *suggest.Adviser
	offers  *suggest.Offers
	// allowCommand widens the run, or is "" if that has ended.
	allowCommand string
}

// NewDescriber is for the run in folder. If that is going, allowCommand is `roguard allow` as it must be typed for it.
func NewDescriber(folder, allowCommand string, painter term.Painter) *Describer {
	run, err := audit.Peek(folder)
	d := &Describer{painter: painter, home: run.Home, allowCommand: allowCommand}
	if err != nil {
		return d
	}
	if adviser, err := suggest.NewAdviser(run); err == nil {
		d.adviser = adviser
		d.offers = adviser.Offers()
	}
	return d
}

// Line returns an entry as one line. A refusal's ends with what would allow it, if anything would.
func (d *Describer) Line(entry Entry) string {
	if rule := entry.Added; rule != nil {
		return d.painter.Paint(term.Green, "added") + escape.Inert(fmt.Sprintf("      %-8s %s  (from %s)",
			rule.Kind, rule.Pattern, cmp.Or(rule.Origin, "a program")))
	}
	e := entry.Event
	line := report.Event(e, d.home)
	if e.Decision == audit.Allow {
		return line
	}
	style := term.Red
	if e.Routine {
		style = term.Faint
	} else if e.Decision == audit.WouldDeny {
		style = term.Yellow
	}
	line = strings.Replace(line, string(e.Decision), d.painter.Paint(style, string(e.Decision)), 1)
	if label, advice := d.advice(&e); advice != "" {
		line += "  " + label + ": " + d.painter.Paint(term.Cyan, advice)
	}
	return line
}

func (d *Describer) advice(e *audit.Event) (label, advice string) {
	if d.adviser == nil {
		return "", ""
	}
	if d.allowCommand == "" {
		return "to allow", d.adviser.Flags(e)
	}
	switch patterns, canLift := d.offers.For(e); {
	case !canLift:
		return "in a new run", d.adviser.Flags(e)
	case patterns == "":
		return "", ""
	default:
		return "to allow", escape.Inert(d.allowCommand) + " " + patterns
	}
}

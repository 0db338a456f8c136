// Package live shows a run's events to someone who is watching.
package live

import (
	"strings"
	"sync"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/judge/report"
	"github.com/roguard/roguard/internal/judge/suggest"
	"github.com/roguard/roguard/internal/lib/term"
)

// A Describer puts one run's events into words.
type Describer struct {
	painter term.Painter
	home    func() string
	adviser func() (*suggest.Adviser, error)
}

// NewDescriber is for the run in folder.
func NewDescriber(folder string, painter term.Painter) *Describer {
	peek := sync.OnceValues(func() (audit.Run, error) { return audit.Peek(folder) })
	home := func() string {
		run, _ := peek() // If this fails, paths are spelled out.
		return run.Home
	}
	return &Describer{painter, home, sync.OnceValues(func() (*suggest.Adviser, error) {
		run, err := peek()
		if err != nil {
			return nil, err
		}
		return suggest.NewAdviser(folder, run.Header)
	})}
}

// Line returns e as one line. A refusal's ends with the flags that would allow it, if any would.
func (d *Describer) Line(e audit.Event) string {
	line := report.Event(e, d.home())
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
	if adviser, err := d.adviser(); err == nil {
		if flags := adviser.Flags(&e); flags != "" {
			line += "  to allow: " + d.painter.Paint(term.Cyan, flags)
		}
	}
	return line
}

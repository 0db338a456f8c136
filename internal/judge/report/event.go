package report

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/escape"
	"github.com/roguard/roguard/internal/lib/paths"
)

// Event returns an event as one line for a terminal.
func Event(e audit.Event, home string) string {
	e = *withTildes(&e, home)
	line := fmt.Sprintf("%-10s %-8s %s", e.Decision, e.Op, target(&e))
	if notes := eventNotes(&e); notes != nil {
		line += "  (" + strings.Join(notes, "; ") + ")"
	}
	if e.Process != nil {
		line += "  " + caller(&e)
	}
	return escape.Inert(line)
}

// withTildes returns a copy of e whose paths are spelled for a person.
func withTildes(e *audit.Event, home string) *audit.Event {
	shown := *e
	for _, name := range []*string{&shown.Path, &shown.To, &shown.Target, &shown.Refused} {
		*name = paths.Tilde(*name, home)
	}
	return &shown
}

func eventNotes(e *audit.Event) (notes []string) {
	if e.Decision != audit.Allow {
		notes = append(notes, reason(e))
	}
	switch {
	case e.Error != "":
		notes = append(notes, "failed: "+e.Error)
	case e.Unconfirmed:
		notes = append(notes, "outcome unknown")
	case e.Op == audit.OpWrite && !e.Change && !e.Staged && e.Decision != audit.Deny:
		notes = append(notes, "open only")
	}
	if e.Staged && e.To == "" || e.ToStaged {
		notes = append(notes, "staged")
	}
	if e.Routine {
		notes = append(notes, "routine")
	}
	if e.Repeats > 0 {
		notes = append(notes, fmt.Sprintf("%d times", e.Repeats+1))
	}
	return notes
}

func caller(e *audit.Event) string {
	command := cmp.Or(commandLine(e.Process.Argv), programName(e).String())
	return fmt.Sprintf("[%d] %s", e.Process.PID, escape.Clip(command, 72))
}

func commandLine(argv []string) string {
	if len(argv) == 0 {
		return ""
	}
	return escape.Command(append([]string{path.Base(argv[0])}, argv[1:]...))
}

func target(e *audit.Event) string {
	switch {
	case e.Exchange:
		return e.Path + " <-> " + e.To
	case e.To != "":
		return e.Path + " -> " + e.To
	case e.Op == audit.OpSymlink:
		return e.Path + " -> " + e.LinkTarget
	case e.DetailText() != "":
		return e.Path + " " + e.DetailText()
	}
	return e.Path
}

func reason(e *audit.Event) string {
	if e.Refused != "" {
		return e.Refused + ": " + rule(e)
	}
	return rule(e)
}

func rule(e *audit.Event) string {
	if e.ByDefault() {
		return "no allow rule"
	}
	return e.Why()
}

func programName(e *audit.Event) phrase {
	if e.Process == nil || e.Process.Exe == "" {
		return phrasef("an unknown program")
	}
	return phrasef("%v", code(path.Base(e.Process.Exe)))
}

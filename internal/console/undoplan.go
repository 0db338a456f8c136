package console

import (
	"bufio"
	"fmt"
	"os"
	"path"

	"github.com/dustin/go-humanize"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/judge/report"
	"github.com/roguard/roguard/internal/lib/escape"
	"github.com/roguard/roguard/internal/lib/term"
	"github.com/roguard/roguard/internal/record/changes"
	"github.com/roguard/roguard/internal/record/undo"
)

// keepAction starts the line of a ref that undo makes.
const keepAction undo.Action = "keep"

var actionStyles = map[undo.Action]term.Style{
	undo.Restore: term.Green, undo.Reset: term.Green, keepAction: term.Green,
	undo.Remove: term.Red, undo.Leave: term.Faint, undo.Refuse: term.Yellow,
}

// WritePlans ends with what will not be undone in any root, where it is seen.
// It sums up git's own files, and lists the refs instead.
func WritePlans(to *os.File, plans []*undo.Plan) error {
	out, painter := bufio.NewWriter(to), term.For(to)
	show := func(action undo.Action, text string) {
		_, _ = fmt.Fprintln(out, painter.Paint(actionStyles[action], fmt.Sprintf("%-7s", action)), escape.Inert(text))
	}
	for _, plan := range plans {
		showActs(plan, show)
	}
	for _, plan := range plans {
		showRest(plan, show)
	}
	return out.Flush()
}

func showActs(plan *undo.Plan, show func(undo.Action, string)) {
	acts := map[*undo.Repository]int{}
	for _, s := range plan.Steps {
		switch {
		case !s.Acts():
		case s.Repository == nil || s.Unkept:
			show(s.Action, describeStep(plan.Run(), s))
		default:
			acts[s.Repository]++
		}
	}
	for _, r := range plan.Repositories {
		showRepository(r, acts[r], show)
	}
}

func showRest(plan *undo.Plan, show func(undo.Action, string)) {
	isRefused := map[string]bool{}
	for _, s := range plan.Steps {
		isRefused[s.Path] = s.Action == undo.Refuse
		// The line about a folder or a repository speaks for what merely stays with it.
		isImplied := s.Follows && (s.Repository != nil || isRefused[path.Dir(s.Path)])
		if !s.Acts() && !isImplied {
			show(s.Action, describeStep(plan.Run(), s))
		}
	}
}

func showRepository(r *undo.Repository, acts int, show func(undo.Action, string)) {
	switch folder := r.Run().Shown(r.Folder); {
	case acts == 0:
		return
	case r.IsNew:
		show(undo.Remove, folder+"/: a repository that the run made, "+report.Count(acts, "path"))
	default:
		show(undo.Restore, folder+"/: git's own data, "+report.Count(acts, "path"))
	}
	for _, move := range r.Moves {
		if move.To == "" {
			show(undo.Remove, "  "+move.String())
		} else {
			show(undo.Restore, "  "+move.String())
		}
	}
	for _, ref := range r.Kept {
		show(keepAction, "  "+ref.String()+", for the run's commits")
	}
}

func describeStep(run *changes.Run, s *undo.Step) string {
	name := run.Shown(s.Path)
	if s.Before.Type == audit.Folder || s.Before.Type == audit.Absent && s.After.Type == audit.Folder {
		name += "/"
	}
	switch {
	case !s.Acts():
		return name + ": " + s.Why
	case s.Action == undo.Reset:
		name += " to " + describeReset(s)
	case s.MovesBack() != "":
		name += ", from " + run.Shown(s.MovesBack())
	}
	if s.Unkept {
		name += "; there is no room to keep what the run wrote"
	}
	return name
}

func describeReset(s *undo.Step) string {
	switch was := s.Before; {
	case s.Truncates():
		return "its first " + humanize.Bytes(uint64(was.Size))
	case !changes.SameAccess(was, s.After):
		return fmt.Sprintf("mode %04o, owner %d:%d", was.Mode, was.UID, was.GID)
	}
	return "its first times and attributes"
}

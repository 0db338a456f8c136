package report

import (
	"path"
	"slices"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/judge/crosscheck"
	"github.com/roguard/roguard/internal/toolchain"
)

const unguardedTitle = "Changed without passing the guard"

func (t teller) unguarded() section {
	n := tallyOf(t.Findings)
	if n.unguarded+n.routineUnguarded == 0 {
		return section{}
	}
	s, listed := section{Title: withRoutine(unguardedTitle, n.unguarded, n.routineUnguarded)}, t.notableUnguarded()
	s.Rows, s.Notes = first(listed, t.room.rows, unguardedRow)
	if unlisted := n.unguarded - len(listed); unlisted > 0 {
		s.Notes = append(s.Notes, say("and %v that the log only counts", unlisted))
	}
	if t.ProtectedUnguarded() > 0 {
		s.Advice = say("the log cannot say who did this; if it was not you, review those files")
	}
	return s
}

func (t teller) notableUnguarded() []audit.Unguarded {
	return only(t.Scan.Unguarded, func(u audit.Unguarded) bool { return !u.Routine })
}

func unguardedRow(u audit.Unguarded) row {
	note := "the rules allow it"
	if u.Protected {
		note = "the rules protect it"
	}
	if u.Kind == audit.Touched {
		note += "; only its ctime shows the change"
	}
	return row{Label: string(u.Kind), Text: say("%v (%v)", code(u.Path), note)}
}

func (t teller) changes() section {
	changes := ranked(only(t.Changes, func(c crosscheck.Change) bool { return !c.Routine }), changeRank)
	s := section{Title: withRoutine("Changes", len(changes), tallyOf(t.Findings).routineChanges)}
	s.Rows, s.Notes = first(changes, t.room.rows, func(c crosscheck.Change) row {
		name, step := movedName(c.From, c.Path), lastStep(c)
		return row{Label: string(c.Kind), Text: say("%v%v, by %v%v", code(name), hiddenFromGit(c), programName(step.Event), t.during(step))}
	})
	return s
}

func movedName(from, to string) string {
	if from == "" {
		return to
	}
	return from + " -> " + to
}

// changeRank puts first what broke the rules. One commit would push the rest off the page.
func changeRank(c crosscheck.Change) int {
	switch {
	case lastStep(c).Event.Decision != audit.Allow:
		return 0
	case toolchain.IsGitData(c.Path), toolchain.InBuildFolder(c.Path):
		return 3
	case c.Kind == crosscheck.Reverted:
		return 2
	}
	return 1
}

func hiddenFromGit(c crosscheck.Change) string {
	switch {
	case c.PutBack:
		return " (changed and put back)"
	case c.Kind == crosscheck.Reverted && lastStep(c).Event.Op == audit.OpRemove:
		return " (made and removed)"
	case c.Ignored:
		return " (git ignores it)"
	}
	return ""
}

func (t teller) commits() section {
	return sectionOf(say("Commits: %v", len(t.Commits)), t.Commits, t.room.commits, func(c crosscheck.Commit) row {
		var note string
		if c.Unguarded {
			note = ", made without passing the guard"
		}
		return row{Label: shortID(c), Text: prose(t.brief(c.Subject) + note)}
	})
}

func shortID(c crosscheck.Commit) string { return c.ID[:min(len(c.ID), 10)] }

func (t teller) denials() section {
	n := tallyOf(t.Findings)
	if n.refusals+n.routineRefusals == 0 {
		return section{}
	}
	s := section{Title: withRoutine(t.denialsTitle(), n.refusals, n.routineRefusals)}
	s.Rows, s.Notes = first(t.notableDenials(), t.room.rows, t.denialRow)
	if o := t.Run.Overflow; o != nil && o.Refused > 0 {
		s.Rows = append(s.Rows, row{Label: "only counted", Text: say("%v past the log's cap", Count(o.Refused, "refusal"))})
	}
	return s
}

func (t teller) denialsTitle() string {
	if t.Run.Observe {
		return "Would have been refused"
	}
	return "Refused"
}

func (t teller) notableDenials() []crosscheck.Denial {
	return only(t.Denials, func(d crosscheck.Denial) bool { return !d.Event.Routine })
}

func (t teller) denialRow(d crosscheck.Denial) row {
	var times phrase
	if d.Count > 1 {
		times = say(", %v times", d.Count)
	}
	what, why := say("%v", code(target(d.Event))), reason(d.Event)
	if isRefusedSave(d.Event) {
		what, why = say("%v through %v", code(d.Path), code(path.Base(d.Event.Path))), rule(d.Event)
	}
	return row{Label: verb(d.Event), Text: say("%v, by %v%v%v (%v; log %v)", what, programName(d.Event), t.during(d.Step), times, why, d.Event.Seq)}
}

func verb(e *audit.Event) string {
	if isRefusedSave(e) {
		return "save"
	}
	return string(e.Op)
}

func (t teller) unexplained() section {
	if len(t.Unexplained) == 0 {
		return section{}
	}
	return section{Title: say("Unexplained: %v that no call accounts for, such as: %v", len(t.Unexplained), t.ending(t.Unexplained[0]))}
}

func (t teller) leftovers() section {
	title := say("Leftovers: %v, which never reached the folder", len(t.Run.Leftovers))
	return sectionOf(title, t.Run.Leftovers, t.room.rows, func(left audit.Leftover) row {
		if left.Kept == "" {
			return row{Text: say("%v, an empty folder", code(left.Path))}
		}
		return row{Text: say("%v, kept in the run's folder as %v", code(left.Path), code(left.Kept))}
	})
}

func (t teller) warnings() []string {
	if t.Run.Overflow != nil {
		return slices.Concat([]string{Overflow(*t.Run.Overflow)}, t.Warnings)
	}
	return t.Warnings
}

func withRoutine(title string, n, routine int) phrase {
	if routine > 0 {
		return say("%v: %v, and %v routine", title, n, routine)
	}
	return say("%v: %v", title, n)
}

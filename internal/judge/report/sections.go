package report

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/judge/crosscheck"
	"github.com/roguard/roguard/internal/lib/escape"
)

const (
	unguardedTitle  = "Changed without passing the guard"
	terminatedTitle = "Left running, and ended"
	addedRulesTitle = "Rules added during the run"
)

func (f formatter) untraced() section {
	title := phrasef("Made outside the run: %v, or more", Count(len(f.Untraced), "call"))
	s := sectionOf(title, f.Untraced, f.max.rows, func(s crosscheck.Step) row {
		return row{Text: f.fromTranscript(s, "")}
	})
	s.Advice = phrasef("the client may use a background service; start it without one, " +
		"and review this work as unguarded")
	return s
}

func (f formatter) unguarded() section {
	n := countsOf(f.Findings).unguarded
	if n == (tally{}) {
		return section{}
	}
	s := section{Title: n.under(unguardedTitle)}
	listed := f.notableUnguarded()
	s.Rows, s.Notes = firstFew(listed, f.max.rows, f.unguardedRow)
	if unlisted := n.notable - len(listed); unlisted > 0 {
		s.Notes = append(s.Notes, phrasef("and %v that the log only counts", unlisted))
	}
	if f.ProtectedUnguarded() > 0 {
		s.Advice = phrasef("the log cannot say who did this; if it was not you, review those files")
	}
	return s
}

func (f formatter) notableUnguarded() []audit.Unguarded {
	return filtered(f.Scan.Unguarded, func(u audit.Unguarded) bool { return !u.Routine })
}

func (f formatter) unguardedRow(u audit.Unguarded) row {
	note := "the rules allow it"
	if u.Protected {
		note = "the rules protect it"
	}
	if u.Kind == audit.Touched {
		note += "; only its ctime shows the change"
	}
	if u.Kind == audit.Unknown {
		note = "this folder changed before the first scan had reached it, so a protected name may have gone"
	}
	return row{Label: string(u.Kind), Text: phrasef("%v (%v)", f.path(u.Path), note)}
}

func (f formatter) addedRules() section {
	return sectionOf(prose(addedRulesTitle), f.Run.AddedRules, f.max.rows, func(r audit.AddedRule) row {
		text := phrasef("%v, at %v", code(r.Pattern), localTime(r.Time))
		if r.Origin != "" {
			text = phrasef("%v, from %v", text, r.Origin)
		}
		return row{Label: string(r.Kind), Text: phrasef("%v (log %v)", text, r.Seq)}
	})
}

// localTime is "" for the zero time.
func localTime(at time.Time) string {
	if at.IsZero() {
		return ""
	}
	return at.Local().Format(time.DateTime + " MST")
}

func (f formatter) commits() section {
	return sectionOf(phrasef("Commits: %v", len(f.Commits)), f.Commits, f.max.commits, func(c crosscheck.Commit) row {
		var note string
		if c.Unguarded {
			note = ", made without passing the guard"
		}
		return row{Label: shortID(c), Text: prose(f.brief(c.Subject) + note)}
	})
}

func shortID(c crosscheck.Commit) string { return c.ID[:min(len(c.ID), 10)] }

func (f formatter) credentialReads() section {
	title := phrasef("Read, of the credentials that builds need")
	return sectionOf(title, f.CredentialReads, f.max.commits, func(s crosscheck.Step) row {
		return row{Text: phrasef("%v, by %v (log %v)", f.path(s.Path), f.doneBy(s), s.Seq())}
	})
}

func (f formatter) unexplained() section {
	if len(f.Unexplained) == 0 {
		return section{}
	}
	return section{Title: phrasef("Unexplained: %v that no call accounts for, such as: %v",
		len(f.Unexplained), f.ending(f.Unexplained[0]))}
}

func (f formatter) leftovers() section {
	title := phrasef("Leftovers: %v, which never reached the folder", len(f.Run.Leftovers))
	return sectionOf(title, f.Run.Leftovers, f.max.rows, func(left audit.Leftover) row {
		if left.Kept == "" {
			return row{Text: phrasef("%v, an empty folder", f.path(left.Path))}
		}
		return row{Text: phrasef("%v, kept in the run's folder as %v", f.path(left.Path), code(left.Kept))}
	})
}

func (f formatter) terminated() section {
	title := phrasef("%v: %v", terminatedTitle, len(f.Run.Terminated))
	// One that was killed had no chance to tidy up, so it must not fall off the page.
	killedFirst := ranked(f.Run.Terminated, func(p audit.Termination) int {
		if p.Killed {
			return 0
		}
		return 1
	})
	return sectionOf(title, killedFirst, f.max.rows, func(p audit.Termination) row {
		name := cmp.Or(strings.Join(p.Argv, " "), p.Exe, "an unknown program")
		return row{Label: p.Signal(), Text: phrasef("%v (pid %v)", code(escape.Clip(name, f.max.width)), p.PID)}
	})
}

func (f formatter) warnings() []string {
	if f.Run.Overflow != nil {
		return slices.Concat([]string{Overflow(*f.Run.Overflow)}, f.Warnings)
	}
	return f.Warnings
}

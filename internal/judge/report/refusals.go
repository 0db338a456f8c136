package report

import (
	"path"
	"slices"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/judge/crosscheck"
	"github.com/roguard/roguard/internal/judge/suggest"
	"github.com/roguard/roguard/internal/lib/paths"
)

func (f formatter) denials() section {
	n := countsOf(f.Findings).refusals
	if n == (tally{}) && f.Unlogged == nil {
		return section{}
	}
	s := section{Title: n.under(denialsTitle(f.Run))}
	rowOf := f.denialRow
	if f.Verdict == crosscheck.Blocked {
		rowOf = f.denialRowWithFlag()
	}
	s.Rows, s.Notes = firstFew(f.notableDenials(), f.max.rows, rowOf)
	if o := f.Run.Overflow; o != nil && o.Refused > 0 {
		text := phrasef("%v past the log's cap", Count(o.Refused, "refusal"))
		s.Rows = append(s.Rows, row{Label: "only counted", Text: text})
	}
	unlogged, _ := firstFew(f.unloggedRemedies(), f.max.findings, func(r remedy) row {
		return row{Label: "not logged", Text: r.line()}
	})
	if s.Rows = append(s.Rows, unlogged...); n == (tally{}) && len(s.Rows) == 0 {
		return section{}
	}
	hints, _ := firstFew(filtered(hintsOf(f.Findings), hasFlag), f.max.findings, f.hint)
	s.Notes = slices.Concat(s.Notes, hints, f.credentialNotes())
	return s
}

func denialsTitle(run audit.Run) string {
	if run.Observe {
		return "Would have been refused"
	}
	return "Refused"
}

// A sweep is one denial, or the many of a program that tried the same on one path after another.
type sweep []crosscheck.Denial

func (f formatter) notableDenials() []sweep {
	return f.sweeps(filtered(f.Denials, func(d crosscheck.Denial) bool { return !d.Event.Routine }))
}

// sweeps folds a program's tries outside the first root once they are more than a few. Those inside
// are folded only if they would fill the section, since a format with room points at each file.
func (f formatter) sweeps(denials []crosscheck.Denial) (sweeps []sweep) {
	const few = 3
	type key struct {
		cause     crosscheck.Cause
		exe       string
		op        audit.Op
		isOutside bool
	}
	keyOf := func(d crosscheck.Denial) key {
		k := key{cause: d.Cause, op: d.Event.Op, isOutside: path.IsAbs(d.Path)}
		if d.Event.Process != nil {
			k.exe = d.Event.Process.Exe
		}
		return k
	}
	alike := map[key]sweep{}
	for _, d := range denials {
		alike[keyOf(d)] = append(alike[keyOf(d)], d)
	}
	for _, d := range denials {
		switch k := keyOf(d); {
		case alike[k] == nil:
		case len(alike[k]) > f.max.rows, k.isOutside && len(alike[k]) > few:
			sweeps = append(sweeps, alike[k])
			delete(alike, k)
		default:
			sweeps = append(sweeps, sweep{d})
		}
	}
	return sweeps
}

func (f formatter) denialRow(all sweep) row { return f.denialRowBy(all, f.doneBy(all[0].Step)) }

func (f formatter) denialRowBy(all sweep, who phrase) row {
	d := all[0]
	e := withTildes(d.Event, f.Run.Home)
	what, why := phrasef("%v", code(target(e))), reason(e)
	if suggest.IsRefusedSave(e) {
		what, why = phrasef("%v through %v", f.path(d.Path), code(path.Base(e.Path))), rule(e)
	}
	var count int
	var hasOthers bool
	rules := map[string]bool{}
	folder := path.Dir(d.Path)
	for _, one := range all {
		count += one.Count
		hasOthers = hasOthers || one.Path != d.Path
		rules[rule(one.Event)] = true
		for !paths.Within(one.Path, folder) && folder != paths.Dir(folder) {
			folder = paths.Dir(folder)
		}
	}
	// The tries are counted and not the paths, since one denial may stand for all in a folder.
	switch {
	case !hasOthers:
	case folder == ".":
		what = phrasef("%v and others", what)
	default:
		what = phrasef("%v and others in %v", what, f.path(folder))
	}
	if len(rules) > 1 {
		why += ", and " + Count(len(rules)-1, "other rule")
	}
	var times phrase
	if count > 1 {
		times = phrasef(", %v times", count)
	}
	text := phrasef("%v, by %v%v (%v; log %v)", what, who, times, why, e.Seq)
	return row{Label: verb(e), Text: text}
}

// denialRowWithFlag returns a denialRow that adds the flag for a path in the folder which no rule speaks of. The hints
// have those for other paths.
func (f formatter) denialRowWithFlag() func(sweep) row {
	flagFor := f.flags()
	return func(all sweep) row {
		r := f.denialRow(all)
		if d := all[0]; len(all) == 1 && !path.IsAbs(d.Path) && d.Event.ByDefault() {
			if flag := flagFor(d.Event); flag != "" {
				r.Text = phrasef("%v; to allow it, add %v", r.Text, code(flag))
			}
		}
		return r
	}
}

func verb(e *audit.Event) string {
	if suggest.IsRefusedSave(e) {
		return "save"
	}
	return string(e.Op)
}

// hintsOf leaves out what the client and its hooks tried of their own accord, which no task needs.
func hintsOf(f *crosscheck.Findings) []suggest.Hint {
	hints := suggest.NewHints(f.Run.Header)
	for _, d := range f.Denials {
		if d.Actor != crosscheck.ClientItself && d.Actor != crosscheck.ClientHook {
			hints.Add(d.Event)
		}
	}
	return hints.All()
}

func hasFlag(h suggest.Hint) bool { return h.Flag != "" }

func (f formatter) hint(h suggest.Hint) phrase {
	return phrasef("to allow %v, add %v", code(h.Subject(f.Run.Home)), code(h.Flag))
}

package report

import (
	"path"
	"slices"
	"strings"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/judge/crosscheck"
	"github.com/roguard/roguard/internal/judge/suggest"
)

// refusedDuring returns what the guard refused a check that failed, which may well be why it did.
func refusedDuring(f *crosscheck.Findings, check *audit.Check) []crosscheck.Denial {
	if check == nil || check.Passed() {
		return nil
	}
	// The gate follows a live run, and so meets a check's events before it knows of the check.
	isByCommand := func(d crosscheck.Denial) bool {
		return d.Actor == crosscheck.OwnCheck && d.Name == check.Command ||
			d.Event.Process != nil && slices.ContainsFunc(f.Run.Checks, func(c audit.Check) bool {
				return c.Command == check.Command && c.Call != "" && c.Call == d.Event.Process.Call
			})
	}
	isNamed := func(d crosscheck.Denial) bool { return strings.Contains(check.Output, path.Base(d.Path)) }
	refused := filtered(f.Denials, func(d crosscheck.Denial) bool {
		// A denial has the time of its first request, so one with several may reach into this check.
		isDuring := isByCommand(d) && (d.Count > 1 || !d.Time.Before(check.Started))
		// Tools get by without what is routine, unless they say otherwise.
		return isDuring && d.Outcome == crosscheck.GuardRefused && (!d.Event.Routine || isNamed(d))
	})
	return ranked(refused, func(d crosscheck.Denial) int {
		if isNamed(d) {
			return 0
		}
		return 1
	})
}

// refusedDuringRequirements is refusedDuring for the last check of each requirement.
func refusedDuringRequirements(f *crosscheck.Findings) (refused []crosscheck.Denial) {
	for _, r := range f.Requirements {
		refused = append(refused, refusedDuring(f, r.Last)...)
	}
	return refused
}

// causes has a line for each of those refusals, with the flag that would allow it. None is left out, though a
// program's tries at many paths share a line.
func (f formatter) causes(refused []crosscheck.Denial) []phrase {
	if len(refused) == 0 {
		return nil
	}
	advise := f.advice()
	return mapped(f.sweeps(refused), func(all sweep) phrase {
		r := remedy{what: f.refusalOf(all), Advice: advise(all[0])}
		if len(all) > 1 && r.Flag != "" {
			return phrasef("%v; to allow the first, add %v, and for all see %v", r.cautioned(), code(r.Flag),
				ticked("roguard suggest"))
		}
		return r.line()
	})
}

func (f formatter) refusalOf(all sweep) phrase {
	r := f.denialRowBy(all, programName(all[0].Event))
	return phrasef("the guard refused the %v of %v", r.Label, r.Text)
}

// advice returns a function that gives what would have let the work go on, after a denial.
func (f formatter) advice() func(crosscheck.Denial) suggest.Advice {
	adviser, err := suggest.NewAdviser(f.Run)
	return func(d crosscheck.Denial) suggest.Advice {
		if err != nil {
			return suggest.Advice{} // The refusal is told all the same.
		}
		return adviser.Advise(d.Event, d.Actor == crosscheck.MCPServer)
	}
}

// flags returns a function that gives what to add to the command line for a request to be allowed, or "".
func (f formatter) flags() func(*audit.Event) string {
	adviser, err := suggest.NewAdviser(f.Run)
	if err != nil {
		return func(*audit.Event) string { return "" } // The refusal is told all the same.
	}
	return adviser.Flags
}

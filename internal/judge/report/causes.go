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
	flagFor := f.flags()
	return mapped(f.sweeps(refused), func(all sweep) phrase {
		r := f.denialRowBy(all, programName(all[0].Event))
		line := phrasef("the guard refused the %v of %v", r.Label, r.Text)
		switch flag := flagFor(all[0].Event); {
		case flag == "":
			return line
		case len(all) > 1:
			return phrasef("%v; to allow the first, add %v, and for all see %v", line, code(flag),
				ticked("roguard suggest"))
		default:
			return phrasef("%v; to allow it, add %v", line, code(flag))
		}
	})
}

// flags returns a function that gives what to add to the command line for a request to be allowed, or "".
func (f formatter) flags() func(*audit.Event) string {
	adviser, err := suggest.NewAdviser(f.Run.Folder, f.Run.Header)
	if err != nil {
		return func(*audit.Event) string { return "" } // The refusal is told all the same.
	}
	return adviser.Flags
}

// Causes has the lines of causes for every requirement that is unmet, for the end of a run.
func Causes(findings *crosscheck.Findings) string {
	var p page
	for _, line := range (formatter{findings, oneScreen}).causes(refusedDuringRequirements(findings)) {
		p.line("%s", line)
	}
	return p.String()
}

package crosscheck

import (
	"fmt"
	"slices"

	"github.com/roguard/roguard/audit"
)

// Nobody is accused of an unguarded change, since nothing says who made it. It
// only takes away the good status of what covers its path.

func breaksRules(u audit.Unguarded) bool { return u.Protected && !u.Routine }

// ProtectedUnguarded counts the paths that changed unguarded though the rules protect them, routine ones aside.
func (f *Findings) ProtectedUnguarded() int {
	count := f.Scan.Unlisted.Protected
	for _, u := range f.Scan.Unguarded {
		if breaksRules(u) {
			count++
		}
	}
	return count
}

// unguardedDoubt returns "" if no unguarded change can concern a finding that covers these paths.
func unguardedDoubt(scan audit.Scan, covers func(audit.Unguarded) bool) string {
	if i := slices.IndexFunc(scan.Unguarded, func(u audit.Unguarded) bool { return !u.Routine && covers(u) }); i >= 0 {
		return scan.Unguarded[i].Path + " changed without passing the guard"
	}
	if scan.Unlisted.Protected+scan.Unlisted.Allowed > 0 {
		return "more paths changed without passing the guard than the log lists"
	}
	return ""
}

func guardDoubt(scan audit.Scan) string {
	scan.Unlisted.Allowed = 0
	return unguardedDoubt(scan, breaksRules)
}

func (r *ruleCheck) coversUnguarded(u audit.Unguarded) bool { return r.has(r.control.Writes, u.Path) }

// objectedTo returns a test for the files that the hook objected to.
func (h *hooks) objectedTo(hook *hookCheck) func(audit.Unguarded) bool {
	return func(u audit.Unguarded) bool {
		return slices.ContainsFunc(h.byPath[u.Path], func(run *hookRun) bool { return run.hook == hook })
	}
}

// scanLimits says where an unguarded change would have gone unnoticed.
func scanLimits(run audit.Run) []string {
	const missed = "a change that went round the mount would not show"
	switch scan := run.Scan; {
	case scan == nil && run.Live:
		return []string{"the folder is not scanned until the run ends, so " + missed}
	case scan == nil:
		return []string{"the folder was not scanned at the end, so " + missed}
	case len(scan.Unscanned) > 0:
		first, others := scan.Unscanned[0], ""
		if more := len(scan.Unscanned) - 1 + scan.Unlisted.Unscanned; more > 0 {
			others = fmt.Sprintf(" and %d more", more)
		}
		return []string{fmt.Sprintf("%s (%s)%s could not be scanned, so there %s", first.Path, first.Why, others, missed)}
	}
	return nil
}

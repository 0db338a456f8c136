package crosscheck

import (
	"fmt"
	"slices"
)

// UnguardedRisk is a protected path that changed from outside while someone was at the terminal.
const UnguardedRisk RiskKind = "unguarded"

// MayBeBypassed reports whether a protected path changed from outside, with nobody at the terminal to have done it.
func (f *Findings) MayBeBypassed() bool { return !f.Run.Terminal && f.ProtectedUnguarded() > 0 }

// unguardedRisks has one for all such paths, since the report lists them anyway. No event tells of them.
func (c *Checker) unguardedRisks(f *Findings) []Risk {
	count := f.ProtectedUnguarded()
	if count == 0 || f.MayBeBypassed() {
		return nil
	}
	risk := Risk{Kind: UnguardedRisk}
	what := fmt.Sprintf("%d protected path(s)", count)
	if at := slices.IndexFunc(f.Scan.Unguarded, breaksRules); at >= 0 {
		risk.Path = f.Scan.Unguarded[at].Path
		what = "the protected path " + c.roots.short(risk.Path) + andMore(count-1)
	}
	risk.Text = what + " changed without passing the guard; if that was not you, look with: git status"
	return []Risk{risk}
}

func andMore(count int) string {
	if count <= 0 {
		return ""
	}
	return fmt.Sprintf(" and %d more", count)
}

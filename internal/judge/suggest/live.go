package suggest

import (
	"path"
	"slices"
	"strings"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/lib/shell"
	"github.com/roguard/roguard/policy"
)

// Offers proposes arguments for `roguard allow`, once for each path or folder. It is not safe for concurrent use.
type Offers struct {
	adviser *Adviser
	// offered has the names that were proposed, and crowded the folders of those, all as the log has them.
	offered, crowded map[string]bool
}

// maxOffers bounds the memory that a flood of refusals takes. Past it, none is made.
const maxOffers = 10_000

// Offers returns a new set of them.
func (a *Adviser) Offers() *Offers { return &Offers{a, map[string]bool{}, map[string]bool{}} }

// For returns the new patterns that would lift a refusal, quoted for a shell. A second name in one folder gets
// that folder. canLift is false if a rule that is added to the run would not do, or should not be proposed.
func (o *Offers) For(e *audit.Event) (patterns string, canLift bool) {
	names := o.adviser.namesToAllow(e)
	var words []string
	for _, name := range names {
		if o.covers(name) || len(o.offered) >= maxOffers {
			continue
		}
		if folder := path.Dir(name); o.crowded[folder] {
			name = folder
		} else if folder != "." && !path.IsAbs(folder) && len(names) == 1 {
			o.crowded[folder] = true
		}
		o.offered[name] = true
		words = append(words, o.adviser.argument(e, name))
	}
	return strings.Join(words, " "), names != nil
}

func (o *Offers) covers(name string) bool {
	for name := range paths.Upward(name) {
		if o.offered[name] {
			return true
		}
	}
	return false
}

// namesToAllow returns the names that e lacks an allow rule for, unless something else refuses it too.
func (a *Adviser) namesToAllow(e *audit.Event) (names []string) {
	if e.Decision == audit.Allow || e.Routine || !e.ByDefault() {
		return nil
	}
	if path.IsAbs(e.Path) {
		if g := grantFor(&a.run, e); g.flag(&a.run) != "" && g.preset == "" {
			names = []string{g.path}
		}
		return names
	}
	for _, n := range a.unmetNeedsOf(e) {
		_, canSpell := spell(n.path)
		granted := a.grants.Decide(n.access, n.path)
		isForbidden := !n.metBy(a.denyRead) || !n.metBy(a.deny) || !n.metBy(a.exceptions)
		if !canSpell || n.path == everything || isForbidden || granted.Rule.Kind == policy.Protected {
			return nil
		}
		if n.metBy(a.git) && paths.Within(n.path, ".git") {
			n.path = ".git" // The lock that git was refused is only the first of what it writes.
		}
		if !granted.Allowed && !slices.Contains(names, n.path) {
			names = append(names, n.path)
		}
	}
	return names
}

// argument spells a name that can be spelled, so that it is not taken for an option.
func (a *Adviser) argument(e *audit.Event, name string) string {
	if path.IsAbs(name) {
		return strings.TrimPrefix(allowFlag(&a.run, name), "--allow ")
	}
	pattern, _ := spellNew(e, name)
	if strings.HasPrefix(pattern, "-") {
		pattern = "./" + pattern
	}
	return shell.Quote(pattern)
}

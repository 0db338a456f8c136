package suggest

import (
	"cmp"
	"maps"
	"slices"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/paths"
	"github.com/roguard/roguard/internal/lib/shell"
)

// A credential is never proposed as a rule. The user is told the flag for that one file, with what it would give away.

// AllowRead returns the flag that lifts the hiding of the credential which e could not read, or "".
func AllowRead(run *audit.Header, e *audit.Event) string {
	if e.Rule.Kind != audit.RuleCredential || e.Decision == audit.Allow || !e.Op.Reads() {
		return ""
	}
	var start string
	name := cmp.Or(e.Refused, e.Path)
	if rest, inHome := paths.Relative(name, run.Home); inHome && run.Home != "" {
		start, name = "~/", rest
	}
	pattern, ok := spell(name)
	if !ok {
		return ""
	}
	return "--allow-read " + start + shell.Quote(pattern)
}

// Credentials gathers the hidden credentials that a run tried to read.
type Credentials map[string]string

// Add passes over all other events, and what tools try as a matter of routine.
func (c Credentials) Add(run *audit.Header, e *audit.Event) {
	if flag := AllowRead(run, e); flag != "" && !e.Routine {
		c[cmp.Or(e.Refused, e.Path)] = flag
	}
}

// Hints returns one for each, sorted. Its path is as in the log.
func (c Credentials) Hints() (hints []Hint) {
	for _, name := range slices.Sorted(maps.Keys(c)) {
		hints = append(hints, Hint{Flag: c[name], Paths: []string{name}})
	}
	return hints
}

package sandbox

import (
	"slices"

	"github.com/roguard/roguard/audit"
	"github.com/roguard/roguard/internal/lib/lists"
	"github.com/roguard/roguard/internal/lib/paths"
)

// withoutGated leaves out the states that a gate decides about, and returns those exemptions that none does.
// A state that is a root by itself is made if it is missing, and is no root if it cannot be.
func (v *view) withoutGated(states []State, allowed []string, as *User) (ungated []State, exempt []string) {
	open := paths.Temporary()
	for _, state := range states {
		path := v.resolved(state.Path)
		switch {
		case !state.UnlessGated:
			open = append(open, path...)
		case path != nil && v.rootOf(path[0]) == path[0]:
			state.create(as)
		}
	}
	open = append(v.resolved(open...), allowed...)
	v.Roots = lists.Without(v.Roots, func(root audit.Root) bool { return !root.Scanned && isMissing(root.Path) })

	isGated := func(name string) bool {
		return slices.ContainsFunc(v.resolved(name), func(path string) bool {
			return v.rootOf(path) != "" && !v.shows(path, open)
		})
	}
	for _, state := range states {
		exempt = append(exempt, v.resolved(lists.Without(state.Exempt, isGated)...)...)
	}
	return lists.Without(states, func(state State) bool { return state.UnlessGated && isGated(state.Path) }), exempt
}

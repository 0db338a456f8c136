package policy

import (
	"slices"

	"github.com/roguard/roguard/internal/lib/paths"
)

// MayGoUnwatched reports whether the gate would do nothing for a folder but log its reads and refuse its writes:
// it lies in a root without a scan, may be read, and no rule of the user's reaches into it. It has its links resolved.
func (p *Policy) MayGoUnwatched(folder string) bool {
	root := p.innermost(folder)
	if root == nil || root.scanned || paths.Within(folder, p.dir) {
		return false
	}
	name, _ := paths.Relative(folder, root.dir)
	reaches := func(m matcher) bool { return m.glob.Covers(name) || m.glob.Leads(name) }
	rules := slices.Concat(root.allow.rules, root.denyRead.rules)
	return name != "." && root.Decide(Read, name).Allowed && !slices.ContainsFunc(rules, reaches)
}

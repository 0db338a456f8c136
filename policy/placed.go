package policy

// A PlacedRule is one of the user's rules whose pattern starts outside Dir.
type PlacedRule struct {
	Rule
	// Path is the pattern up to its first wildcard. It is absolute, with its symbolic links resolved.
	Path string
	// Grants says whether the rule widens what may be done.
	Grants bool
}

// PlacedOutside returns the rules that a run may have no gate for.
func (p *Policy) PlacedOutside() (placed []PlacedRule) {
	for _, rule := range p.outsideRules {
		_, grants := splitPattern(rule.Rule)
		placed = append(placed, PlacedRule{Rule: rule.Rule, Path: rule.target.plain, Grants: grants})
	}
	return placed
}

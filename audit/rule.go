package audit

import (
	"slices"
	"strings"
)

// RuleKind names the list that a rule belongs to.
type RuleKind string

// The kinds of rule. The zero RuleKind is the default: readable, not writable.
const (
	RuleAllow     RuleKind = "allow"
	RuleDeny      RuleKind = "deny"
	RuleDenyRead  RuleKind = "deny-read"
	RuleProtected RuleKind = "protected"
	// RulePreset is a whole preset, whose name is the rule's Pattern.
	RulePreset RuleKind = "preset"
)

var ruleKinds = []RuleKind{RuleAllow, RuleDeny, RuleDenyRead, RuleProtected, RulePreset}

// A Rule is one pattern and where it came from. The zero Rule is the default.
type Rule struct {
	Kind RuleKind
	// Pattern is the text as it was written, with any leading "!".
	Pattern string
	// Origin is "command line", "built in", a file and line, or "auto: " and the
	// file for which a preset was picked. The log leaves it out of an event.
	Origin string
}

const defaultRule = "default"

// String returns the rule as the log spells it, such as "allow src/auth".
func (r Rule) String() string {
	if r.Kind == "" {
		return defaultRule
	}
	return string(r.Kind) + " " + r.Pattern
}

// Why returns the event's Reason, or else its Rule, in words.
func (e *Event) Why() string {
	if e.Reason != "" {
		return e.Reason
	}
	return e.Rule.String()
}

// ByDefault reports whether the event was decided because no rule covers it.
func (e *Event) ByDefault() bool { return e.Reason == "" && e.Rule.Kind == "" }

// parseWhy reads the member "rule" of an event's line, which holds either of the two.
func parseWhy(text string) (rule Rule, reason string) {
	kind, pattern, _ := strings.Cut(text, " ")
	switch {
	case slices.Contains(ruleKinds, RuleKind(kind)):
		return Rule{Kind: RuleKind(kind), Pattern: pattern}, ""
	case text == defaultRule:
		return Rule{}, ""
	}
	return Rule{}, text
}

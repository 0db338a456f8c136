package audit

import (
	"slices"
	"strings"
	"time"

	"github.com/roguard/roguard/internal/lib/escape"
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

// An AddedRule is one that came into force while the run was going.
type AddedRule struct {
	Rule
	Seq  uint64
	Time time.Time
}

// AddRule logs that rule is in force from now on, and returns that time.
func (w *Writer) AddRule(rule Rule) (time.Time, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.logCounts() // They were decided without it.
	_, at := w.append(kindRule, addedRuleFields{new(ruleFieldsOf(rule))})
	return at, w.flush()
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

// whyLocked returns the member "rule" of e's line, which is left out for the default.
func (w *Writer) whyLocked(e *Event) escape.String {
	if e.Reason != "" || e.ByDefault() {
		return escape.String(e.Reason)
	}
	text, known := w.spelled[e.Rule]
	if !known {
		text = escape.String(e.Rule.String())
		w.spelled[e.Rule] = text
	}
	return text
}

type addedRuleFields struct {
	Added *ruleFields `json:"added,omitempty"`
}

type ruleFields struct {
	Kind    RuleKind      `json:"kind"`
	Pattern escape.String `json:"pattern"`
	Origin  escape.String `json:"origin"`
}

func ruleFieldsOf(r Rule) ruleFields {
	return ruleFields{r.Kind, escape.String(r.Pattern), escape.String(r.Origin)}
}

func (f *ruleFields) rule() Rule { return Rule{f.Kind, string(f.Pattern), string(f.Origin)} }

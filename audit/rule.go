package audit

import (
	"strings"
	"time"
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
	// RuleCredential hides a well-known credential, and RuleAllowRead lifts that.
	RuleCredential RuleKind = "credential"
	RuleAllowRead  RuleKind = "allow-read"
	// RuleState decides about a client's own state. What it allows is housekeeping, and no change of the run's.
	RuleState RuleKind = "state"
	// RuleHook lets one of the user's hooks write in the home folder.
	RuleHook RuleKind = "hook"
)

// A Rule is one pattern and where it came from. The zero Rule is the default.
type Rule struct {
	Kind RuleKind `json:"kind"`
	// Pattern is the text as it was written, with any leading "!".
	Pattern string `json:"pattern"`
	// Origin is "command line", "built in", a file and line, or "auto: " and the
	// file for which a preset was picked. The log leaves it out of an event.
	Origin string `json:"origin"`
}

// String returns the rule as the log spells it, such as "allow src/auth".
func (r Rule) String() string {
	if r.Kind == "" {
		return "default"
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
	w.logRepeatsLocked() // Those requests were decided without the rule.
	_, at := w.appendLocked(kindRule, &rareFields{Added: &rule})
	return at, w.flushLocked()
}

// Why returns the event's Reason, or else its Rule, in words.
func (e *Event) Why() string {
	if e.Reason != "" {
		return e.Reason
	}
	if e.Key != "" {
		return e.Rule.String() + ", for its key " + e.Key
	}
	return e.Rule.String()
}

// ByDefault reports whether the event was decided because no rule covers it.
func (e *Event) ByDefault() bool { return e.Reason == "" && e.Rule.Kind == "" }

// whyLocked returns the field "rule" of e's line. That is Why without the key, or nothing for the default.
func (w *Writer) whyLocked(e *Event) string {
	if e.Reason != "" || e.ByDefault() {
		return e.Reason
	}
	text, known := w.ruleTexts[e.Rule]
	if !known {
		text = e.Rule.String()
		w.ruleTexts[e.Rule] = text
	}
	return text
}

// setWhy is the inverse of whyLocked. The format has one field for a rule and a reason, told apart by the first word.
func (e *Event) setWhy(text string) {
	word, pattern, _ := strings.Cut(text, " ")
	switch kind := RuleKind(word); kind {
	case RuleAllow, RuleDeny, RuleDenyRead, RuleProtected, RulePreset,
		RuleCredential, RuleAllowRead, RuleState, RuleHook:
		e.Rule = Rule{Kind: kind, Pattern: pattern}
	default:
		e.Reason = text
	}
}
